"""The page by address, by keyboard, without colour, on paper, on a phone and at full size."""

import os
import re

from browser import Reader
from samples import sample
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

FAILED = "exp/after-split[T=float32]"

# The colour of each text that is shown, and that of what lies behind it.
INKS = """
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
    };
    return [...document.querySelectorAll("main *")]
        .filter(element => element.checkVisibility() && [...element.childNodes].some(
            node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
        .map(element => [getComputedStyle(element).color, behind(element)]);
"""


def luminance(colour):
    shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    r, g, b = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


def contrast(*colours):
    """As WCAG 2 defines it."""
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


class PageInUse(Reader):
    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        return self.browser.switch_to.active_element

    def emulate(self, media="", scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        command = "Emulation.setEmulatedMedia"
        self.browser.execute_cdp_cmd(command, {"media": media, "features": features})
        self.addCleanup(self.browser.execute_cdp_cmd, command, {})

    def count(self, selector):
        return self.script("return document.querySelectorAll(arguments[0]).length", selector)

    def test_the_address_restores_the_view(self):
        self.open("mixed")
        self.one('#matrix th [data-op="split"]').click()
        Select(self.one("#status")).select_by_value("pass")
        self.one("#search").send_keys("T=float32 <y>")
        self.one("#ops").send_keys("s")
        Select(self.one("#only")).select_by_value("gaps")
        self.open("mixed", self.browser.current_url.partition("#")[2])
        self.assertEqual(self.listed(), ["split/rows[T=float32]"])
        self.assertEqual(self.one("#search").get_property("value"), "T=float32 <y>")
        self.assertEqual(self.texts("#matrix tbody th"), ["cast", "sum"])

    def test_a_link_opens_one_case_and_back_undoes_it(self):
        self.open("mixed")
        self.one("#counts .waived").click()
        self.detail("mean")
        self.one("#cases dd a").click()
        self.wait_for(lambda: self.texts("#chips li") == ["case: mean/empty ✕"])
        self.wait_for(lambda: self.all("#cases details[open] dl"))
        self.browser.back()
        self.wait_for(lambda: self.one("#search").get_property("value") == "mean")
        self.browser.back()
        self.wait_for(lambda: len(self.listed()) == 10)

    def test_a_strange_address_finds_nothing_and_stays_text(self):
        self.open("mixed", "status=constructor&op=<img src=x>&order=__proto__&%E0%A4%A")
        self.assertEqual(self.one("#shown").text, "0 cases")
        self.assertEqual(self.all("img"), [])
        self.one("#clear").click()
        self.assertEqual(len(self.listed()), 10)

    def test_the_keyboard_leads_from_the_matrix_to_a_failure(self):
        self.open("mixed")
        self.one("#cells").send_keys("")
        self.assertEqual(self.press(Keys.TAB).text, "bool")
        self.assertEqual(self.press(*[Keys.RIGHT] * 5).text, "float32")
        self.assertEqual(self.press(Keys.DOWN).get_attribute("title"), "exp, float32: 1 failed")
        self.assertEqual(self.press(Keys.TAB).get_attribute("id"), "search")
        ActionChains(self.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(
            Keys.SHIFT
        ).perform()
        self.assertEqual(self.press(Keys.ENTER).text, "Cases")
        self.assertEqual(self.listed(), [FAILED])
        self.assertEqual(self.press(*[Keys.TAB] * 8).tag_name, "summary")
        self.press(Keys.ENTER)
        self.wait_for(lambda: self.all("#cases dl"))
        self.assertEqual(self.press(Keys.TAB).text, "Download the case")
        self.assertEqual(self.press("/").get_property("value"), "")

    def test_every_text_is_legible_in_light_and_in_dark(self):
        pages = set()
        for scheme in ("light", "dark"):
            self.emulate(scheme=scheme)
            self.open("mixed")
            self.detail("exp/after")
            inks = {tuple(pair) for pair in self.script(INKS)}
            self.assertGreater(len(inks), 10)
            self.assertEqual([pair for pair in inks if contrast(*pair) < 4.5], [])
            pages.add(self.one("body").value_of_css_property("background-color"))
        self.assertEqual(len(pages), 2)

    def test_no_tone_is_told_by_its_colour_alone(self):
        self.open("mixed")
        signs = {
            tone: {text[0] for text in self.texts(f":is(.cell, #counts button, details).{tone}")}
            for tone in ("failed", "waived", "unsupported", "passed", "sdk")
        }
        self.assertEqual(
            sorted(sign for found in signs.values() for sign in found), sorted("✕!∅✓◇")
        )

    def test_a_phone_needs_no_sideways_scrolling(self):
        metrics = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        for kind, search in (("mixed", "hostile"), ("claim", "exp/after")):
            self.open(kind)
            self.detail(search)
            self.assertLessEqual(self.script("return document.documentElement.scrollWidth"), 360)

    def test_paper_is_light_and_has_every_waiver_and_op(self):
        self.open("claim")
        self.assertEqual(self.count("#waivers li"), 200)
        self.script("dispatchEvent(new Event('beforeprint'))")
        self.emulate("print", "dark")
        self.assertEqual(self.count("#waivers li"), 300)
        self.assertEqual(luminance(self.one("body").value_of_css_property("background-color")), 1)
        self.assertFalse(self.one("#search").is_displayed())
        self.assertEqual(self.one("#op-list .wide").value_of_css_property("max-height"), "none")

    def test_25000_passes_stay_small(self):
        self.assertLess((sample("passing") / "report.html").stat().st_size, 10_000_000)
        self.open("passing")
        self.assertEqual(self.one("h1").text, "✓Passed")
        self.assertEqual(self.texts("#notices h3"), ["No waivers"])
        self.assertLess(self.count("*"), 12_000)

    def test_25000_failures_come_a_page_at_a_time(self):
        if os.environ["ZLIB"]:
            self.assertLess((sample("failing") / "report.html").stat().st_size, 10_000_000)
        self.open("failing")
        self.assertLess(self.count("*"), 12_000)
        self.assertEqual(self.one("#shown").text, "25,000 cases, the first 100 shown")
        self.one("#cases + .more").click()
        self.assertEqual(self.count("#cases details"), 200)
        self.one("#causes button").click()
        self.assertEqual(self.one("#shown").text, "132 cases, the first 100 shown")
        self.one("#clear").click()
        self.assertEqual(self.detail("24999]")["Actual"], "2.71875")
