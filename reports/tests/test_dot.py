"""Graphviz reads the DOT files, and finds in them what was drawn."""

import json
import os
import subprocess
import unittest
from xml.etree import ElementTree

from samples import HOSTILE_IN_GRAPH, sample


def graphviz(position, output):
    command = [os.environ["DOT"], f"-T{output}", sample("graphs") / f"{position}.dot"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return done.stdout


def texts(position):
    picture = ElementTree.fromstring(graphviz(position, "svg"))
    return [text.text for text in picture.findall(".//{*}text")]


class Dot(unittest.TestCase):
    def test_edges_keep_their_entries_and_duplicates(self):
        edges = json.loads(graphviz(0, "json0"))["edges"]
        self.assertEqual(
            [(edge["tail"], edge["tailport"], edge["head"], edge.get("style")) for edge in edges],
            [
                (1, "e0:s", 3, "dashed"),
                (2, "e0:s", 3, None),
                (2, "e1:s", 3, None),
                (3, "e1:s", 5, None),
            ],
        )

    def test_all_the_words_are_there(self):
        shown = "|".join(texts(0))
        self.assertIn("leak|Only 6 of 9 nodes are shown.", shown)
        self.assertIn("MultiplyGradNode|step 2: y|saves a, a|hook h|0|1", shown)
        self.assertIn("AddGradNode|step 1: a|0: null|1", shown)

    def test_hostile_names_stay_text(self):
        self.assertEqual(texts(2), [HOSTILE_IN_GRAPH] * 6)
