"""The manual's examples, as tests."""

import doctest
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]


def failed_examples(page):
    path = str(ROOT / "docs" / page)
    found = doctest.testfile(path, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert found.attempted, f"{page} has no examples"
    return found.failed


def follow_guide(test, *headings):
    """Saves the files of these sections of own-cases.md, and runs their commands.

    A file names itself in a comment on its first line. What follows a command is in its output.
    """
    page = (ROOT / "docs/own-cases.md").read_text(encoding="utf-8")
    sections = dict(part.split("\n", 1) for part in re.split(r"\n##+ ", page))
    text = "".join(sections[heading] for heading in headings)
    test.assertIn("```console", text)
    with tempfile.TemporaryDirectory() as folder:
        for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if kind == "console":
                run_commands(test, block, folder)
            else:
                path = Path(folder, block.split()[1])
                path.parent.mkdir(exist_ok=True)
                path.write_text(block, encoding="utf-8")


def run_commands(test, session, folder):
    programs = {"python": sys.executable, "conformance-runner": os.environ["TC_RUNNER"]}
    for command, *printed in map(str.splitlines, session.split("$ ")[1:]):
        program, *words = shlex.split(command)
        done = subprocess.run(
            [programs[program], *words], cwd=folder, capture_output=True, text=True
        )
        test.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        for line in printed:
            test.assertIn(line, done.stdout)
