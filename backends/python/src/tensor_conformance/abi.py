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
    c_void_p,
)

VERSION = 1
MAX_RANK = 9
OK, UNSUPPORTED, INVALID, FAILED = range(4)
ATTR_BOOL, ATTR_INT, ATTR_INTS, ATTR_DTYPE, ATTR_FLOAT, ATTR_COMPLEX, ATTR_STRING = range(7)
PROFILE_STANDARD, PROFILE_PRECISE = range(2)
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
    )


class Host(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("output", CFUNCTYPE(POINTER(Tensor), c_void_p, c_int32, POINTER(Type))),
        ("view", c_void_p),
        ("adopt", c_void_p),
        ("allocate", c_void_p),
        ("release", c_void_p),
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
