"""tc/backend.h for ctypes, field for field. A test compares the two."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

VERSION = 2
MAX_RANK = 9
OK, UNSUPPORTED, INVALID, FAILED = range(4)
ATTR_BOOL, ATTR_INT, ATTR_INTS, ATTR_DTYPE, ATTR_FLOAT, ATTR_COMPLEX, ATTR_STRING = range(7)
ATTR_FLOATS, ATTR_STRINGS = 7, 8
PROFILE_STANDARD, PROFILE_PRECISE = range(2)
RELAXATIONS = ("flush_to_zero", "tf32", "fast_math", "narrow_64")  # by bit
STRIDED_INPUTS, SIMULATED, COPIES_TENSORS = 1, 2, 4


class Error(Structure):
    _fields_ = (("kind", c_int), ("rule", c_char * 60), ("message", c_char * 960))


class Type(Structure):
    _fields_ = (("dtype", c_int), ("rank", c_int32), ("shape", c_int64 * MAX_RANK))


class Tensor(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("type", Type),
        ("strides", c_int64 * MAX_RANK),
        ("memory", c_void_p),
        ("offset", c_size_t),
        ("lod", POINTER(c_int64)),
        ("lod_count", c_int64),
    )


Tensors = POINTER(POINTER(Tensor))


class Input(Structure):
    _fields_ = (("name", c_char_p), ("count", c_int32), ("tensors", Tensors))


class Attr(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("kind", c_int),
        ("count", c_int32),
        ("ints", POINTER(c_int64)),
        ("real", c_double),
        ("imag", c_double),
        ("text", c_char_p),
        ("tensor", POINTER(Tensor)),
        ("entries", Tensors),
        ("reals", POINTER(c_double)),
        ("imags", POINTER(c_double)),
        ("texts", POINTER(c_char_p)),
    )


class Host(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("output", CFUNCTYPE(POINTER(Tensor), c_void_p, c_int32, POINTER(Type))),
        ("view", c_void_p),
        ("adopt", c_void_p),
        ("allocate", c_void_p),
        ("release", c_void_p),
        ("set_lod", CFUNCTYPE(None, c_void_p, c_int32, POINTER(c_int64), c_int64)),
    )


class Call(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("op", c_char_p),
        ("input_count", c_int32),
        ("inputs", POINTER(Input)),
        ("attr_count", c_int32),
        ("attrs", POINTER(POINTER(Attr))),
        ("output_count", c_int32),
        ("wanted", POINTER(c_bool)),
        ("inplace", c_bool),
        ("host", POINTER(Host)),
        ("table", c_void_p),
    )


class GraphStep(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("call", POINTER(Call)),
        ("output_count", c_int32),
        ("outputs", Tensors),
        ("root_count", c_int32),
        ("roots", Tensors),
        ("seeds", Tensors),
        ("leaves", Tensors),
    )


class Graph(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("feed_count", c_int32),
        ("feeds", Tensors),
        ("feed_types", POINTER(Type)),
        ("needs_gradient", POINTER(c_bool)),
        ("step_count", c_int32),
        ("steps", POINTER(POINTER(GraphStep))),
        ("results", POINTER(Call)),
    )


CallFunction = CFUNCTYPE(c_int, c_void_p, POINTER(Call), POINTER(Error))
InferFunction = CFUNCTYPE(c_int, c_void_p, POINTER(Call), POINTER(Type), POINTER(Error))
GraphFunction = CFUNCTYPE(c_int, c_void_p, POINTER(Graph), POINTER(Error))
CloseFunction = CFUNCTYPE(None, c_void_p)


class Checks(Structure):
    _fields_ = (("size", c_size_t), ("by_sdk", c_bool), ("infer", InferFunction))


class Programs(Structure):
    _fields_ = (("size", c_size_t), ("run", GraphFunction))


# In the `eager` mode a handle is a plain address, and so is the tc_eager, which is not used.
Handles = POINTER(c_void_p)


class Hook(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("call", CFUNCTYPE(c_int, c_void_p, c_void_p, Handles, POINTER(Error))),
        ("drop", CFUNCTYPE(None, c_void_p)),
    )


class Pass(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("root_count", c_int32),
        ("roots", Handles),
        ("seeds", Handles),
        ("input_count", c_int32),
        ("inputs", Handles),
        ("retain_graph", c_bool),
        ("create_graph", c_bool),
        ("allow_unused", c_bool),
    )


class NodeInfo(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char * 96),
        ("identity", c_uint64),
        ("next_count", c_int32),
    )


class Meta(Structure):
    _fields_ = (("type", Type), ("stop_gradient", c_bool))


def _engine_function(*arguments: Any) -> Any:  # noqa: ANN401 (ctypes makes types at run time)
    return CFUNCTYPE(c_int, c_void_p, *arguments, POINTER(Error))


ReleaseFunction = CFUNCTYPE(None, c_void_p, c_void_p)

AUTOGRAD_FUNCTIONS = (
    ("make_leaf", _engine_function(POINTER(Tensor), c_bool, Handles)),
    ("apply", _engine_function(POINTER(Call), c_bool, Handles)),
    ("read", _engine_function(c_void_p, Handles, POINTER(c_bool))),
    ("release", ReleaseFunction),
    ("run_pass", _engine_function(POINTER(Pass), Handles)),
    ("gradient", _engine_function(c_void_p, Handles)),
    ("clear_gradient", _engine_function(c_void_p)),
    ("detach", _engine_function(c_void_p, Handles)),
    ("set_stop_gradient", _engine_function(c_void_p, c_bool)),
    ("add_hook", _engine_function(c_void_p, c_void_p, Handles)),
    ("remove_hook", _engine_function(c_void_p)),
    ("grad_fn", _engine_function(c_void_p, Handles)),
    ("describe", _engine_function(c_void_p, POINTER(NodeInfo))),
    ("next_functions", _engine_function(c_void_p, Handles)),
    ("meta", _engine_function(c_void_p, c_bool, c_int32, POINTER(Meta), POINTER(c_int32))),
    ("release_node", ReleaseFunction),
)


class Autograd(Structure):
    _fields_ = (("size", c_size_t), ("by_sdk", c_bool), ("observable", c_bool), *AUTOGRAD_FUNCTIONS)


class Backend(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("abi_version", c_uint32),
        ("flags", c_uint32),
        ("profile", c_int),
        ("name", c_char_p),
        ("version", c_char_p),
        ("device", c_char_p),
        ("driver", c_char_p),
        ("context", c_void_p),
        ("supports", CallFunction),
        ("run", CallFunction),
        ("close", CloseFunction),
        ("memory", c_void_p),
        ("checks", POINTER(Checks)),
        ("programs", POINTER(Programs)),
        ("autograd", POINTER(Autograd)),
        ("tables", c_void_p),
        ("follow", c_void_p),
        ("relaxations", c_uint32),
    )


class Option(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class Setup(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("abi_version", c_uint32),
        ("option_count", c_int32),
        ("options", POINTER(Option)),
    )


Opener = CFUNCTYPE(c_int, POINTER(Setup), POINTER(POINTER(Backend)), POINTER(Error))
