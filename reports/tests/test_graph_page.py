"""A case's graph in Chromium: in the page, and as an SVG file."""

import itertools
import json

from browser import Reader
from samples import HOSTILE_IN_GRAPH, sample

# Each node's box and those of its texts, and each arrow as points, as the browser draws them.
MEASURE = """
    const svg = document.querySelector("svg");
    const origin = svg.querySelector("rect[rx]").getScreenCTM();
    const sides = element => {
        const {x, y, width, height} = element.getBBox(), {e, f} = element.getScreenCTM();
        const left = x + e - origin.e, top = y + f - origin.f;
        return [left, top, left + width, top + height];
    };
    const points = path => {
        const {e, f} = path.getScreenCTM(), length = path.getTotalLength();
        return Array.from({length: 121}, (_, i) => path.getPointAtLength(length * i / 120))
            .map(({x, y}) => [x + e - origin.e, y + f - origin.f]);
    };
    const all = (parent, selector) => [...parent.querySelectorAll(selector)];
    return {boxes: all(svg, ".node rect").map(sides), arrows: all(svg, ".edge").map(points),
            texts: all(svg, ".node").map(node => all(node, "text").map(sides))};
"""


def is_inside(box, x, y, margin=0):
    left, top, right, bottom = box
    return left + margin < x < right - margin and top + margin < y < bottom - margin


def overlap(one, other):
    return all(one[axis] < other[axis + 2] and other[axis] < one[axis + 2] for axis in (0, 1))


class GraphPage(Reader):
    def show(self, search):
        self.open("graphs")
        return self.detail(search)

    def check_geometry(self, position):
        report = json.loads((sample("graphs") / "report.json").read_text(encoding="utf-8"))
        nodes = report["cases"][position]["graph"]["nodes"]
        drawn = self.browser.execute_script(MEASURE)
        boxes = drawn["boxes"]
        self.assertEqual(len(boxes), len(nodes))
        self.assertEqual([pair for pair in itertools.combinations(boxes, 2) if overlap(*pair)], [])
        for box, texts in zip(boxes, drawn["texts"], strict=True):
            for left, top, right, bottom in texts:
                self.assertTrue(is_inside(box, left, top) and is_inside(box, right, bottom))
        edges = [
            (i, (j + 0.5) / len(node["next"]), entry["node"])
            for i, node in enumerate(nodes)
            for j, entry in enumerate(node["next"])
            if "node" in entry
        ]
        for (source, share, target), points in zip(edges, drawn["arrows"], strict=True):
            left, _, right, bottom = boxes[source]
            self.assertAlmostEqual(points[0][0], left + share * (right - left), delta=1.5)
            self.assertAlmostEqual(points[0][1], bottom, delta=0.5)
            self.assertTrue(is_inside(boxes[target], points[-1][0], points[-1][1] + 10))
            self.assertFalse(any(is_inside(box, *at, margin=0.5) for box in boxes for at in points))

    def test_arrows_join_their_nodes_and_nothing_overlaps(self):
        for position, search in enumerate(["leak", "tangle", "owned"]):
            with self.subTest(search, drawn_in="the page"):
                self.show(search)
                self.check_geometry(position)
            with self.subTest(search, drawn_in="a file"):
                self.browser.get((sample("graphs") / f"{position}.svg").as_uri())
                self.check_geometry(position)

    def test_the_fault_and_the_omission_are_marked(self):
        self.assertIn("Only 6 of 9 nodes", self.show("leak")["Graph"])
        self.assertEqual(self.texts(".at-fault .name, .at-fault code"), ["MultiplyGradNode"] * 2)
        self.assertEqual(self.texts(".failing > *"), ["7", "release y"])
        self.assertEqual(self.texts(".undefined .name"), ["nodes of create_graph"])

    def test_a_rule_shows_its_code_as_code(self):
        self.assertEqual(self.show("leak")["Rule"], "A16 Mind grad_fn.")

    def test_each_life_is_set_against_the_model(self):
        self.show("leak")
        tones = [row.get_attribute("class").split()[0] for row in self.all(".lives tbody tr")]
        words = zip(self.texts(".words small"), self.texts(".words span"), tones, strict=True)
        self.assertEqual(
            list(words),
            [
                ("to be freed at 9", "still alive at 7", "unsettled"),
                ("to be freed at 4", "freed at 7, too late", "failed"),
                ("to be freed at 7", "freed at 4, too early", "failed"),
                ("to be freed at 7", "still alive at 7", "failed"),
                ("to be freed from 4 to 7", "freed at 4", "passed"),
                ("to be freed at 9", "not reached", "unsettled"),
            ],
        )

    def test_bars_run_between_their_steps(self):
        self.show("leak")
        middle = {
            int(heading.text.split()[0]): heading.rect["x"] + heading.rect["width"] / 2
            for heading in self.all(".lives thead th")
        }
        for bar, first, last in [(".held", 3, 4), (".optional", 4, 7), (".seen.freed", 3, 4)]:
            rect = self.one(f".lives tbody tr:nth-child(5) {bar}").rect
            self.assertAlmostEqual(rect["x"], middle[first], delta=2)
            self.assertAlmostEqual(rect["x"] + rect["width"], middle[last], delta=2)

    def test_a_large_graph_opens_at_its_fault(self):
        self.show("tangle")
        for figure, fault in zip(self.all(".figure"), self.all(".at-fault"), strict=True):
            self.assertGreater(figure.get_property("scrollTop"), 0)
            self.assertLess(fault.rect["y"], figure.rect["y"] + figure.rect["height"])

    def test_hostile_names_stay_text(self):
        self.show("owned")
        shown = self.texts(".graph text, .omission, .lives th code, .lives th small")
        self.assertEqual(shown, [HOSTILE_IN_GRAPH] * 8)
        self.assertEqual(self.all("img"), [])
        self.assertEqual(len(self.all("script")), 2)
