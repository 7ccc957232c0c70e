"""Lists the kernels that Paddle has registered for a device and that a run did not judge."""

import argparse
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .device import registered_kernels

# The kernel that an op runs, where it has another name.
_KERNEL_OF = {
    "arange": "arange_tensor",
    "rms_norm": "fused_rms_norm_quant",
    "rms_norm_grad": "fused_rms_norm_quant_grad",
    "set_value_grad": "set_value_with_scalar_grad",
    "set_value_with_tensor_grad": "set_value_grad",
}


def _judged_uses(case: Mapping[str, Any]) -> list[str]:
    """A refused call runs no kernel, and a case stops at its first wrong step."""
    if case["status"] in ("pass", "xpass"):
        return list(case["uses"]) if case.get("elements") else []
    stopped_early = case.get("failure", {}).get("diagnosis") == "wrong-inference"
    return [] if case["status"] == "unsupported" or stopped_early else case.get("blamed", [])


def judged_kernels(report: Mapping[str, Any]) -> dict[str, set[str]]:
    """The dtypes in which each kernel passed or failed."""
    judged = defaultdict(set)
    for case in report["cases"]:
        for use in _judged_uses(case):
            op, _, dtype = use.rpartition(":")
            judged[_KERNEL_OF.get(op, op)].add(dtype)
    return dict(judged)


def listing(device: str, registered: Mapping[str, set[str]], judged: Mapping[str, set[str]]) -> str:
    wholly, partly = [], []
    for name, dtypes in sorted(registered.items()):
        left = dtypes - judged.get(name, set())
        if left == dtypes:
            wholly.append(f"untested  {name}  {' '.join(sorted(left))}")
        elif left:
            partly.append(f"partly    {name}  {' '.join(sorted(left))}")
    summary = (
        f"Of {len(registered)} kernels for {device}, this run judged"
        f" {len(registered) - len(wholly) - len(partly)} in every dtype,"
        f" {len(partly)} in some, and {len(wholly)} in none."
    )
    return "\n".join([*wholly, *partly, summary])


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.untested", description=__doc__)
    parser.add_argument("report", type=Path, help="the report.json of a run of --backend paddle")
    path = parser.parse_args().report
    try:
        report = json.loads(path.read_bytes())
        if report["format"] != 1 or report["backend"]["name"] != "paddle":
            parser.error(f"{path}: this is not a report of format 1 on --backend paddle")
        device = report["backend"]["device"]
        judged = judged_kernels(report)
    except (OSError, ValueError) as problem:
        parser.error(f"{path}: {problem}")
    except (KeyError, TypeError) as problem:
        parser.error(f"{path}: this is not the report.json of a run ({problem!r})")
    registered = registered_kernels(device)
    if not registered:
        parser.error(f"this Paddle has no kernel for {device}; is its plug-in installed here?")
    print(listing(device, registered, judged))


if __name__ == "__main__":
    main()
