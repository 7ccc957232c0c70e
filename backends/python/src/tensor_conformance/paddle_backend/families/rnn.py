"""Recurrent networks. Paddle keeps `reserve` to itself, so a gradient runs the network again."""

import paddle

from ..device import Device, Value


def _rnn(device: Device, *arguments: object) -> list[Value]:
    del device
    out, dropout_state, states = paddle._C_ops.rnn(*arguments)[:3]
    return [out, dropout_state, *states, None]


def _rnn_grad(
    device: Device, x: Value, states: list[Value], weights: list[Value], *rest: Value
) -> list[Value]:
    del device
    if not paddle.in_dynamic_mode():  # only the types are asked for
        x_grad, state_grads, weight_grads = paddle._C_ops.rnn_grad(x, states, weights, *rest)
        return [x_grad, *state_grads, *weight_grads]
    lengths, _, dropout_state, _, out_grad, state_grad, *attrs = rest
    leaves = [value.detach() for value in (x, *states, *weights)]
    for leaf in leaves:
        leaf.stop_gradient = False
    first_weight = 1 + len(states)
    out, _, ends = paddle._C_ops.rnn(
        leaves[0], leaves[1:first_weight], leaves[first_weight:], lengths, dropout_state, *attrs
    )
    return list(paddle.grad([out, *ends], leaves, [out_grad, *state_grad]))


IRREGULAR = {"rnn": _rnn, "rnn_grad": _rnn_grad}
