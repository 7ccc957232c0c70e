"""A sparse table, cvm and fused_seqpool_cvm, written from the prose of spec/sparse.md and ops.md.

It shares nothing with the reference. Where the spec leaves the precision open, it takes that of
Paddle's GPU code: float32 state, and float64 for the merge of embedx and for most of an update.
"""

from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace

import numpy as np

f32, f64 = np.float32, np.float64

SHOW, CLICK, DELTA_SCORE, SLOT, UNSEEN_DAYS, HAS_EMBEDX, EMBED_W, EMBEDX = range(8)
OPTIMIZERS = ["sgd", "adagrad", "std_adagrad", "adagrad_v2", "adam", "shared_adam"]
DEFAULTS = {
    "nonclk_coeff": 0.1,
    "clk_coeff": 1,
    "learning_rate": 0.05,
    "mf_learning_rate": 0.05,
    "feature_learning_rate": 0.05,
    "initial_g2sum": 3,
    "mf_initial_g2sum": 3,
    "min_bound": -10,
    "mf_min_bound": -10,
    "max_bound": 10,
    "mf_max_bound": 10,
    "beta1_decay_rate": 0.9,
    "beta2_decay_rate": 0.999,
    "mf_create_thresholds": 10,
    "mf_initial_range": 1e-4,
    "nodeid_slot": 9008,
    "show_click_decay_rate": 0.98,
    "delete_threshold": 0.8,
    "delete_after_unseen_days": 30,
}


class NotFound(Exception):
    pass


@dataclass
class Slot:
    """Keys of shape [rows, 1], with their LoD or None."""

    ids: np.ndarray
    size: int
    lod: list | None = None

    def unsigned_keys(self):
        return self.ids.view(np.uint64).ravel().tolist()


def sequences(rows, lod):
    """T12: where each sequence starts and ends."""
    return list(pairwise(range(rows + 1) if lod is None else lod))


class Table:
    def __init__(self, embedx_dim, optimizer, missing_key="error", multi_node=False, **settings):
        self.dim, self.optimizer = embedx_dim, optimizer
        self.missing_key, self.multi_node = missing_key, multi_node
        self.c = SimpleNamespace(**{k: f32(settings.get(k, v)) for k, v in DEFAULTS.items()})
        self.rows = {}
        self.embed_state = slice(EMBEDX + self.dim, EMBEDX + self.dim + len(self.new_state(1)))
        self.embedx_state = slice(self.embed_state.stop, None)

    def new_state(self, n):
        powers = [self.c.beta1_decay_rate, self.c.beta2_decay_rate]
        return {
            "sgd": [],
            "adagrad": [0],
            "adagrad_v2": [0],
            "std_adagrad": [0] * n,
            "adam": [0] * 2 * n + powers,
            "shared_adam": [0, 0, *powers],
        }[self.optimizer]

    def new_row(self):
        state = self.new_state(1) + self.new_state(self.dim)
        return np.array([0] * (EMBEDX + self.dim) + state, f32)

    def score(self, show, click):
        return self.c.nonclk_coeff * (show - click) + self.c.clk_coeff * click

    def import_rows(self, ids, rows=None):
        for i, key in enumerate(ids.view(np.uint64).ravel().tolist()):
            if key and rows is not None:
                self.rows[key] = rows[i].copy()
            elif key:
                self.rows.setdefault(key, self.new_row())

    def export(self):
        """The keys as int64, in the order of their unsigned values, and their rows."""
        keys = sorted(self.rows)
        return np.array(keys, np.uint64).view(np.int64), np.array([self.rows[k] for k in keys], f32)

    def shrink(self):
        for key, row in list(self.rows.items()):
            row[[SHOW, CLICK]] *= self.c.show_click_decay_rate
            if (
                self.score(row[SHOW], row[CLICK]) < self.c.delete_threshold
                or row[UNSEEN_DAYS] > self.c.delete_after_unseen_days
            ):
                del self.rows[key]
            row[UNSEEN_DAYS] += 1

    def admit(self, slots):
        missing = {key for slot in slots for key in slot.unsigned_keys()} - self.rows.keys() - {0}
        if missing and self.missing_key == "error":
            raise NotFound
        if self.missing_key == "insert":
            self.rows.update((key, self.new_row()) for key in missing)

    def pull(self, slots):
        self.admit(slots)
        outputs = [np.zeros((len(slot.ids), slot.size), f32) for slot in slots]
        for slot, output in zip(slots, outputs, strict=True):
            for key, out in zip(slot.unsigned_keys(), output, strict=True):
                if (row := self.rows.get(key)) is not None:
                    out[:3] = row[[SHOW, CLICK, EMBED_W]]
                    out[3:] = row[EMBEDX : EMBEDX + slot.size - 3] if row[HAS_EMBEDX] else 0
        return outputs

    def push(self, slots, gradients):
        self.admit(slots)
        for key, (position, head, tail) in merge(slots, gradients).items():
            if key in self.rows:
                with np.errstate(all="ignore"):
                    self.train(self.rows[key], position, head, tail.astype(f32))

    def train(self, row, position, head, tail):
        show, click = head[:2]
        row[[SHOW, CLICK, DELTA_SCORE]] += [show, click, self.score(show, click)]
        row[[SLOT, UNSEEN_DAYS]] = position, 0
        embedx, state = row[EMBEDX : EMBEDX + self.dim], row[self.embedx_state]
        self.update(row[EMBED_W:EMBEDX], row[self.embed_state], head[2:], show, position, "")
        if row[HAS_EMBEDX] and len(tail):
            self.update(embedx[: len(tail)], state, tail, show, position, "mf_")
        elif not row[HAS_EMBEDX] and self.score(*row[:2]) >= self.c.mf_create_thresholds:
            assert self.c.mf_initial_range == 0, "a drawn embedx cannot be predicted"
            row[HAS_EMBEDX], embedx[:], state[:] = 1, 0, self.new_state(self.dim)

    def update(self, w, state, g, show, position, own):
        """S9, in place. `own` is the prefix of these weights' own settings."""
        c, kind = vars(self.c), self.optimizer
        by_slot = kind in ("adagrad", "adagrad_v2")
        prefix = own if kind in ("sgd", "std_adagrad") else "mf_"
        if by_slot:
            rate = c[
                "mf_learning_rate" if position == c["nodeid_slot"] else "feature_learning_rate"
            ]
        else:
            rate = c["learning_rate" if "adam" in kind else own + "learning_rate"]
        u = (g if by_slot and self.multi_node else g / show).astype(f64)
        g0 = c[prefix + "initial_g2sum"]
        if kind == "sgd":
            step = rate * g
        elif kind == "adagrad":
            step = u * (rate * np.sqrt(g0 / (g0 + state)))
            state += np.mean(u * u, keepdims=True)
        elif kind == "std_adagrad":
            step = u * (rate * np.sqrt(g0 / (g0 + state[: len(u)])))
            state[: len(u)] += u * u
        elif kind == "adagrad_v2":
            state += np.mean(u * u, keepdims=True)
            step = u * (rate / (np.sqrt(state) + f32(1e-8)))
        else:
            step = self.adam_step(state, u, rate)
        w[:] = np.clip(w + step, c[prefix + "min_bound"], c[prefix + "max_bound"])

    def adam_step(self, state, u, rate):
        beta1, beta2 = self.c.beta1_decay_rate, self.c.beta2_decay_rate
        old_m, old_v = (half[: len(u)] for half in np.split(state[:-2], 2))
        m = beta1 * old_m + (1 - float(beta1)) * u
        v = beta2 * old_v + (1 - float(beta2)) * u * u
        p1, p2 = state[-2:].astype(f64)
        old_m[:], old_v[:] = (m, v) if self.optimizer == "adam" else (m.mean(), v.mean())
        state[-2:] *= np.array([beta1, beta2])
        return rate * np.sqrt(1 - p2) / (1 - p1) * (m / (np.sqrt(v) + float(f32(1e-8))))


def merge(slots, gradients):
    """S5 and S6: key -> its slot, its first three columns in float32, and the rest in float64."""
    updates = {}
    for position, (slot, gradient) in enumerate(zip(slots, gradients, strict=True)):
        scaled = gradient.copy()
        scaled[:, 2:] = -len(sequences(len(slot.ids), slot.lod)) * gradient[:, 2:].astype(f64)
        for key, g in zip(slot.unsigned_keys(), scaled, strict=True):
            first = position, np.zeros(3, f32), np.zeros(slot.size - 3)
            _, head, tail = updates.setdefault(key, first)
            shared = min(len(tail), slot.size - 3)
            head += g[:3]
            tail[:shared] += g[3 : 3 + shared]
    return updates


def cvm(x, use_cvm, offset=2):
    if not use_cvm:
        return x[:, offset:]
    out = x.copy()
    out[:, 0] = np.log(x[:, 0] + 1)
    out[:, 1] = np.log(x[:, 1] + 1) - out[:, 0]
    return out


def cvm_grad(spans, statistics, out_grad, use_cvm):
    """For an out_grad with a row per row of x."""
    own = np.repeat(statistics, [end - start for start, end in spans], axis=0)
    return np.hstack([own, out_grad[:, statistics.shape[1] :] if use_cvm else out_grad])


def seqpool_cvm(x, spans, pad_value, use_cvm, offset):
    sums = [pad_value + x[start:end].sum(axis=0, dtype=f64) for start, end in spans]
    return cvm(np.array(sums, x.dtype), use_cvm, offset)


def seqpool_cvm_grad(spans, statistics, out_grad, use_cvm):
    spread = np.repeat(out_grad, [end - start for start, end in spans], axis=0)
    return cvm_grad(spans, statistics, spread, use_cvm)
