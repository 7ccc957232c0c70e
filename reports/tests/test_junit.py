"""Reads junit.xml with a strict XML 1.0 parser."""

import unittest
from xml.etree import ElementTree

from samples import HOSTILE, sample


def suite(kind):
    return ElementTree.parse(sample(kind) / "junit.xml").find("testsuite")


def marks(kind):
    cases = suite(kind).iter("testcase")
    return {case.get("name"): [child.tag for child in case] for case in cases}


class JUnit(unittest.TestCase):
    def test_each_status_has_its_mark(self):
        expected = {
            "error 1": ["error"],
            "error 2": ["error"],
            "split/rows[T=float32]": ["system-out"],
            "exp/near-overflow[T=float16]": [],
            "split/bad-axis": ["system-out"],
            "exp/after-split[T=float32]": ["failure"],
            "concat/many-inputs": ["error"],
            "sum/long": ["error"],
            "add/complex": ["skipped"],
            "mean/empty": ["skipped"],
            "mean/scalar": ["failure"],
            f"hostile {HOSTILE}": ["failure"],
        }
        self.assertEqual(marks("mixed"), expected)
        totals = [suite("mixed").get(key) for key in ("tests", "failures", "errors", "skipped")]
        self.assertEqual(totals, ["12", "3", "4", "2"])

    def test_a_run_that_supports_nothing_is_not_green(self):
        self.assertEqual(sorted(marks("unsupported").values()), [["error"]] + 3 * [["skipped"]])

    def test_hostile_strings_stay_text(self):
        failure = suite("mixed").findall("testcase/failure")[-1]
        self.assertEqual(failure.get("message"), f"fail: {HOSTILE}")
        self.assertIn(f"    repeat    {HOSTILE}\n", failure.text)

    def test_a_simulation_is_named(self):
        self.assertEqual(suite("mixed").get("name"), "tensor conformance: sample (simulation)")
