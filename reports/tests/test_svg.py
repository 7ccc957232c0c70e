"""The SVG files are XML, and hold what was drawn. test_graph_page.py looks at their geometry."""

import unittest
from xml.etree import ElementTree

from samples import HOSTILE_IN_GRAPH, sample


def picture(position):
    return ElementTree.parse(sample("graphs") / f"{position}.svg")


def texts(element):
    return [text.text for text in element.findall(".//{*}text")]


class Svg(unittest.TestCase):
    def test_nodes_have_their_words_and_marks(self):
        svg = picture(0)
        self.assertEqual(texts(svg)[:2], ["leak", "Only 6 of 9 nodes are shown."])
        self.assertEqual(
            [texts(node) for node in svg.findall(".//{*}g[@class='node at-fault']")],
            [["MultiplyGradNode", "step 2: y", "saves a, a", "hook h", "0", "1"]],
        )
        self.assertEqual(len(svg.findall(".//{*}g[@class='node undefined']")), 1)
        self.assertEqual(len({edge.get("d") for edge in svg.findall(".//*[@class='edge']")}), 3)

    def test_hostile_names_stay_text(self):
        self.assertEqual(texts(picture(2)), [HOSTILE_IN_GRAPH] * 6)
