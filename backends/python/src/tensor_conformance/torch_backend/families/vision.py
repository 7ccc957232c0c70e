"""Sampling images between their pixels."""

from torch.nn.functional import grid_sample

from ..kernel import Kernel, by_autograd

KERNELS: dict[str, Kernel] = {"grid_sample": lambda x, grid, **attrs: grid_sample(x, grid, **attrs)}
KERNELS["grid_sample_grad"] = by_autograd(KERNELS["grid_sample"])

ABSENT = {
    "roi_align": "roi_align is in torchvision, not in PyTorch",
    "roi_align_grad": "roi_align is in torchvision, not in PyTorch",
    "prior_box": "PyTorch has no prior_box",
}
