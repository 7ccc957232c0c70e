"""Attention. A GPU kernel pads each row of `softmax_lse` to its tile, which is no result."""

import paddle

from ..device import Device, Value


def _flash_attn(device: Device, q: Value, *rest: object) -> list[Value]:
    del device
    out, softmax, sums, seed_offset = paddle._C_ops.flash_attn(q, *rest)
    queries = q.shape[1]
    if 0 <= queries < sums.shape[-1]:
        sums = sums[:, :, :queries]
    return [out, softmax, sums, seed_offset]


IRREGULAR = {"flash_attn": _flash_attn}
