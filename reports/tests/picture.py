"""Makes the README's picture from a real run. It is no test: see docs/reports.md.

usage: picture.py RUNNER PICTURE.png
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from browser import start_browser
from selenium.webdriver.support.ui import WebDriverWait

FAULT = "pool2d-gradient-never-counts-padding"
SHOWN = "pool2d/past-thresholds[C=avg-explicit]"
WAIVER = {
    "reason": "The gradient of an average pool ignores exclusive=false.",
    "cases": ["pool2d/*[C=avg-counting-*]", SHOWN],
}
WIDTH, HEIGHT = 1660, 812
CLEAR = {"r": 0, "g": 0, "b": 0, "a": 0}

# The one report twice: its top in light, and a failure in dark.
FRAMES = f"""<!DOCTYPE html>
<style>
  body {{ display: flex; gap: 12px; height: 100vh; margin: 0; }}
  iframe {{ min-width: 0; border: 1px solid #8a9096; border-radius: 14px; zoom: .8; }}
</style>
<iframe scrolling="no" style="flex: 56; color-scheme: light" src="report.html"></iframe>
<iframe scrolling="no" style="flex: 44; color-scheme: dark"
        src="report.html#{urlencode({"case": SHOWN})}"></iframe>
"""

FRAME_THE_CASE = """
    document.getElementById("chosen").style.visibility = "hidden";
    document.getElementById("cases").scrollIntoView();
    scrollBy(0, -30);
"""


def run_suite(runner, folder):
    (folder / "known.json").write_text(json.dumps({"format": 1, "failures": [WAIVER]}))
    flags = ["--option", f"fault={FAULT}", "--known-failures", "known.json", "--out", "."]
    command = [runner.name, "--backend", "faulty", *flags]  # the picture shows no local path
    subprocess.run(command, executable=runner, cwd=folder, check=True)


def photograph(folder, picture):
    (folder / "frames.html").write_text(FRAMES)
    with start_browser() as browser:
        metrics = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.execute_cdp_cmd("Emulation.setDefaultBackgroundColorOverride", {"color": CLEAR})
        browser.get((folder / "frames.html").as_uri())
        browser.switch_to.frame(1)
        WebDriverWait(browser, 60).until(lambda _: browser.find_elements("css selector", ".map"))
        browser.execute_script(FRAME_THE_CASE)
        browser.switch_to.default_content()
        browser.save_screenshot(picture)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_suite(Path(sys.argv[1]).resolve(), Path(scratch))
        photograph(Path(scratch), sys.argv[2])
