"""PyTorch as a backend: `conformance-runner --backend torch [--option device=cuda:0]`."""

from .adapter import TorchBackend

__all__ = ["TorchBackend"]
