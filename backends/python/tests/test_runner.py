"""Python backends as a user runs them: through conformance-runner."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path


def run(backend, *arguments, python=sys.executable, cases="toy.json"):
    """The finished process, and its report if it wrote one."""
    with tempfile.TemporaryDirectory() as out:
        command = [os.environ["TC_RUNNER"], "--backend", backend, "--option", f"python={python}"]
        command += ["--cases", cases, "--jobs", "1", "--out", out, *arguments]
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        report = Path(out, "report.json")
        return done, json.loads(report.read_text()) if report.exists() else None


class RightBackends(unittest.TestCase):
    def test_passes_all_that_it_supports(self):
        done, report = run("python:toy:Toy")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        others = {c["id"]: c["status"] for c in report["cases"] if c["status"] != "pass"}
        self.assertEqual(others, {"absent": "unsupported"})
        self.assertEqual(report["summary"]["pass"], 49)
        labels = [report["backend"][key] for key in ("name", "version", "device")]
        self.assertEqual(labels, ["toy", "1.2", "abacus"])

    def test_relaxations_reach_the_report(self):
        _, report = run("python:toy:Toy", "--option", "relaxations=narrow_64 tf32")
        self.assertEqual(report["backend"]["relaxations"], ["tf32", "narrow_64"])
        done, _ = run("python:toy:Toy", "--option", "relaxations=tf16")
        self.assertEqual(done.returncode, 3)
        self.assertIn("'tf16' is none of flush_to_zero, tf32", done.stderr)

    def test_a_relaxation_holds_in_a_program_only_if_declared(self):
        done, _ = run("python:toy:Narrow", "--option", "relaxations=narrow_64", cases="wraps.json")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        done, _ = run("python:toy:Narrow", cases="wraps.json")
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertIn("allowed: exactly 4000000000000000000", done.stdout)

    def test_an_object_needs_only_run(self):
        done, report = run("python:toy:bare", "--filter", "relu", "--filter", "refused")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        statuses = {case["id"]: case["status"] for case in report["cases"]}
        self.assertEqual(statuses, {"relu": "pass", "refused": "unsupported"})


class WrongBackends(unittest.TestCase):
    def test_each_fault_fails_with_its_diagnosis(self):
        for fault, name, diagnosis, words in [
            ("value", "relu", "wrong-value", "allowed"),
            ("dtype", "relu", "wrong-type", "float64"),
            ("input", "relu", "changed-input", "x"),
            ("inference", "relu", "wrong-inference", "[7]"),
            ("exception", "relu", "failed", "NotImplementedError: ééé"),
            ("exit", "relu", "failed", "SystemExit"),
            ("class", "refused", "wrong-error", "OutOfRange"),
            ("program", "gradient", "wrong-value", "x@GRAD[1]"),
        ]:
            with self.subTest(fault):
                done, report = run("python:toy:Toy", "--option", f"fault={fault}", "--filter", name)
                self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
                (case,) = report["cases"]
                self.assertEqual(case["failure"]["diagnosis"], diagnosis)
                self.assertIn(words, case["message"])


class BadStarts(unittest.TestCase):
    def check(self, status, words, backend, *arguments, **keywords):
        done, _ = run(backend, *arguments, **keywords)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(words, done.stderr)

    def test_a_bad_name_or_option_is_explained(self):
        self.check(2, "python:MODULE:OBJECT", "python:toy")
        self.check(3, "has no module nowhere", "python:nowhere:Toy")
        self.check(3, "has no object 'Nothing'", "python:toy:Nothing")
        self.check(3, "has no method `run`", "python:builtins:object")
        self.check(3, "'colour'", "python:toy:Toy", "--option", "colour=red")
        self.check(3, "takes no --option", "python:toy:bare", "--option", "colour=red")
        self.check(3, "cannot run /no/python", "python:toy:Toy", python="/no/python")

    def test_a_missing_framework_is_named(self):
        with tempfile.TemporaryDirectory() as empty:
            venv.create(empty, symlinks=True)
            python = Path(empty, "bin", "python")
            self.check(3, "pip install paddlepaddle", "paddle", python=python)
            self.check(3, "pip install torch", "torch", python=python)
            self.check(3, "pip install numpy", "python:toy:Toy", python=python)
