"""Python backends as peers in `conformance-runner bench`."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WORKLOADS = Path(__file__).parents[3] / "runner" / "tests" / "workloads.json"


def timings(*peers):
    """By workload, those of the peers. Each peer is its name and its options."""
    command = [os.environ["TC_RUNNER"], "bench", "--backend", "openmp", "--cases", WORKLOADS]
    command += ["--time", "0.001", "--rounds", "3", "--threads", "1"]
    for name, *options in peers:
        command += ["--against", name]
        for option in (f"python={sys.executable}", *options):
            command += ["--option", option]
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*command, "--out", out], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        workloads = json.loads(Path(out, "report.json").read_text())["bench"]["workloads"]
    return {workload["id"]: workload["timings"][1:] for workload in workloads}


class Peers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        timed = "python:toy_timed:Timed"
        cls.found = timings([timed], [timed, "error=0.001"], ["python:toy:Toy"])

    def test_its_own_call_is_timed_and_named(self):
        right = self.found["scale"][0]
        self.assertEqual((right["form"], len(right["samples"])), ("numpy.multiply(out=)", 3))
        self.assertEqual(self.found["cast"][0]["message"], "only scale")

    def test_the_timed_form_is_what_is_checked(self):
        for workload in ("scale", "table"):
            right, wrong, _ = self.found[workload]
            self.assertEqual((right["status"], wrong["status"]), ("pass", "fail"))
            self.assertNotIn("samples", wrong)
        self.assertIn("after a push", self.found["table"][1]["message"])

    def test_an_adapter_is_never_timed(self):
        self.assertEqual({plain["status"] for *_, plain in self.found.values()}, {"unsupported"})
        self.assertIn("computes on copies", self.found["scale"][2]["message"])
