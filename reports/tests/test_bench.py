"""The statistics of a benchmark, on the made-up samples of sample_bench.c."""

import json
import statistics
import unittest

from samples import HOSTILE, sample


class Statistics(unittest.TestCase):
    bench = json.loads((sample("bench") / "report.json").read_text())["bench"]
    everyone, one_peer, no_subject = bench["workloads"]

    def test_quartiles_are_those_of_python(self):
        for timing in [*self.everyone["timings"][:2], self.one_peer["timings"][2]]:
            low, median, high = statistics.quantiles(timing["samples"], method="inclusive")
            self.assertEqual([timing["median"], *timing["quartiles"]], [median, low, high])
            self.assertEqual(timing["spread"], (high - low) / median)

    def test_samples_keep_their_order(self):
        self.assertEqual(self.everyone["timings"][0]["samples"], [2, 50, 1.5, 2.5, 1])

    def test_rates_and_shares(self):
        timings = self.everyone["timings"]
        self.assertEqual([t["rate"] for t in timings], [5e8, 2.5e8, 1.25e8])
        self.assertEqual([t["share"] for t in timings], [0.5, 0.25, 0.125])
        self.assertNotIn("share", self.no_subject["timings"][1])

    def test_the_ratio_is_to_the_fastest_peer_that_was_timed(self):
        found = [(w.get("ratio"), w["fastest_peer"]) for w in self.bench["workloads"]]
        self.assertEqual(found, [(2, 1), (8, 2), (None, 2)])

    def test_groups_have_geometric_means(self):
        copies, other = self.bench["groups"]
        self.assertAlmostEqual(copies.pop("ratio"), 4)
        self.assertAlmostEqual(copies.pop("share"), 0.25)
        self.assertEqual(
            copies, {"name": "copies", "workloads": 2, "compared": 2, "least_ratio": 2}
        )
        self.assertEqual(other, {"name": HOSTILE, "workloads": 1, "compared": 0})
