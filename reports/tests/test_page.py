"""Opens report.html in Chromium and uses it as a reader would."""

from browser import Reader
from samples import HOSTILE
from selenium.webdriver.support.ui import Select


class Page(Reader):
    def cell(self, op, dtype):
        return self.one(f'#matrix [data-op="{op}"][data-dtype="{dtype}"]')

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
            ("#waivers", "ticket 12 2 cases\nmean/*"),
            ("#waivers", "(matched nothing)"),
            ("#blunt", "7 of 1,000"),
            ("#run", "Sample X1"),
            ("#run", "precise"),
            ("#run", "isa=avx2"),
            ("#run", "npu:1"),
            ("#run", "conformance-runner --resume (2026-01-02T04:00:00Z, 12.0 s)"),
        ]:
            self.assertIn(text, self.one(selector).text)

    def test_the_claim_and_the_waivers_come_first(self):
        self.open("claim")
        self.assertEqual(
            self.one("#conformance").text,
            "On the quick tier, it conforms to inference; training in float16.",
        )
        self.assertEqual(self.texts("#claimed-sets .passed b"), ["inference"])
        self.assertEqual(
            self.texts("#claimed-sets .waived > *")[1:3], ["training", "in 1 of 2 dtypes"]
        )
        self.assertIn("tf32 The float32 inputs", self.one("#relaxations").text)
        sections = [section.get_attribute("id") for section in self.all("main > section")]
        self.assertEqual(sections[:2], ["claim", "notice-list"])
        self.assertIn("ticket 1 (no case needed it)", self.all("#waivers li")[1].text)
        self.one("#waivers button").click()
        self.assertEqual(self.listed(), ["exp/after-split[T=float32]"])
        self.one("#clear").click()
        self.assertEqual(self.texts("#sets .cell"), ["✓1", "!1/2", "✓1", "!1/1"])
        self.one("#sets .waived").click()
        self.assertEqual(self.listed(), ["exp/after-split[T=float32]"])

    def test_a_part_of_a_run_claims_nothing(self):
        for kind, headline, claim in [
            ("partial", "Incomplete", "None. The run is incomplete: this report holds 3 of the 40"),
            (
                "mixed",
                "(shard 2 of 4)",
                "None. A shard is only a part of a run: this one holds 10 of",
            ),
            ("unsupported", "Nothing passed", "None. A claim needs a whole tier"),
        ]:
            self.open(kind)
            self.assertIn(headline, self.one("h1").text)
            self.assertIn(claim, self.one("#conformance").text)
            self.assertEqual(self.all("#claimed-sets li, #sets tr"), [])

    def test_a_partial_run_says_why_first(self):
        self.open("partial")
        self.assertEqual(self.one("#lead").text, f"The run stopped early: {HOSTILE}.")

    def test_the_budget_is_shown_per_op_dtype_and_case(self):
        self.open("mixed")
        column = dict(zip(self.texts("#matrix tbody th"), self.texts(".budget"), strict=True))
        self.assertEqual([column[op] for op in ("exp", "split", "add")], ["585×", "exact", "–"])  # noqa: RUF001
        Select(self.one("#cells")).select_by_value("budget")
        self.assertEqual(self.cell("exp", "float16").text, "✓33%")
        Select(self.one("#order")).select_by_value("budget")
        self.assertEqual(
            self.listed()[:2], ["exp/after-split[T=float32]", "exp/near-overflow[T=float16]"]
        )
        self.assertEqual(self.detail("near-overflow")["Budget used"], "exp:float16 33%")

    def test_a_reproducer_says_what_it_lacks(self):
        self.open("mixed")
        reproducer = self.detail("hostile")["Reproducer"]
        self.assertIn("It is not self-contained.", reproducer)
        self.assertIn(f"captured/x.npy, {HOSTILE}", reproducer)
        self.open("mixed")
        self.assertIn("too large", self.detail("many-inputs")["Reproducer"])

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
        self.assertIn("The last 2 columns", detail["Where"])
        self.assertEqual(self.drawn_wrong(2, 3), [".##", ".##"])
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
        self.assertEqual(detail["Where"].count(HOSTILE), 2)
        self.assertEqual(detail["Worker log"], f"first line\n{HOSTILE}")
        for term in ("Cause", "Diagnosis", "Step 1", "Expected", "Actual", "Repeat", "Purpose"):
            self.assertEqual(detail[term], HOSTILE)
        for selector in ("#errors", "#waivers", "#unchecked", "#run"):
            self.assertIn(HOSTILE, self.one(selector).text)
        self.assertIn("<b>op:</b>", self.one("#matrix").text)
        self.assertEqual(self.all("img"), [])
        self.assertEqual(len(self.all("script")), 2)

    def test_charts_of_a_benchmark(self):
        self.open("bench")
        self.assertFalse(self.one("#op-list").is_displayed())
        self.assertEqual([b.text for b in self.all(".groups b")], ["4.00×", "–"])  # noqa: RUF001
        track = self.one(".workload .rail").size["width"]
        for bar, share in zip(self.all(".workload .fill")[:3], [0.5, 0.25, 0.125], strict=True):
            self.assertAlmostEqual(bar.size["width"] / track, share, delta=0.01)
        self.assertEqual(self.one(".workload .reason").text, f"failed: {HOSTILE}")
        self.assertEqual(self.all("#bench h3")[1].text, HOSTILE)
