"""The compiler confirms that the ctypes structs and constants are those of tc/backend.h."""

import ctypes
import os
import re
import subprocess
import unittest
from pathlib import Path

from tensor_conformance import DTYPES, ERROR_CLASSES, abi

INCLUDE = Path(__file__).parents[3] / "spec" / "include"


def snake(name):
    return re.sub(r"(?<!^)([A-Z])", r"_\1", name).lower()


def facts():
    for name, member in vars(abi).items():
        if isinstance(member, int):
            yield f"TC_{'ABI_VERSION' if name == 'VERSION' else name} == {member}"
        elif hasattr(member, "_fields_"):
            struct = f"tc_{snake(name)}"
            yield f"sizeof({struct}) == {ctypes.sizeof(member)}"
            for field, kind in member._fields_:
                yield f"offsetof({struct}, {field}) == {getattr(member, field).offset}"
                yield f"sizeof((({struct} *)0)->{field}) == {ctypes.sizeof(kind)}"
    yield from (f"TC_{dtype.upper()} == {i}" for i, dtype in enumerate(DTYPES))
    yield from (f"TC_{snake(kind).upper()} == {i}" for i, kind in enumerate(ERROR_CLASSES, 1))


class Layout(unittest.TestCase):
    def test_matches_the_header(self):
        lines = [f'_Static_assert({fact}, "{fact}");' for fact in facts()]
        self.assertGreater(len(lines), 150)
        done = subprocess.run(
            [os.environ["CC"], "-fsyntax-only", "-I", INCLUDE, "-x", "c", "-"],
            input="\n".join(["#include <tc/backend.h>", *lines]),
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
