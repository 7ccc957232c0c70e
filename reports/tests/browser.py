"""Chromium, with the moves of a reader of report.html."""

import itertools
import os
import unittest

from samples import sample
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

VISITS = itertools.count()
DRAWN_WRONG = """
    const [rows, columns] = arguments, paths = [...document.querySelector(".map svg").children];
    const boxes = paths.filter(path => path.matches("path")).map(path => path.getBBox());
    const width = Math.max(...boxes.map(box => box.x + box.width)) / columns;
    const height = Math.max(...boxes.map(box => box.y + box.height)) / rows;
    const isWrong = (x, y) => paths.some(path => path.matches(".wrong") &&
        path.isPointInFill(new DOMPoint((x + .5) * width, (y + .5) * height)));
    return Array.from({length: rows}, (_, y) =>
        Array.from({length: columns}, (_, x) => isWrong(x, y) ? "#" : ".").join(""));
"""


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM", "/usr/bin/chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = os.environ.get("CHROMEDRIVER", "/usr/bin/chromedriver")
    return webdriver.Chrome(service=Service(driver), options=options)


class Reader(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        # A script error shows here, and so does any request, which the page's policy forbids.
        self.assertEqual(self.browser.get_log("browser"), [])

    def wait_for(self, condition):
        stale = [StaleElementReferenceException]
        return WebDriverWait(self.browser, 60, 0.05, stale).until(lambda _: condition())

    def visit(self, folder, view=""):
        # With the same query as before, the browser would only follow the part after the #.
        self.browser.get(f"{(folder / 'report.html').as_uri()}?{next(VISITS)}#{view}")
        self.wait_for(lambda: self.script("return document.getElementById('trouble').hidden"))

    def open(self, kind, view=""):
        self.visit(sample(kind), view)

    def script(self, source, *arguments):
        return self.browser.execute_script(source, *arguments)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        source = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.script(source, selector)

    def listed(self):
        return self.texts("#cases summary code")

    def drawn_wrong(self, rows, columns):
        """The first picture of an error map whose cells are all alike in size, with # for wrong."""
        return self.script(DRAWN_WRONG, rows, columns)

    def detail(self, search):
        self.one("#search").send_keys(search)
        self.one("#cases summary").send_keys(Keys.ENTER)
        terms = self.wait_for(lambda: self.all("#cases dt"))
        return {t.text: value.text for t, value in zip(terms, self.all("#cases dd"), strict=True)}
