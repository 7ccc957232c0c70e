"""Recurrent networks, through the functions behind torch.nn.RNN, LSTM and GRU."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ...backend import Unsupported
from ..kernel import Kernel, opaque

_FUNCTIONS: dict[str, Any] = {
    "RNN_TANH": torch.rnn_tanh,
    "RNN_RELU": torch.rnn_relu,
    "LSTM": torch.lstm,
    "GRU": torch.gru,
}


def _by_run(weights: list[Tensor]) -> list[Tensor]:
    """PyTorch has the biases of each run right after its matrices."""
    half = len(weights) // 2
    matrices, biases = weights[:half], weights[half:]
    return [w for i in range(0, half, 2) for w in (*matrices[i : i + 2], *biases[i : i + 2])]


def _network(a: dict[str, Any]) -> list[Tensor]:
    """Gives out, and then the states."""
    x, states, lengths = a["x"], a["pre_state"], a["sequence_length"]
    function = _FUNCTIONS.get(a["mode"])
    if function is None or (a["mode"] != "LSTM" and len(states) != 1):
        raise Unsupported("PyTorch has a function per mode, and each takes its own states")
    rest = (_by_run(a["weight_list"]), True, a["num_layers"], a["dropout_prob"], not a["is_test"])

    def start(tensors: list[Tensor]) -> list[Tensor] | Tensor:
        return tensors if a["mode"] == "LSTM" else tensors[0]

    if lengths is None:
        return list(function(x, start(states), *rest, a["is_bidirec"], False))
    if (lengths == 0).any():
        raise Unsupported("PyTorch cannot pack an empty sequence")
    packed = pack_padded_sequence(x, lengths.cpu(), enforce_sorted=False)
    ordered = [state.index_select(1, packed.sorted_indices) for state in states]
    out, *ends = function(packed.data, packed.batch_sizes, start(ordered), *rest, a["is_bidirec"])
    padded, _ = pad_packed_sequence(packed._replace(data=out), total_length=len(x))
    return [padded, *(end.index_select(1, packed.unsorted_indices) for end in ends)]


def _rnn(**a: object) -> list[Tensor]:
    out, *states = _network(a)
    return [out, opaque(), *states, opaque()]


def _rnn_grad(
    x: Tensor,
    pre_state: list[Tensor],
    weight_list: list[Tensor],
    out_grad: Tensor,
    state_grad: list[Tensor],
    **a: object,
) -> list[Tensor]:
    x, *others = (value.detach().requires_grad_() for value in (x, *pre_state, *weight_list))
    states, weights = others[: len(pre_state)], others[len(pre_state) :]
    roots = _network({**a, "x": x, "pre_state": states, "weight_list": weights})
    return list(torch.autograd.grad(roots, [x, *others], [out_grad, *state_grad]))


KERNELS: dict[str, Kernel] = {"rnn": _rnn, "rnn_grad": _rnn_grad}
