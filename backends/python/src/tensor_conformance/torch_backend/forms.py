"""Each timed op in PyTorch's best usual form.

That has `out=` where PyTorch writes into it directly, and not where it would compute and then copy.
A builder gets `outs`, which makes the buffers, and the call's arguments. It is not timed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..backend import Unsupported

_aten = torch.ops.aten
_LATE_STEP = 1e9  # at which Adam's corrections are 1

Outs = Callable[[], list[Tensor]]


@dataclass(frozen=True)
class Form:
    name: str
    run: Callable[[], Any]
    outputs: Sequence[Tensor] | None = None  # if they are not what `run` returns


Builder = Callable[..., Form]


def _in_turn(*calls: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        for call in calls:
            call()

    return run


def _with_out(name: str, *names: str) -> Builder:
    """torch.NAME of the arguments with these names, into one buffer."""
    function: Any = torch
    for part in name.split("."):
        function = getattr(function, part)
    return lambda outs, **a: Form(
        f"torch.{name}(out=)", partial(function, *(a[n] for n in names), out=outs()[0])
    )


def _copy(outs: Outs, x: Tensor, perm: list[int] | None = None, **_: object) -> Form:
    source = x.permute(perm) if perm else x
    return Form(f"out.copy_({'x.permute()' if perm else 'x'})", partial(outs()[0].copy_, source))


def _split(outs: Outs, x: Tensor, axis: int, **_: object) -> Form:
    pieces = outs()
    sizes = [piece.size(axis) for piece in pieces]
    run = partial(torch.split_with_sizes_copy, x, sizes, axis, out=pieces)
    return Form("torch.split_with_sizes_copy(out=)", run, pieces)


def _unstack(outs: Outs, x: Tensor, axis: int, **_: object) -> Form:
    pieces = outs()
    return Form("torch.unbind_copy(out=)", partial(torch.unbind_copy, x, axis, out=pieces), pieces)


def _relu(outs: Outs, x: Tensor) -> Form:
    return Form("torch.clamp_min(out=)", partial(torch.clamp_min, x, 0, out=outs()[0]))


def _gelu(outs: Outs, x: Tensor, approximate: bool, out_grad: Tensor | None = None) -> Form:
    how = "tanh" if approximate else "none"
    if out_grad is None:
        return Form("aten.gelu(out=)", partial(_aten.gelu.out, x, approximate=how, out=outs()[0]))
    backward = _aten.gelu_backward.grad_input
    run = partial(backward, out_grad, x, approximate=how, grad_input=outs()[0])
    return Form("aten.gelu_backward(grad_input=)", run)


def _relu_grad(outs: Outs, out: Tensor, out_grad: Tensor) -> Form:
    run = partial(_aten.threshold_backward.grad_input, out_grad, out, 0, grad_input=outs()[0])
    return Form("aten.threshold_backward(grad_input=)", run)


def _softmax_grad(outs: Outs, out: Tensor, out_grad: Tensor, axis: int) -> Form:
    backward = _aten._softmax_backward_data.out
    run = partial(backward, out_grad, out, axis, out.dtype, grad_input=outs()[0])
    return Form("aten._softmax_backward_data(grad_input=)", run)


def _multiply_grad(outs: Outs, x: Tensor, y: Tensor, out_grad: Tensor) -> Form:
    if x.shape != y.shape:
        raise Unsupported("no form is timed for the gradient of a broadcast")
    gradients = outs()
    pairs = zip((y, x), gradients, strict=True)
    run = _in_turn(*(partial(torch.mul, out_grad, other, out=to) for other, to in pairs))
    return Form("torch.mul(out=) twice", run, gradients)


def _matmul(outs: Outs, x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Form:
    x, y = x.mT if transpose_x else x, y.mT if transpose_y else y
    return Form("torch.matmul(out=)", partial(torch.matmul, x, y, out=outs()[0]))


def _matmul_grad(outs: Outs, x: Tensor, y: Tensor, out_grad: Tensor, **transposed: bool) -> Form:
    if any(transposed.values()) or x.shape[:-2] != y.shape[:-2]:
        raise Unsupported("no form is timed for the gradient of a transposed or broadcast product")
    gradients = outs()
    of_x = partial(torch.matmul, out_grad, y.mT, out=gradients[0])
    of_y = partial(torch.matmul, x.mT, out_grad, out=gradients[1])
    return Form("torch.matmul(out=) twice", _in_turn(of_x, of_y), gradients)


def _conv2d(outs: Outs, input: Tensor, filter: Tensor, **a: Any) -> Form:  # noqa: ANN401
    del outs
    if (a["data_format"], a["padding_algorithm"], len(a["paddings"])) != ("NCHW", "EXPLICIT", 2):
        raise Unsupported("no form is timed but for NCHW, with both ends padded alike")
    geometry = (None, a["strides"], a["paddings"], a["dilations"])
    if "out_grad" not in a:
        return Form("torch.conv2d", partial(torch.conv2d, input, filter, *geometry, a["groups"]))
    rest = (False, [0, 0], a["groups"], [True, True, False])
    run = partial(_aten.convolution_backward, a["out_grad"], input, filter, *geometry, *rest)
    return Form("aten.convolution_backward", run)


def _layer_norm(outs: Outs, x: Tensor, **a: Any) -> Form:  # noqa: ANN401
    del outs
    shape = x.shape[a["begin_norm_axis"] :]
    affine = [None if a[name] is None else a[name].view(shape) for name in ("scale", "bias")]
    if "out_grad" not in a:
        return Form("torch.layer_norm", partial(torch.layer_norm, x, shape, *affine, a["epsilon"]))
    saved = (a["mean"], torch.rsqrt(a["variance"] + a["epsilon"]))  # as its forward call saves
    wanted = [True, *(given is not None for given in affine)]
    run = partial(
        _aten.native_layer_norm_backward, a["out_grad"], x, shape, *saved, *affine, wanted
    )
    return Form("aten.native_layer_norm_backward", run)


def _rms_norm(outs: Outs, x: Tensor, norm_weight: Tensor, **a: Any) -> Form:  # noqa: ANN401
    del outs
    if any(a[name] is not None for name in ("bias", "residual", "norm_bias")):
        raise Unsupported("torch.rms_norm has no bias and no residual")
    shape = x.shape[a["begin_norm_axis"] :]
    run = partial(torch.rms_norm, x, shape, norm_weight.view(shape), a["epsilon"])
    return Form("torch.rms_norm", run)


def _group_norm(outs: Outs, x: Tensor, **a: Any) -> Form:  # noqa: ANN401
    del outs
    if a["data_format"] != "NCHW":
        raise Unsupported("no form is timed but for NCHW")
    run = partial(torch.group_norm, x, a["groups"], a["scale"], a["bias"], a["epsilon"])
    return Form("torch.group_norm", run)


def _sgd(outs: Outs, param: Tensor, grad: Tensor, **a: Any) -> Form:  # noqa: ANN401
    del outs
    rate = a["learning_rate"].item()
    if a["multi_precision"] or a.get("regularization_method") or a.get("rescale_grad", 1) != 1:
        raise Unsupported("no form is timed with master weights, decay or rescaling")
    if "velocity" not in a:
        return Form("param.add_(alpha=)", partial(param.add_, grad, alpha=-rate), [param])
    settings = {"weight_decay": 0.0, "dampening": 0.0, "maximize": False, "is_first_step": False}
    settings |= {"momentum": a["mu"], "lr": rate, "nesterov": a["use_nesterov"]}
    run = partial(torch._fused_sgd_, [param], [grad], [a["velocity"]], **settings)
    return Form("torch._fused_sgd_", run, [param, a["velocity"]])


def _adamw(outs: Outs, param: Tensor, grad: Tensor, **a: Any) -> Form:  # noqa: ANN401
    """What torch.optim.AdamW(fused=True) calls. It counts steps, and keeps no powers of beta."""
    del outs
    if a["amsgrad"] or a["skip_update"] is not None:
        raise Unsupported("no form is timed with amsgrad or skip_update")
    power = a["beta1_pow"].item()
    step = torch.tensor(math.log(power, a["beta1"]) if power else _LATE_STEP)
    master = a["master_param"] if a["multi_precision"] else param
    wide = grad.to(master.dtype)
    moments = [a["moment1"], a["moment2"]]
    settings = {"beta1": a["beta1"], "beta2": a["beta2"], "eps": a["epsilon"], "amsgrad": False}
    settings["lr"] = a["learning_rate"].item() * a.get("lr_ratio", 1)
    settings["weight_decay"] = a["coeff"] if a.get("with_decay") else 0.0
    lists: Sequence[list[Tensor]] = ([master], [wide], moments[:1], moments[1:], [], [step])
    run = partial(torch._fused_adamw_, *lists, maximize=False, **settings)
    if master is param:
        return Form("torch._fused_adamw_", run, [param, *moments])
    casting = _in_turn(partial(wide.copy_, grad), run, partial(param.copy_, master))
    return Form("torch._fused_adamw_ between two casts", casting, [param, *moments])


FORMS: dict[str, Builder] = {
    "assign": _copy,
    "cast": _copy,
    "transpose": _copy,
    "split": _split,
    "split_with_num": _split,
    "unstack": _unstack,
    "concat": _with_out("cat", "x", "axis"),
    "stack": _with_out("stack", "x", "axis"),
    **{op: _with_out(op, "x") for op in ("hstack", "vstack", "dstack", "column_stack")},
    **{op: _with_out(op, "x", "y") for op in ("add", "subtract", "multiply", "divide")},
    **{op: _with_out(op, "x") for op in ("exp", "log", "sqrt", "tanh", "sigmoid")},
    "silu": _with_out("ops.aten.silu.out", "x"),
    "relu": _relu,
    "relu_grad": _relu_grad,
    "gelu": _gelu,
    "gelu_grad": _gelu,
    "multiply_grad": _multiply_grad,
    "sum": _with_out("sum", "x", "axis", "keepdim"),
    "mean": _with_out("mean", "x", "axis", "keepdim"),
    "max": _with_out("amax", "x", "axis", "keepdim"),
    "softmax": _with_out("softmax", "x", "axis"),
    "softmax_grad": _softmax_grad,
    "layer_norm": _layer_norm,
    "layer_norm_grad": _layer_norm,
    "rms_norm": _rms_norm,
    "group_norm": _group_norm,
    "sgd": _sgd,
    "momentum": _sgd,
    "adam": _adamw,
    "adamw": _adamw,
    "matmul": _matmul,
    "matmul_grad": _matmul_grad,
    "conv2d": _conv2d,
    "conv2d_grad": _conv2d,
    "depthwise_conv2d": _conv2d,
}

# For the links of a graph.
FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    op: getattr(torch, op)
    for op in ("add", "subtract", "multiply", "divide", "exp", "tanh", "sigmoid", "relu")
}
