"""The reference against numpy_table: random histories become cases, with its results as pins."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import numpy_table as model
from numpy_table import OPTIMIZERS, NotFound, Slot, Table, f32

# The model rounds more often than the reference, and a history adds those errors up.
TOLERANCE = {"rtol": 2e-5, "atol": 2e-6}
KEYS = np.array([0, 1, 2, 3, 4, 5, 2**32, 2**32 + 1, 2**63 - 1, -(2**63), -1], np.int64)
RANGES = {
    "learning_rate": (0.01, 0.2),
    "mf_learning_rate": (0.01, 0.2),
    "feature_learning_rate": (0.01, 0.2),
    "initial_g2sum": (0.5, 5),
    "mf_initial_g2sum": (0.5, 5),
    "min_bound": (-1, 0),
    "mf_min_bound": (-1, 0),
    "max_bound": (0, 1),
    "mf_max_bound": (0, 1),
    "beta1_decay_rate": (0.5, 0.95),
    "beta2_decay_rate": (0.5, 0.999),
    "initial_range": (0.1, 1),
    "ada_epsilon": (0.1, 1),
    "mf_ada_epsilon": (0.1, 1),
    "mf_beta1_decay_rate": (0.1, 1),
    "mf_beta2_decay_rate": (0.1, 1),
}
# With these, scores are exact, and often meet a threshold exactly.
EXACT_SCORES = {
    "nonclk_coeff": [0.25, 0.5],
    "clk_coeff": [1.5, 2],
    "mf_create_thresholds": [0, 2, 4],
    "show_click_decay_rate": [0.5, 1],
    "delete_threshold": [0.25, 1, 2],
}


def literal(array):
    """JSON has no NaN or Inf, so a case file spells them as strings."""
    return [x if np.isfinite(x) else str(x) for x in array.ravel().tolist()]


def tensor(array):
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": literal(array)}


class History:
    """One case in the making. Each step is written down, and carried out on the model."""

    def __init__(self, optimizer, seed):
        self.name = f"{optimizer}-{seed}"
        self.random = np.random.RandomState([OPTIMIZERS.index(optimizer), seed])
        self.tensors, self.steps, self.pins = {}, [], {}
        dim, config = self.pick([0, 1, 2, 5]), self.draw_config()
        self.table = Table(dim, optimizer, **config)
        step = {"do": "create_table", "name": "t", "embedx_dim": dim, "optimizer": optimizer}
        self.steps.append(step | {"config": config})
        self.import_rows()
        for _ in range(12):
            self.pick([self.push] * 4 + [self.train] * 2 + [self.shrink, self.import_rows])()
        keys, rows = self.table.export()
        self.pins["t"] = {"keys": keys.tolist(), "rows": literal(rows), **TOLERANCE}

    def case(self):
        parts = {"tensors": self.tensors, "steps": self.steps, "expect": self.pins}
        return {"name": self.name, **parts}

    def pick(self, choices):
        return choices[self.random.randint(len(choices))]

    def give(self, array, **more):
        name = f"in{len(self.tensors)}"
        self.tensors[name] = tensor(array) | more
        return name

    def pin(self, array):
        name = f"out{len(self.pins)}"
        self.pins[name] = tensor(array) | TOLERANCE
        return name

    def draw_config(self):
        config = {k: self.random.uniform(*r) for k, r in RANGES.items() if self.pick([0, 1, 1])}
        if self.pick([0, 1, 1]):
            config |= {key: self.pick(choices) for key, choices in EXACT_SCORES.items()}
        else:  # no inexact score comes near this one
            config["mf_create_thresholds"] = 2.34567
        return config | {
            "mf_initial_range": 0,
            "nodeid_slot": self.pick([0, 1, 9008]),
            "delete_after_unseen_days": self.pick([0, 2, 30]),
            "multi_node": self.pick([False, True]),
            "missing_key": self.pick(["error", "zeros", "insert", "insert"]),
        }

    def draw_slots(self):
        batch, slots = self.pick([1, 2, 3]), []
        known = np.append(self.table.export()[0], 0)
        keys = self.pick([KEYS, known, known])
        for _ in range(self.pick([1, 2, 3])):
            lod = self.pick([None, [0, *np.cumsum(self.random.randint(4, size=batch)).tolist()]])
            ids = self.random.choice(keys, (lod[-1] if lod else batch, 1))
            slots.append(Slot(ids, 3 + self.random.randint(self.table.dim + 1), lod))
        return slots

    def draw_gradient(self, rows, columns):
        """Shows and clicks first. A few shows are 0, which makes Inf and NaN."""
        gradient = self.random.normal(0, 0.3, (rows, columns)).astype(f32)
        gradient[:, 0] = self.random.choice(4, rows, p=[0.02, 0.58, 0.3, 0.1])
        gradient[:, 1] = self.random.randint(2, size=rows)
        return gradient

    def call(self, op, slots, **inputs):
        ids = [self.give(slot.ids, lod=slot.lod) for slot in slots]
        attrs = {"size": [slot.size for slot in slots]}
        self.steps.append({"op": op, "table": "t", "in": {"ids": ids, **inputs}, "attrs": attrs})
        return self.steps[-1]

    def import_rows(self):
        keys = self.random.permutation(KEYS)[:7]
        rows = self.random.uniform(0.1, 0.9, (len(keys), len(self.table.new_row()))).astype(f32)
        rows[:, : model.HAS_EMBEDX] = self.random.randint(4, size=(len(keys), model.HAS_EMBEDX))
        rows[:, model.HAS_EMBEDX] = self.random.randint(2, size=len(keys))
        rows = self.pick([None, rows, rows])
        self.table.import_rows(keys, rows)
        given = {"keys": self.give(keys), "rows": None if rows is None else self.give(rows)}
        self.steps.append({"do": "import_table", "table": "t", **given})

    def shrink(self):
        self.table.shrink()
        self.steps.append({"do": "shrink_table", "table": "t"})

    def push(self):
        slots = self.draw_slots()
        gradients = [self.draw_gradient(len(slot.ids), slot.size) for slot in slots]
        step = self.call("push_gpups_sparse", slots, out_grad=[self.give(g) for g in gradients])
        try:
            self.table.push(slots, gradients)
        except NotFound:
            step["error"] = "NotFound"

    def train(self):
        """A pull, then cvm or pooling, and backward through both."""
        slots = self.draw_slots()
        step = self.call("pull_gpups_sparse", slots)
        try:
            pulled = self.table.pull(slots)
        except NotFound:
            step["error"] = "NotFound"
            return
        step["out"] = [self.pin(x) for x in pulled]
        spans = [model.sequences(len(slot.ids), slot.lod) for slot in slots]
        head = self.pick([self.through_cvm, self.through_pooling])
        self.table.push(slots, head(step["out"], pulled, spans, self.pick([False, True])))

    def backward(self, outputs):
        """Pins the last step's outputs, and gives the seeds of a pass from them."""
        seeds = [self.random.normal(0, 0.3, out.shape).astype(f32) for out in outputs]
        roots = self.steps[-1]["out"] = [self.pin(out) for out in outputs]
        self.steps.append({"do": "backward", "roots": roots, "seeds": list(map(self.give, seeds))})
        return seeds

    def through_cvm(self, names, pulled, spans, use_cvm):
        """Only the first slot is used, so the others push zeros."""
        statistics = self.draw_gradient(len(spans[0]), 2)
        inputs = {"x": names[0], "cvm": self.give(statistics)}
        self.steps.append({"op": "cvm", "in": inputs, "attrs": {"use_cvm": use_cvm}})
        (seed,) = self.backward([model.cvm(pulled[0], use_cvm)])
        return [
            model.cvm_grad(spans[0], statistics, seed, use_cvm),
            *map(np.zeros_like, pulled[1:]),
        ]

    def through_pooling(self, names, pulled, spans, use_cvm):
        pad, offset = self.pick([0, 0.75]), self.pick([2, 3])
        statistics = self.draw_gradient(len(spans[0]), offset)
        inputs = {"x": names, "cvm": self.give(statistics)}
        attrs = {"pad_value": pad, "use_cvm": use_cvm, "cvm_offset": offset}
        self.steps.append({"op": "fused_seqpool_cvm", "in": inputs, "attrs": attrs})
        pairs = zip(pulled, spans, strict=True)
        seeds = self.backward([model.seqpool_cvm(x, s, pad, use_cvm, offset) for x, s in pairs])
        pairs = zip(spans, seeds, strict=True)
        return [model.seqpool_cvm_grad(s, statistics, seed, use_cvm) for s, seed in pairs]


def check(optimizer, count):
    cases = [History(optimizer, seed).case() for seed in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "histories.json")
        path.write_text(json.dumps({"format": 1, "cases": cases}, indent=0))
        command = [os.environ["TC_RUNNER"], "check", path]
        return subprocess.run(command, capture_output=True, text=True)


class Reference(unittest.TestCase):
    def test_agrees_on_random_histories(self):
        for optimizer in OPTIMIZERS:
            with self.subTest(optimizer):
                done = check(optimizer, 100)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertIn("100 cases are valid", done.stdout)

    def test_disagrees_with_a_default_that_is_off_by_a_thousandth(self):
        for optimizer, setting in [
            ("sgd", "mf_learning_rate"),
            ("adagrad", "mf_initial_g2sum"),
            ("std_adagrad", "initial_g2sum"),
            ("adagrad_v2", "feature_learning_rate"),
            ("adam", "beta1_decay_rate"),
            ("shared_adam", "nonclk_coeff"),
        ]:
            wrong = {setting: model.DEFAULTS[setting] * 1.001}
            with self.subTest(optimizer), mock.patch.dict(model.DEFAULTS, wrong):
                done = check(optimizer, 20)
                self.assertEqual(done.returncode, 2)
                self.assertIn("but the reference gives", done.stderr)
