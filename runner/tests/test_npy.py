"""Tensors and pins from files that real NumPy writes, through conformance-runner."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
DTYPES += ["complex64", "complex128"]

# It notes the bytes of each input, and its relu is wrong for one value.
BACKEND = """
import numpy as np
from tensor_conformance import Backend, Tensor

class Witness(Backend):
    name = "witness"

    def run(self, call):
        x = call.tensor("x")
        if call.op == "relu":
            out = np.where(x.array == 777, -1, np.maximum(x.array, 0))
            return [Tensor.of(np.asarray(out, x.dtype))]
        with open("seen", "a") as seen:
            print(x.dtype, list(x.shape), x.array.tobytes().hex(), file=seen)
        return [Tensor.of(x.array.copy())]
"""


def random_bits(dtype, shape):
    """NaNs of every payload are among them."""
    generator = np.random.default_rng(1)
    if dtype == "bool":
        return np.asarray(generator.integers(0, 2, shape), bool)
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(generator.bytes(count), dtype).reshape(shape)


def case(tensor, op="assign", **rest):
    steps = [{"op": op, "in": {"x": "x"}, "out": ["y"]}]
    return {"name": "sample", "tensors": {"x": tensor}, "steps": steps, **rest}


class InFolder(unittest.TestCase):
    """The cases lie in a folder that is not the current one, and the locale is C."""

    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        self.folder = self.root / "模型 data's"
        self.folder.mkdir()
        (self.root / "witness.py").write_text(BACKEND)
        self.witness = ["--backend", "python:witness:Witness"]
        self.witness += ["--option", f"python={sys.executable}"]

    def save(self, name, array, version=None):
        with (self.folder / name).open("wb") as file:
            npy.write_array(file, array, version)

    def write(self, *cases, **rest):
        document = {"format": 1, "cases": cases, **rest}
        (self.folder / "c.json").write_text(json.dumps(document, indent=1))

    def shell(self, command, status):
        done = subprocess.run(
            command,
            cwd=self.root,
            env={**os.environ, "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def runner(self, *arguments, status=0):
        return self.shell(
            [os.environ["TC_RUNNER"], *arguments, "--cases", self.folder.name], status
        )

    def report(self):
        return json.loads((self.root / "conformance-report/report.json").read_text("utf-8"))


class Elements(InFolder):
    def assert_arrive(self, samples):
        """A sample is a tensor, and the dtype and the array that the backend must get for it."""
        tensors = {str(i): tensor for i, (tensor, _, _) in enumerate(samples)}
        self.write(case("$X", matrix={"X": tensors}))
        self.runner(*self.witness, "--jobs", "1")
        wanted = [f"{dtype} {list(a.shape)} {a.tobytes().hex()}" for _, dtype, a in samples]
        self.assertCountEqual((self.root / "seen").read_text().splitlines(), wanted)

    def test_every_dtype_order_and_version_keeps_its_bits(self):
        samples = []
        for dtype in DTYPES:
            for shape in [(), (0,), (2, 0, 3), (300,), (3, 5), (2, 3, 1, 4), (2,) * 9]:
                array = random_bits(dtype, shape)
                swapped = array.byteswap().view(array.dtype.newbyteorder())
                for stored in (array, swapped, array.copy("F"), swapped.copy("F")):
                    name = f"{len(samples)}.npy"
                    self.save(name, stored, (1 + len(samples) % 3, 0))
                    samples.append(({"file": name}, dtype, array))
        self.assert_arrive(samples)

    def test_bfloat16_as_each_framework_saves_it(self):
        bits = np.arange(65536, dtype="uint16")
        forms = {"paddle": bits, "torch": bits.view("int16"), "void": bits.view("V2")}
        for name, array in {**forms, "swapped": bits.astype(">u2")}.items():
            self.save(name, array)
        void = (self.folder / "void").read_bytes()
        (self.folder / "ml_dtypes").write_bytes(void.replace(b"'|V2'", b"'<V2'", 1))
        names = [*forms, "swapped", "ml_dtypes"]
        self.assert_arrive([({"file": n, "dtype": "bfloat16"}, "bfloat16", bits) for n in names])

    def test_a_block_is_numpys_slice(self):
        array = random_bits("complex64", (4, 5, 6))
        self.save("C", array)
        self.save("F", array.copy("F"))
        spans = [[(0, n), (1, n - 1), (n - 1, n), (n, n)] for n in array.shape]
        samples = []
        for choice in np.ndindex(4, 4, 4):
            box = [spans[axis][i] for axis, i in enumerate(choice)]
            block = array[tuple(slice(*span) for span in box)]
            place = {"start": [span[0] for span in box], "shape": block.shape}
            samples += [({"file": name, **place}, "complex64", block) for name in "CF"]
        self.assert_arrive(samples)

    def test_headers_of_other_writers(self):
        array = random_bits("int32", (2, 3))
        header = b'{"shape":(2L,3L),"fortran_order":False,"descr":"<i4"}\n'
        start = npy.magic(1, 0) + len(header).to_bytes(2, "little")
        (self.folder / "x.npy").write_bytes(start + header + array.tobytes())
        self.assert_arrive([({"file": str(self.folder / "x.npy")}, "int32", array)])


class Refusals(InFolder):
    def assert_refused(self, tensor, complaint):
        self.write(case(tensor))
        output = self.runner("check", status=2)
        self.assertRegex(output, f"{self.folder.name}/c.json:[0-9]+:[0-9]+: ")
        self.assertIn(complaint, output)

    def test_files_that_hold_no_tensor(self):
        self.save("good", np.zeros(3, "float32"))
        good = (self.folder / "good").read_bytes()
        np.savez(self.folder / "many.npz", x=np.zeros(3))
        path = self.folder / "x.npy"
        for contents, complaint in [
            (np.array({"x": 1}), "it holds pickled Python objects"),
            (np.zeros(2, [("a", "f4"), ("b", "i1")]), "it has a structured dtype"),
            (np.zeros(2, [(f"f{i}", "f4") for i in range(900)]), "it has a structured dtype"),
            (np.zeros(2, "uint32"), "the suite has no dtype for NumPy's '<u4'"),
            (np.array(["text"]), "the suite has no dtype for NumPy's '<U4'"),
            (np.zeros(2, "uint16"), "the suite has no uint16; if these are the bits of bfloat16"),
            (np.zeros(2, "V2"), "the suite has no void16"),
            (np.zeros((1,) * 10), "its rank is past the limit of 9"),
            (np.array([1, 255], "uint8").view(bool), "element 1 is the byte 255"),
            ((self.folder / "many.npz").read_bytes(), "it is a zip archive"),
            (pickle.dumps(np.zeros(3)), "it is a pickle"),
            (b"1.0, 2.0\n", "it is no .npy file"),
            (b"version https://git-lfs", "it is a pointer of Git LFS"),
            (b"", "it is empty"),
            (good[:4], "it is truncated within its header"),
            (good[:40], "it is truncated within its header"),
            (good[:-1], "it has 11 bytes of elements where its header says 12: it is truncated"),
            (good + good, "it has 152 bytes of elements where its header says 12: it is too long"),
            (good.replace(b"Y\1", b"Y\4"), "it has format version 4.0"),
            (good.replace(b"(3,)", b"(-3)"), "its header is damaged near `-3)"),
            (good.replace(b"(3,), }" + b" " * 20, b"(%d,), }" % 10**20), "its shape is past the"),
        ]:
            with self.subTest(complaint):
                if isinstance(contents, bytes):
                    path.write_bytes(contents)
                else:
                    self.save("x.npy", contents)
                self.assert_refused({"file": "x.npy"}, f"{self.folder.name}/x.npy: {complaint}")

    def test_cases_that_do_not_fit_their_files(self):
        self.save("x.npy", np.zeros((2, 3), "float16"))
        os.mkfifo(self.folder / "pipe")
        for keys, complaint in [
            ({"file": "y.npy"}, "y.npy: No such file"),
            ({"file": "data\\x.npy"}, "put / between folders"),
            ({"file": "pipe"}, "it is not a regular file"),
            ({"file": 3}, '"file" must be a string'),
            ({"dtype": "bfloat16"}, "it holds float16, not bfloat16"),
            ({"shape": [3, 2]}, "it holds float16[2,3], not float16[3,2]"),
            ({"shapes": [[2, 3], [6]]}, "not float16[6]"),
            ({"fill": "iota"}, 'either "data" or "fill" or "file"'),
            ({"start": [0, 0]}, '"start" needs the "shape"'),
            ({"start": [0], "shape": [1, 1]}, "have rank 2"),
            ({"start": [0, 0], "shape": [1]}, "have rank 2"),
            ({"start": [0, 2], "shape": [1, 2]}, "passes the end of axis 1"),
            ({"start": [-1, 0], "shape": [1, 2]}, "-1 is not from 0"),
            ({"file": None, "start": [0]}, '"start" is a place in a "file"'),
        ]:
            with self.subTest(complaint):
                self.assert_refused({"file": "x.npy", **keys}, complaint)

    def test_a_file_past_the_limit_gives_only_blocks(self):
        array = npy.open_memmap(self.folder / "x.npy", "w+", "int8", (2**13 + 1, 2**13))
        array[-1, -1] = 42
        array.flush()
        self.assert_refused({"file": "x.npy"}, "int8[8193,8192] is past the limit of 2^26 elements")
        self.write(case({"file": "x.npy", "start": [8192, 8190], "shape": [1, 2]}))
        self.assertIn("y[0,1] = 42 ", self.runner("eval"))


class Commands(InFolder):
    def test_pins_explain_and_eval(self):
        x = np.array([[-1.5, 0.1], [3, -4]])
        for dtype in ("float16", "float64"):
            self.save(f"x-{dtype}.npy", x.astype(dtype))
            self.save(f"y-{dtype}.npy", np.maximum(x, 0).astype(dtype).copy("F"))
        rest = {"matrix": {"T": ["float16", "float64"]}, "expect": {"y": {"file": "y-${T}.npy"}}}
        self.write(case({"file": "x-${T}.npy", "dtype": "$T"}, "relu", **rest))
        self.assertIn("agrees with their 2 pins", self.runner("check"))
        self.assertIn("x: float16[2,2] from x-float16.npy", self.runner("explain"))
        self.assertIn("y[1,0] = 3 ", self.runner("eval"))
        self.save("y-float64.npy", np.abs(x))
        self.assertIn("y[0,0] is 1.5, but the reference gives 0", self.runner("check", status=2))

    def test_the_digest_follows_the_contents_and_not_the_folder(self):
        def digest():
            self.runner("--backend", "openmp", "--jobs", "1", "--filter", "*[C=a]")
            return self.report()["suite"]["digest"]

        sets = {"files": {"a": {"file": "a.npy"}, "b": {"file": "b.npy"}}}
        expect = {"y": {"file": "y.npy", "atol": 1}}
        self.write(case("$C", matrix={"C": "@files"}, expect=expect), sets=sets)
        for name in ("a.npy", "b.npy", "y.npy"):
            self.save(name, np.zeros(20000))
        digests = [digest()]
        self.folder = self.folder.rename(self.root / "elsewhere")
        self.assertEqual(digest(), digests[0])
        for name in ("a.npy", "b.npy", "y.npy"):
            self.save(name, np.r_[np.zeros(19999), 0.5])
            digests.append(digest())
        self.assertEqual(len(set(digests)), 4)

    def test_a_failure_repeats_and_shrinks_from_more_than_a_case_file_could_hold(self):
        x = np.zeros((520, 512), "float32")
        x[301, 77] = 777
        self.save("x.npy", x)
        self.write(case({"file": "x.npy"}, "relu"))
        self.assertIn("y[301,77]", self.runner(*self.witness, status=1))
        repeat = self.report()["cases"][0]["failure"]["repeat"]
        self.assertIn("y[301,77]", self.shell(["sh", "-c", repeat], 1))
        self.runner("shrink", *self.witness)
        (shrunk,) = self.root.glob("conformance-report/shrunk/*.json")
        tensors = json.loads(shrunk.read_text())["cases"][0]["tensors"]
        self.assertEqual(tensors, {"x": {"dtype": "float32", "shape": [], "data": [777]}})
