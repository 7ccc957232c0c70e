"""The JSON Schemas accept what the project ships and writes, and reject mistakes."""

import json
import re
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from samples import sample

ROOT = Path(__file__).resolve().parents[2]
ABSENT = object()


def load(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))


def validator(name):
    schema = load(ROOT / f"spec/schemas/{name}.schema.json")
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def documented_case(name="cases"):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    return json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL).group(1))


def documented_failures():
    page = (ROOT / "docs/running.md").read_text(encoding="utf-8")
    return json.loads(re.search(r'```json\n({"format": 1, "failures".*?)```', page, re.DOTALL)[1])


def changed(document, path, value):
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    parent = document
    for key in parents:
        parent = parent[key]
    if value is ABSENT:
        del parent[last]
    else:
        parent[last] = value
    return document


class Schemas(unittest.TestCase):
    cases = validator("case")
    reports = validator("report")
    failures = validator("known-failures")

    def assert_valid(self, schema, document):
        if error := best_match(schema.iter_errors(document)):
            self.fail(f"{error.json_path}: {error.message[:500]}")

    def test_every_shipped_case_file(self):
        files = sorted((ROOT / "cases").rglob("*.json"))
        self.assertTrue(files)
        for file in files:
            with self.subTest(file=str(file.relative_to(ROOT))):
                self.assert_valid(self.cases, load(file))

    def test_files_of_an_earlier_release(self):
        frozen = ROOT / "runner/tests/compatibility/frozen/format-1"
        schemas = {"cases": self.cases, "failures": self.failures, "summary": self.reports}
        files = sorted(frozen.rglob("*.json"))
        self.assertTrue(files)
        for file in files:
            document = load(file)
            kind = next(key for key in ("summary", "failures", "cases") if key in document)
            with self.subTest(file=file.name):
                self.assert_valid(schemas[kind], document)

    def test_documented_graph_case(self):
        self.assert_valid(self.cases, documented_case("graph-cases"))

    def test_good_cases(self):
        for path, value in [
            ("$schema", "../spec/schemas/case.schema.json"),
            ("sets", {"sizes": [1, 2], "pairs": {"small": [1, 2]}}),
            ("cases/0/tier", "$C.tier"),
            ("cases/0/covers", ["${OP}.2", "T6"]),
            ("cases/0/tensors/x", "$X"),
            ("cases/0/tensors/x/shape", [3, "$N"]),
            ("cases/0/tensors/x/layout", None),
            ("cases/0/tensors/x/fill", {"kind": "normal", "mean": "$M", "zeros": 0.5}),
            ("cases/0/tensors/x", {"dtype": "int8", "shapes": [[1], [2]], "fill": "iota"}),
            ("cases/0/tensors/x", {"dtype": "$T", "shape": [1, 2], "data": [["nan", 1.5]]}),
            ("cases/0/steps/0/attrs/sections", [2, {"tensor": "n"}]),
            ("cases/0/expect", {"x@GRAD": None, "a": {"dtype": "int8", "shape": []}}),
            ("cases/0/steps/1", None),
            ("cases/0/tensors/x", {"file": "x.npy"}),
            ("cases/0/tensors/x", {"file": "${T}.npy", "shape": [2, 6], "start": [0, "$N"]}),
            ("cases/0/expect", {"a": {"file": "a.npy", "dtype": "bfloat16", "rtol": 0.01}}),
        ]:
            with self.subTest(path=path, value=value):
                self.assert_valid(self.cases, changed(documented_case(), path, value))

    def test_bad_cases(self):
        for path, value in [
            ("format", 2),
            ("cases", ABSENT),
            ("cases/0/name", ABSENT),
            ("cases/0/name", "two\nlines"),
            ("cases/0/step", []),
            ("cases/0/tier", "slow"),
            ("cases/0/matrix/T", "floats"),
            ("cases/0/tensors/x/dtype", "float31"),
            ("cases/0/tensors/x/shape", ABSENT),
            ("cases/0/tensors/x/shape", [-1]),
            ("cases/0/tensors/x/shape", [1] * 10),
            ("cases/0/tensors/x/data", [1]),
            ("cases/0/tensors/x/fill", ABSENT),
            ("cases/0/tensors/x/dtype", ABSENT),
            ("cases/0/tensors/x/file", "x.npy"),
            ("cases/0/tensors/x/start", [0, 0]),
            ("cases/0/tensors/x", {"file": None}),
            ("cases/0/expect", {"a": {"rtol": 0.01}}),
            ("cases/0/tensors/x/fill", "gaussian"),
            ("cases/0/tensors/x/fill", {"kind": "normal", "sigma": 1}),
            ("cases/0/steps/0/op", ABSENT),
            ("cases/0/steps/0/out", [1]),
            ("cases/0/steps/0/error", "Wrong"),
            ("cases/0/steps/0/attrs/axis", {"tenser": "t"}),
            ("cases/0/steps/1/do", "forward"),
            ("cases/0/steps/1/roots", ABSENT),
            ("cases/0/steps/1/create_graph", True),
            ("cases/0/steps/1/do", "grad"),
            ("cases/0/steps/1", {"do": "release", "of": "x"}),
            ("cases/0/steps/1", {"do": "set_stop_gradient", "of": "x"}),
            ("cases/0/steps/1", {"do": "hook", "of": "x", "once": 1}),
            ("cases/0/steps/1", {"do": "repeat", "times": 0, "steps": []}),
            ("cases/0/steps/1", {"do": "repeat", "times": 2, "steps": [{"do": "read"}]}),
            ("cases/0/expect", {"n": {"node": "AddGradNode", "shape": []}}),
            ("cases/0/expect", {"a": {"dtype": "int8", "shape": [], "rtol": -1}}),
        ]:
            with self.subTest(path=path, value=value):
                self.assertFalse(self.cases.is_valid(changed(documented_case(), path, value)))

    def test_every_shipped_known_failures_file(self):
        files = sorted((ROOT / "backends/python/known-failures").glob("*.json"))
        self.assertTrue(files)
        for document in [*map(load, files), documented_failures(), {"format": 1, "failures": []}]:
            self.assert_valid(self.failures, document)

    def test_bad_known_failures(self):
        for path, value in [
            ("format", 2),
            ("failures", ABSENT),
            ("failures/0/reason", ABSENT),
            ("failures/0/reason", " \n"),
            ("failures/0/cases", ABSENT),
            ("failures/0/cases", []),
            ("failures/0/cases", "relu/*"),
            ("failures/0/cases/0", 1),
            ("failures/0/intermittent", "yes"),
            ("failures/0/flaky", True),
        ]:
            with self.subTest(path=path, value=value):
                document = changed(documented_failures(), path, value)
                self.assertFalse(self.failures.is_valid(document))

    def test_written_reports(self):
        for kind in ("mixed", "claim", "partial", "unsupported", "graphs", "bench"):
            self.assert_valid(self.reports, load(sample(kind) / "report.json"))

    def test_every_diagnosis_is_listed_everywhere(self):
        failure = self.reports.schema["$defs"]["failure"]
        listed = failure["properties"]["diagnosis"]["examples"]
        manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
        header = (ROOT / "reports/include/tc/report.h").read_text(encoding="utf-8")
        comment = re.search(r"One of:(.*?)\*/", header, re.DOTALL).group(1)
        self.assertCountEqual(re.findall(r"[a-z-]+", comment), listed)
        self.assertEqual([name for name in listed if f"`{name}`" not in manual], [])

    def test_bad_reports(self):
        for path, value in [
            ("format", 2),
            ("summary/xpass", ABSENT),
            ("summary/skipped", 0),
            ("summary/pass", -1),
            ("backend/simulated", ABSENT),
            ("cases/0/status", "ok"),
            ("cases/0/message", ABSENT),
            ("cases/0/uses", ["split"]),
            ("cases/0/modes", {"lazy": "pass"}),
            ("cases/3/failure/mismatch/actual", 2.5),
        ]:
            with self.subTest(path=path, value=value):
                report = load(sample("mixed") / "report.json")
                self.assertFalse(self.reports.is_valid(changed(report, path, value)))
