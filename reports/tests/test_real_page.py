"""The pages of real runs on the faulty backend, and the cases that they hand out."""

import json
import os
import shlex
import struct
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from browser import Reader

# It has a set of its own, a shared one, a null, a label, a long integer and awkward characters.
OWN_CASES = r"""{"format": 1, "sets": {"sizes": [8, 31]}, "cases": [{
    "name": "-it's 张量 \u202e</script>",
    "matrix": {"N": "@sizes", "T": "@floats", "C": {"a \"b\"": {"layout": null, "by": 0.1}}},
    "tensors": {"x": {"dtype": "$T", "shape": ["$N"], "fill": "random", "layout": "$C.layout"},
                "n": {"dtype": "int64", "shape": [1], "data": [9007199254740993]}},
    "steps": [{"op": "scale", "in": {"x": "x"}, "attrs": {"scale": "$C.by"}, "out": ["y"]}]}]}"""

CAPTURED = """{"format": 1, "cases": [{
    "name": "captured", "tensors": {"x": {"file": "x.npy"}, "same": {"file": "x.npy"}},
    "steps": [{"op": "scale", "in": {"x": "x"}, "attrs": {"scale": 2}, "out": ["y"]}]}]}"""


class RealPage(Reader):
    def folder(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_in(self, folder, *arguments):
        """The cases that failed."""
        done = subprocess.run(
            [os.environ["RUNNER"], *arguments], cwd=folder, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        report = json.loads((folder / "conformance-report/report.json").read_bytes())
        return [case for case in report["cases"] if case["status"] == "fail"]

    def show_failure(self, folder, fault, *arguments):
        case = self.run_in(folder, "--backend", "faulty", "--option", f"fault={fault}", *arguments)[
            -1
        ]
        self.visit(folder / "conformance-report", urlencode({"case": case["id"]}))
        self.wait_for(lambda: self.all("#cases dl"))
        return case

    def download(self, folder):
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.one(".download").click()
        command = shlex.split(self.one(".reproducer .command").text)
        file = folder / command[-1]
        self.wait_for(lambda: list(folder.iterdir()) == [file] and file.stat().st_size)
        return file, command

    def check_download(self, case):
        """The page's file and command, in an empty folder, give the same failure."""
        elsewhere = self.folder()
        file, command = self.download(elsewhere)
        (again,) = self.run_in(elsewhere, *command[1:])
        self.assertEqual((again["id"], again["message"]), (case["id"], case["message"]))
        self.assertEqual(again["failure"]["mismatch"], case["failure"]["mismatch"])
        return file.read_text(encoding="utf-8")

    def test_a_wrong_border_is_named_drawn_and_reproduced(self):
        wanted = "pool2d/geometry[C=avg-counting-padding-in-ceil-mode,T=float32]"
        case = self.show_failure(
            self.folder(), "pool2d-gradient-never-counts-padding", "--filter", wanted
        )
        self.assertEqual(
            self.one(".where").text,
            "The first 2 rows, the last row, the first 2 columns and the last column",
        )
        self.assertEqual(self.drawn_wrong(6, 6), ["######"] * 2 + ["##...#"] * 3 + ["######"])
        self.check_download(case)

    def test_a_case_of_ones_own_is_reproduced_without_its_file(self):
        folder = self.folder()
        (folder / "my cases.json").write_text(OWN_CASES, encoding="utf-8")
        case = self.show_failure(folder, "scale-skips-a-tail", "--cases", "my cases.json")
        self.assertEqual(self.one(".where").text, "The last 7 elements")
        self.assertEqual(self.drawn_wrong(1, 31), ["." * 24 + "#" * 7])
        self.assertIn("9007199254740993", self.check_download(case))

    def test_a_case_with_captured_data_names_the_files_that_it_needs(self):
        folder, elsewhere = self.folder(), self.folder()
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (9,), }".ljust(117) + b"\n"
        npy = b"\x93NUMPY\x01\x00" + struct.pack("<H118s9f", 118, header, *range(9))
        (folder / "x.npy").write_bytes(npy)
        (folder / "cases.json").write_text(CAPTURED, encoding="utf-8")
        case = self.show_failure(folder, "scale-skips-a-tail", "--cases", "cases.json")
        self.assertRegex(self.one(".needs").text, r"^It is not self-contained.*: x\.npy$")
        _, command = self.download(elsewhere)
        (elsewhere / "x.npy").write_bytes(npy)
        self.assertEqual(self.run_in(elsewhere, *command[1:])[0]["message"], case["message"])
