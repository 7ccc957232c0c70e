"""An adapter's tables, gathered from a module per family of ops."""

import importlib
import pkgutil
from typing import Any


def gathered(package: str, table: str) -> dict[str, Any]:
    """The union of the dicts that have this name in the package's modules."""
    union: dict[str, Any] = {}
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        union |= getattr(importlib.import_module(f"{package}.{module.name}"), table, {})
    return union
