"""The manual's examples, as tests."""

import doctest
from pathlib import Path

ROOT = Path(__file__).parents[3]


def failed_examples(page):
    path = str(ROOT / "docs" / page)
    found = doctest.testfile(path, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert found.attempted, f"{page} has no examples"
    return found.failed
