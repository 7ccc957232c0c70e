"""What needs an interpreter that has Paddle, and a C++ compiler.

The device is a plug-in with memory and no kernels, built from a header that Paddle ships.
"""

import doctest
import importlib.util
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from test_runner import run

PLUGIN = """
#include <cstring>
#include <string>
#include <vector>
#include "paddle/phi/backends/custom/fake_cpu_device.h"
void InitPlugin(CustomRuntimeParams *params) { InitFakeCPUDevice(params); }
"""


def outcomes(*arguments):
    """Of a case that runs in both modes."""
    _, report = run("paddle", "--filter", "gradient", *arguments)
    return report["backend"]["device"], report["cases"][0]["modes"]


class Devices(unittest.TestCase):
    def test_the_cpu_passes_in_both_modes(self):
        self.assertEqual(outcomes(), ("cpu", {"kernels": "pass", "program": "pass"}))

    def test_a_device_without_kernels_passes_in_neither(self):
        include = Path(importlib.util.find_spec("paddle").origin).with_name("include")
        with tempfile.TemporaryDirectory() as root:
            build = ["c++", "-shared", "-fPIC", "-I", include, "-o", Path(root, "libfake.so")]
            subprocess.run([*build, "-x", "c++", "-"], input=PLUGIN, text=True, check=True)
            with mock.patch.dict(os.environ, CUSTOM_DEVICE_ROOT=root):
                found = outcomes("--option", "device=FakeCPU:0")
        self.assertEqual(found, ("FakeCPU:0", {"kernels": "unsupported", "program": "unsupported"}))

    def test_a_device_that_is_not_there_exits_3(self):
        done, _ = run("paddle", "--option", "device=nothing:0")
        self.assertEqual(done.returncode, 3)
        self.assertIn("cannot use the device 'nothing:0'", done.stderr)


class Defects(unittest.TestCase):
    def test_the_examples_in_the_docs_reproduce_them(self):
        page = Path(__file__).parents[3] / "docs" / "paddle.md"
        found = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS)
        self.assertGreater(found.attempted, 0)
        self.assertEqual(found.failed, 0)
