"""A Python autograd engine in the `eager` mode, with no framework."""

import unittest

from test_runner import run


def run_engine(fault, *arguments):
    options = ["--option", f"fault={fault}", *arguments]
    return run("python:toy_engine:Recording", *options, cases="toy_graphs.json")


class RightEngines(unittest.TestCase):
    def outcomes(self, fault):
        done, report = run_engine(fault)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return {
            case["id"]: "pass" if case["status"] == "pass" else case["message"].split(": ")[-1]
            for case in report["cases"]
        }

    def test_passes_all_that_it_supports(self):
        expected = dict.fromkeys(["passes", "flags", "hooks", "nodes"], "pass")
        expected["hook-beyond-the-engine"] = "only relu is recorded"
        self.assertEqual(self.outcomes(""), expected)

    def test_a_method_that_is_left_out_is_unsupported(self):
        found = self.outcomes("minimal")
        self.assertEqual(found["passes"], "pass")
        self.assertEqual(found["flags"], "the engine has no set_stop_gradient")
        self.assertEqual(found["hooks"], "the engine has no add_hook")

    def test_a_gradient_case_runs_in_every_mode(self):
        _, report = run("python:toy_engine:Recording", "--filter", "gradient")
        modes = dict.fromkeys(["kernels", "eager", "program"], "pass")
        self.assertEqual(report["cases"][0]["modes"], modes)


class WrongEngines(unittest.TestCase):
    def test_each_fault_fails_with_its_diagnosis(self):
        for fault, name, diagnosis, words in [
            ("reference", "nodes", "leak", "the hook witness is still alive"),
            ("cycle", "nodes", "leak", "the hook witness is still alive"),
            ("memory", "nodes", "leak", "the heap grows"),
            ("forgetful", "nodes", "freed-while-held", "the hook witness"),
            ("edge", "nodes", "wrong-graph", "same is ReluGradNode"),
            ("replacement", "hooks", "wrong-value", "x@GRAD[0] is -4"),
        ]:
            with self.subTest(fault):
                done, report = run_engine(fault, "--filter", name)
                self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
                (case,) = report["cases"]
                self.assertEqual(case["failure"]["diagnosis"], diagnosis)
                self.assertIn(words, case["message"])

    def test_an_object_that_is_no_engine_exits_3(self):
        done, _ = run_engine("stranger")
        self.assertEqual(done.returncode, 3)
        self.assertIn("autograd_engine 7 is no instance of Engine", done.stderr)
