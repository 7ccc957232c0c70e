"""Optimizers through the functions of torch.optim, and loss scaling through GradScaler's kernel.

PyTorch keeps a param, its gradient and its state in one dtype. So a 16-bit param with float32
state is updated as its mixed-precision recipes do: in float32, and then copied back.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.optim.adagrad import adagrad
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from ...backend import Unsupported
from ...catalogue import catalogue
from ..kernel import Kernel

Arguments = dict[str, Any]


def _descend(param: Tensor, grad: Tensor, a: Arguments) -> None:
    velocity, mu = a.get("velocity"), a.get("mu", 0)
    if velocity is not None and mu == 0:
        raise Unsupported("PyTorch keeps no velocity when the momentum is 0")
    sgd(
        [param],
        [grad * a.get("rescale_grad", 1)],
        [velocity],
        weight_decay=a["regularization_coeff"] if a.get("regularization_method") else 0,
        momentum=mu,
        lr=a["learning_rate"].item(),
        dampening=0,
        nesterov=a.get("use_nesterov", False),
        maximize=False,
    )


def _adagrad(param: Tensor, grad: Tensor, a: Arguments) -> None:
    adagrad(
        [param],
        [grad],
        [a["moment"]],
        [torch.zeros((), device="cpu")],
        lr=a["learning_rate"].item(),
        weight_decay=0,
        lr_decay=0,
        eps=a["epsilon"],
        maximize=False,
    )


def _adam(param: Tensor, grad: Tensor, a: Arguments) -> None:
    """PyTorch corrects for a count of steps, not for given powers. It is told of so many steps
    that it corrects nothing, and gets the corrections in the learning rate and epsilon."""
    rate = a["learning_rate"].item() * a.get("lr_ratio", 1)
    first, second = (1 - a[power].item() for power in ("beta1_pow", "beta2_pow"))
    if first <= 0 or second <= 0 or not (0 <= a["beta1"] < 1 and 0 <= a["beta2"] < 1):
        raise Unsupported("PyTorch needs each beta in [0, 1), and its power below 1")
    correction = math.sqrt(second) / first
    adam(
        [param],
        [grad],
        [a["moment1"]],
        [a["moment2"]],
        [a["moment2_max"]] if a["moment2_max"] is not None else [],
        [torch.tensor(1e18, dtype=torch.float64, device="cpu")],
        decoupled_weight_decay=True,
        amsgrad=a["amsgrad"],
        beta1=float(a["beta1"]),
        beta2=float(a["beta2"]),
        lr=rate * correction,
        weight_decay=a["coeff"] / correction if a.get("with_decay") else 0,
        eps=a["epsilon"] * math.sqrt(second),
        maximize=False,
    )
    if not a["use_global_beta_pow"]:
        a["beta1_pow"].mul_(a["beta1"])
        a["beta2_pow"].mul_(a["beta2"])


_STEPS = {"sgd": _descend, "momentum": _descend, "adagrad": _adagrad, "adam": _adam, "adamw": _adam}


def _update_one(name: str, a: Arguments) -> None:
    if a.get("skip_update") is not None and a["skip_update"].item():
        return
    if a["multi_precision"] and a["master_param"] is None:
        raise Unsupported("PyTorch has no multi_precision, and so no error for a missing master")
    param = a["param"]
    state = next(a[key] for key in ("moment1", "moment", "param") if key in a)
    target = a["master_param"] if a["multi_precision"] else param.to(state.dtype)
    _STEPS[name](target, a["grad"].to(target.dtype, copy=True), a)
    if target is not param:
        param.copy_(target)


def _at(value: object, index: int) -> object:
    """What a merged op's argument is for one param. One entry serves all, and none is None."""
    if not isinstance(value, list):
        return value
    return value[index if len(value) > 1 else 0] if value else None


def _update(name: str, a: Arguments) -> None:
    if name == "check_finite_and_unscale":
        found = torch.zeros(1)
        torch._amp_foreach_non_finite_check_and_unscale_(a["x"], found, _inverse(a["scale"]))
        a["found_infinite"] = found.bool()
    elif name.startswith("merged_"):
        for i in range(len(a["param"])):
            _update_one(name.removeprefix("merged_"), {k: _at(v, i) for k, v in a.items()})
    else:
        _update_one(name, a)


def _inverse(scale: Tensor) -> Tensor:
    if scale.dtype == torch.float64:
        raise Unsupported("PyTorch unscales only by a float32")
    return scale.reciprocal()


def _kernel(name: str, on_copies: bool) -> Kernel:
    def run(**a: Any) -> list[Tensor]:  # noqa: ANN401
        outputs: list[Tensor] = []
        ports = catalogue()[name].outputs
        for key in (port.inplace for port in ports if on_copies and port.inplace):
            if isinstance(a[key], list):
                a[key] = [tensor.detach().clone() for tensor in a[key]]
            elif a[key] is not None:
                a[key] = a[key].detach().clone()
        with torch.no_grad():
            _update(name, a)
        for result in (a[port.inplace or port.name] for port in ports):
            outputs += [result] if isinstance(result, Tensor) else result or []
        return outputs

    return run


_OPS = (*_STEPS, "merged_momentum", "merged_adam", "check_finite_and_unscale")

KERNELS = {name: _kernel(name, on_copies=True) for name in _OPS}
IN_PLACE_KERNELS = {name: _kernel(name, on_copies=False) for name in _OPS}
ABSENT = {"update_loss_scaling": "PyTorch counts no bad steps, and clears no gradients"}
