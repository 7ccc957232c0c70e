"""Attention. PyTorch has its heads before its queries."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd, opaque


def _log_sum_exp(q: Tensor, k: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
    """PyTorch's public function keeps its own to itself."""
    k = k.repeat_interleave(q.size(1) // k.size(1), 1)
    scores = q.float() @ k.float().mT / math.sqrt(q.size(-1))
    if causal:
        scores += torch.full_like(scores, -math.inf).triu(1)
    return (scores if mask is None else scores + mask).logsumexp(-1).detach()


def _flash_attn(
    q: Tensor, k: Tensor, v: Tensor, attn_mask: Tensor | None, causal: bool, **others: object
) -> Sequence[Tensor]:
    if others["return_softmax"]:
        raise Unsupported("PyTorch's attention returns no softmax")
    q, k, v = (tensor.permute(0, 2, 1, 3) for tensor in (q, k, v))
    out = functional.scaled_dot_product_attention(
        q, k, v, attn_mask, is_causal=causal, enable_gqa=True
    )
    return [out.transpose(1, 2), opaque(), _log_sum_exp(q, k, attn_mask, causal), opaque()]


KERNELS: dict[str, Kernel] = {
    "flash_attn": _flash_attn,
    "flash_attn_grad": by_autograd(
        _flash_attn, fixed=["attn_mask"], saved=["out", "softmax_lse", "seed_offset"]
    ),
}
