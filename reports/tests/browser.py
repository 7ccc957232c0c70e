"""Chromium, with the moves of a reader of report.html."""

import os
import unittest

from samples import sample
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait


class Reader(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = os.environ["CHROMIUM"]
        for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,900"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(os.environ["CHROMEDRIVER"]), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        # A script error shows here, and so does any request, which the page's policy forbids.
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, kind):
        self.browser.get((sample(kind) / "report.html").as_uri())

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def detail(self, search):
        self.one("#search").send_keys(search)
        self.one("#cases summary").send_keys(Keys.ENTER)
        terms = WebDriverWait(self.browser, 60).until(lambda _: self.all("#cases dt"))
        return {t.text: value.text for t, value in zip(terms, self.all("#cases dd"), strict=True)}
