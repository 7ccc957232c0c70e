"""Measures how long pages take to open and to search. It is no test: see docs/reports.md.

usage: time_page.py REPORT.html...
"""

import statistics
import sys
from pathlib import Path

from browser import start_browser

RUNS = 5

# Milliseconds from the start of the navigation until the drawn page is painted, and from the first
# letter of a search until its result is.
MEASURE = """
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    (async () => {
        while (!document.getElementById("trouble").hidden)
            await new Promise(done => setTimeout(done, 5));
        await painted();
        const opened = performance.now(), search = document.getElementById("search");
        search.value = "m";
        search.dispatchEvent(new Event("input"));
        await painted();
        return [opened, performance.now() - opened];
    })().then(arguments[0]);
"""

with start_browser() as browser:
    for page in map(Path, sys.argv[1:]):
        times = []
        for run in range(RUNS):
            browser.get(f"{page.resolve().as_uri()}?{run}")
            times.append(browser.execute_async_script(MEASURE))
        opens, searches = zip(*times, strict=True)
        print(
            f"{page}: {page.stat().st_size / 1e6:.1f} MB,",
            f"opens in {statistics.median(opens):.0f} ms (at most {max(opens):.0f}),",
            f"searches in {statistics.median(searches):.0f} ms",
        )
