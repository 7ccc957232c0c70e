"""scoreboard.html in Chromium, as `conformance-runner compare` writes it."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from browser import Reader
from samples import HOSTILE
from selenium.webdriver.common.keys import Keys


def case(name, status, *uses, **more):
    return {"id": name, "status": status, "uses": list(uses), **more}


def report(*cases, **head):
    return {"format": 1, "summary": {}, "backend": {"name": "npu"}, "cases": list(cases), **head}


STEADY = case("steady", "pass", "cast:int8", "cast:bool")
OLD = report(
    STEADY,
    case("a", "pass", "exp:float32", budget_used=[0.1]),
    case("b", "pass", "exp:float32", "add:float32", budget_used=[0.3]),
    case("c", "pass", "exp:float16", budget_used=[0.8]),
    tier="quick",
    sets=[{"name": "training", "cases": 4, "passed": 4}],
)
NEW = report(
    STEADY,
    case("a", "pass", "exp:float32", budget_used=[0.5]),
    case("b", "fail", "exp:float32", "add:float32", blamed=["exp:float32"], budget_used=[9]),
    case("c", "xfail", "exp:float16", waiver="ticket 12"),
    backend={"name": "npu", "profile": "standard", "simulated": True},
    partial="it got SIGTERM",
    command="runner --shard 2/3",
)


class Scoreboard(Reader):
    def show(self, **reports):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, content in reports.items():
            (folder / name).write_text(json.dumps(content))
        command = [os.environ["RUNNER"], "compare", *reports, "--out", "."]
        self.assertIn(subprocess.run(command, cwd=folder, capture_output=True).returncode, (0, 1))
        self.browser.get((folder / "scoreboard.html").as_uri())

    def rows(self, table):
        """The words of each cell that shows."""
        return self.browser.execute_script(
            "return [...document.getElementById(arguments[0]).rows].filter(row => row.offsetHeight)"
            ".map(row => [...row.cells].map(cell => cell.innerText.split(/\\s+/).join(' ')))",
            table,
        )

    def test_claims_and_reservations_come_first(self):
        self.show(old=OLD, new=NEW)
        self.assertIn("B is worse than A", self.one("h1").text)
        head, claims, reservations, waivers, *rest = self.rows("runs")
        self.assertEqual(head[1:], ["A npu old", "B npu new"])
        self.assertEqual(claims[1], "On the quick tier, it conforms to training.")
        self.assertIn("None", claims[2])
        self.assertRegex(reservations[2], "Simulation.*Partial. it got SIGTERM One shard. 2 of 3")
        self.assertEqual(waivers[1:], ["No case is waived.", "1 case: ticket 12"])
        self.assertIn(["✓passed", "4", "2"], rest)
        self.assertIn(["simulated differs", "\N{EN DASH}", "yes"], rest)
        self.assertIn("b pass -> fail", self.one("#regression").text)
        self.one("#drift summary").send_keys(Keys.ENTER)
        self.assertIn("exp:float32 worst 0.100 -> 0.500", self.one("#drift").text)

    def test_ops_unfold_and_filter_by_keyboard(self):
        self.show(old=OLD, new=NEW, again=OLD)
        self.assertEqual(self.all("#changes"), [])
        exp = ["exp", "✓3 0.400 / 0.800", "✕1 !1 ✓1 0.500 / 0.500", "✓3 0.400 / 0.800"]
        self.assertEqual(
            self.rows("ops")[1:], [["add", "✓1", "?1", "✓1"], ["cast", "✓1", "✓1", "✓1"], exp]
        )
        self.one("#differing").send_keys(Keys.SPACE)
        self.assertEqual([row[0] for row in self.rows("ops")[1:]], ["add", "exp"])
        self.one("#op").send_keys("EX")
        self.all("#ops button")[2].send_keys(Keys.ENTER)
        self.assertEqual(
            [row[:3] for row in self.rows("ops")[2:]],
            [
                ["float16", "✓1 0.800 / 0.800", "!1"],
                ["float32", "✓2 0.200 / 0.300", "✕1 ✓1 0.500 / 0.500"],
            ],
        )

    def test_text_stays_text(self):
        nasty = report(
            STEADY,
            case(HOSTILE, "xfail", f"{HOSTILE}:int8", waiver=HOSTILE),
            backend={"name": HOSTILE, "profile": "standard", "unchecked": [HOSTILE]},
            errors=[HOSTILE],
            command=HOSTILE,
            started=HOSTILE,
        )
        self.show(**{"old": OLD, "<img src=x>'\"": nasty})
        self.assertEqual(self.browser.title, "Tensor conformance scoreboard")
        self.assertEqual((len(self.all("script")), self.all("img")), (2, []))
        self.assertEqual(self.rows("ops")[0][2], f"B {HOSTILE} <img src=x>'\"")
        self.assertEqual(self.rows("ops")[1][0], HOSTILE)
        self.assertEqual(self.rows("runs")[3][2], f"1 case: {HOSTILE}")
        self.assertIn(f"{HOSTILE} not run -> xfail", self.one("#waived-failure").text)
