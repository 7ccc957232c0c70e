"""What needs an interpreter that has Paddle, and a C++ compiler.

The device is a plug-in with memory and no kernels, built from a header that Paddle ships.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from pages import ROOT, failed_examples, follow_guide
from test_runner import run

MODES = ("kernels", "eager", "program")

PLUGIN = """
#include <cstring>
#include <string>
#include <vector>
#include "paddle/phi/backends/custom/fake_cpu_device.h"
void InitPlugin(CustomRuntimeParams *params) { InitFakeCPUDevice(params); }
"""


def outcomes(*arguments):
    """Of a case that runs in every mode."""
    _, report = run("paddle", "--filter", "gradient", *arguments)
    return report["backend"]["device"], report["cases"][0]["modes"]


class Devices(unittest.TestCase):
    def test_the_cpu_passes_in_every_mode(self):
        self.assertEqual(outcomes(), ("cpu", dict.fromkeys(MODES, "pass")))

    def test_a_device_without_kernels_passes_in_none(self):
        include = Path(importlib.util.find_spec("paddle").origin).with_name("include")
        with tempfile.TemporaryDirectory() as root:
            build = ["c++", "-shared", "-fPIC", "-I", include, "-o", Path(root, "libfake.so")]
            subprocess.run([*build, "-x", "c++", "-"], input=PLUGIN, text=True, check=True)
            with mock.patch.dict(os.environ, CUSTOM_DEVICE_ROOT=root):
                found = outcomes("--option", "device=FakeCPU:0")
        self.assertEqual(found, ("FakeCPU:0", dict.fromkeys(MODES, "unsupported")))

    def test_a_device_that_is_not_there_exits_3(self):
        done, _ = run("paddle", "--option", "device=nothing:0")
        self.assertEqual(done.returncode, 3)
        self.assertIn("cannot use the device 'nothing:0'", done.stderr)


class Guide(unittest.TestCase):
    def test_a_captured_layer_is_replayed(self):
        follow_guide(self, "Replaying a layer of a model", "From Paddle")


class Untested(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        _, cls.report = run("paddle", cases="some_kernels.json")

    def untested(self, report):
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(report, file)
            file.flush()
            command = [sys.executable, "-B", "-m", "tensor_conformance.paddle_backend.untested"]
            folder = ROOT / "backends/python/src"
            return subprocess.run([*command, file.name], cwd=folder, capture_output=True, text=True)

    def test_it_lists_what_the_run_did_not_judge(self):
        done = self.untested(self.report)
        self.assertEqual(done.returncode, 0, done.stderr)
        *lines, summary = done.stdout.splitlines()
        listed = {name: (state, dtypes) for state, name, *dtypes in map(str.split, lines)}
        self.assertNotIn("relu", listed)
        self.assertEqual(listed["relu_grad"], ("partly", ["float64"]))
        self.assertEqual(listed["cholesky"], ("untested", ["float32", "float64"]))
        self.assertEqual(listed["softmax"][0], "untested")  # its only call is refused
        self.assertEqual(listed["arange_tensor"][0], "partly")  # which the op `arange` runs
        self.assertNotIn("fused_conv2d", listed)  # of oneDNN
        self.assertIn(f"1 in every dtype, 2 in some, and {len(lines) - 2} in none", summary)

    def test_it_refuses_what_would_give_an_empty_list(self):
        backend = self.report["backend"]
        for report, complaint in [
            (self.report | {"backend": backend | {"device": "npu:0"}}, "no kernel for npu:0"),
            (self.report | {"backend": backend | {"name": "torch"}}, "on --backend paddle"),
            ({"format": 1, "cases": []}, "not the report.json of a run"),
        ]:
            done = self.untested(report)
            self.assertEqual(done.returncode, 2)
            self.assertIn(complaint, done.stderr)


class Attention(unittest.TestCase):
    def test_the_padding_of_a_gpu_kernel_is_cut_off(self):
        import paddle

        with mock.patch.object(sys, "path", [str(ROOT / "backends/python/src"), *sys.path]):
            from tensor_conformance.paddle_backend.ops import IRREGULAR
        q = paddle.ones([1, 2, 1, 8])
        padded = paddle.arange(128.0).reshape([1, 1, 128])
        with mock.patch.object(paddle._C_ops, "flash_attn", return_value=(q, None, padded, None)):
            self.assertEqual(IRREGULAR["flash_attn"](None, q, q, q)[2].tolist(), [[[0, 1]]])


class Defects(unittest.TestCase):
    def test_the_examples_in_the_docs_reproduce_them(self):
        self.assertEqual(failed_examples("paddle-defects.md"), 0)

    def test_the_leak_of_grad_fn_is_seen_by_a_hook_and_as_growth(self):
        expected = {
            "graph/lifetime/reading-grad_fn-keeps-nothing": "is still alive",
            "graph/node-outlives-its-tensors": "the heap grows",
        }
        filters = [word for name in expected for word in ("--filter", name)]
        _, report = run("paddle", *filters, cases=ROOT / "cases" / "graph")
        found = {case["id"]: case for case in report["cases"]}
        for name, words in expected.items():
            self.assertEqual(found[name]["failure"]["diagnosis"], "leak")
            self.assertIn(words, found[name]["message"])
