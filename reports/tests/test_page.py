"""Opens report.html in Chromium and uses it as a reader would."""

from browser import Reader
from samples import HOSTILE, sample
from selenium.webdriver.support.ui import Select


class Page(Reader):
    def cell(self, op, dtype):
        return self.one(f'#matrix [data-op="{op}"][data-dtype="{dtype}"]')

    def listed(self):
        return [element.text for element in self.all("#cases summary code")]

    def colours(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        body = self.one("body")
        return {body.value_of_css_property(name) for name in ("color", "background-color")}

    def test_the_verdict_comes_with_all_that_qualifies_it(self):
        self.open("mixed")
        for selector, text in [
            ("h1", "Failed"),
            ("#lead", "5 of 10 cases went wrong and the run had 2 errors"),
            ("#counts .passed b", "2"),
            ("#counts .sdk b", "1"),
            ("#errors", "a worker exited with status 9"),
            ("#simulation", "No device ran"),
            ("#unchecked", "guard zones of device memory"),
            ("#waivers", "mean/* ticket 12 (2 cases)"),
            ("#waivers", "(matched nothing)"),
            ("#blunt", "7 of 1,000"),
            ("#run", "Sample X1"),
            ("#run", "precise"),
        ]:
            self.assertIn(text, self.one(selector).text)

    def test_unsupported_is_never_a_pass(self):
        self.open("unsupported")
        self.assertIn("Nothing passed", self.one("h1").text)
        self.assertEqual(self.all("#counts .passed, #matrix .passed"), [])

    def test_a_failure_marks_only_what_it_blames(self):
        self.open("mixed")
        for op, dtype, text, tally in [
            ("exp", "float32", "✕1", "1 failed"),
            ("split", "float32", "✓1", "1 passed, 1 stopped at another op"),
            ("stack", "float32", "?1", "1 stopped at another op"),
            ("concat", "int8", "✕1", "1 failed"),  # its crash blames none
            ("cast", "int8", "✕1", "1 failed"),
            ("split", "int64", "◇1", "1 answered by the SDK"),
            ("add", "complex64", "∅1", "1 unsupported"),
            ("mean", "bfloat16", "!1", "1 known failure"),
        ]:
            self.assertEqual(self.cell(op, dtype).text, text)
            self.assertEqual(self.cell(op, dtype).get_attribute("title"), f"{op}, {dtype}: {tally}")

    def test_filters_narrow_the_list(self):
        self.open("mixed")
        self.cell("split", "float32").click()
        self.assertEqual(self.listed(), ["exp/after-split[T=float32]", "split/rows[T=float32]"])
        Select(self.one("#status")).select_by_value("pass")
        self.assertEqual(self.listed(), ["split/rows[T=float32]"])
        self.one("#clear").click()
        self.assertEqual(len(self.listed()), 10)
        self.one("#search").send_keys("sigsegv WORKER")
        self.assertEqual(self.listed(), ["concat/many-inputs"])
        self.one('#matrix th [data-dtype="float16"]').click()
        self.assertEqual(self.listed(), ["mean/scalar", "exp/near-overflow[T=float16]"])

    def test_results_that_vary_are_listed(self):
        self.open("mixed")
        self.assertIn("1 case did not give the same result", self.one("#varies").text)
        self.one("#varies button").click()
        self.assertEqual(self.listed(), ["split/rows[T=float32]"])
        self.assertIn("the bits of <y> vary", self.detail(" split/rows")["Varies"])

    def test_a_failure_shows_its_detail(self):
        self.open("mixed")
        detail = self.detail("exp/after")
        self.assertEqual(detail["Step 2"], "y: float32[2,3] = exp(x)")
        self.assertEqual(detail["Worst element"], "[1,2]")
        self.assertEqual(detail["Expected"], "2.7182817")
        self.assertEqual(detail["Actual"], "2.71875")
        self.assertEqual(detail["Allowed"], "[2.718281, 2.7182825]")
        self.assertIn("N3 Division and functions", detail["Rule"])
        self.assertIn("--filter 'exp/after-split*'", detail["Repeat"])

    def test_a_click_selects_the_whole_command(self):
        self.open("mixed")
        self.detail("exp/after")
        self.one(".command .word").click()
        self.assertEqual(
            self.browser.execute_script("return getSelection().toString()").strip(),
            "conformance-runner --backend sample --filter 'exp/after-split*'",
        )

    def test_hostile_strings_stay_text(self):
        self.open("mixed")
        detail = self.detail("hostile")
        self.assertEqual(self.listed(), [f"hostile {HOSTILE}"])
        self.assertEqual(detail["Worker log"], f"first line\n{HOSTILE}")
        for term in ("Cause", "Diagnosis", "Step 1", "Expected", "Actual", "Repeat", "Purpose"):
            self.assertEqual(detail[term], HOSTILE)
        for selector in ("#errors", "#waivers", "#unchecked", "#run"):
            self.assertIn(HOSTILE, self.one(selector).text)
        self.assertIn("<b>op:</b>", self.one("#matrix").text)
        self.assertEqual(self.all("img"), [])
        self.assertEqual(len(self.all("script")), 2)

    def test_light_and_dark_differ(self):
        self.open("mixed")
        self.assertEqual(len(self.colours("light") | self.colours("dark")), 4)

    def test_25000_passes_stay_small(self):
        self.assertLess((sample("passing") / "report.html").stat().st_size, 10_000_000)
        self.open("passing")
        self.assertEqual(self.one("h1").text, "✓Passed")
        self.assertEqual(self.all("#notices *"), [])

    def test_25000_failures_come_a_page_at_a_time(self):
        self.open("failing")
        self.assertEqual(self.one("#shown").text, "25,000 cases, the first 100 shown")
        self.one("#more").click()
        self.assertEqual(len(self.all("#cases details")), 200)
        self.assertEqual(self.detail("n=24999]")["Actual"], "2.71875")

    def test_charts_of_a_benchmark(self):
        self.open("bench")
        self.assertFalse(self.one("#op-list").is_displayed())
        self.assertEqual([b.text for b in self.all(".groups b")], ["4.00×", "–"])  # noqa: RUF001
        track = self.one(".workload .rail").size["width"]
        for bar, share in zip(self.all(".workload .fill")[:3], [0.5, 0.25, 0.125], strict=True):
            self.assertAlmostEqual(bar.size["width"] / track, share, delta=0.01)
        self.assertEqual(self.one(".workload .reason").text, f"failed: {HOSTILE}")
        self.assertEqual(self.all("#bench h3")[1].text, HOSTILE)
