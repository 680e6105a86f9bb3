"""Plain data: all that passes between a test and an answer.

Unlike a pickle, these bytes cannot name code to run, nor make an object that claims
to equal everything. They are a JSON tree followed by the contents of its arrays.
"""

import json
import math
import numbers
import re
from collections import Counter, deque
from collections.abc import Mapping, MappingView
from decimal import Decimal
from typing import Any

import numpy as np

from kernelkit_course.engine.wire import MAX_DATA

_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_DTYPE = re.compile(r"[<>|][biufcSUMm][1-9]\d*(\[\w+\])?")


class NotPlain(Exception):
    """A value that cannot cross the boundary; the message describes it."""


def dumps(value: Any) -> bytes:
    """Encode arrays, numbers, strings, and collections of them.

    Examples
    --------
    >>> loads(dumps({"h": np.float32(0.5), (1, 2): [np.eye(1), None]}))
    {'h': np.float32(0.5), (1, 2): [array([[1.]]), None]}
    """
    raw = bytearray()
    try:
        tree = json.dumps(_encode(value, raw)).encode()
    except RecursionError:
        raise NotPlain("a collection that is nested too deeply") from None
    _check_size(8 + len(tree) + len(raw))
    return b"".join([len(tree).to_bytes(8), tree, raw])


def loads(data: bytes) -> Any:
    """Decode bytes that may come from anyone."""
    end = 8 + int.from_bytes(data[:8])
    try:
        return _decode(json.loads(data[8:end]), memoryview(data)[end:])
    except Exception as error:
        raise NotPlain("damaged data") from error


def copy_into(original: Any, changed: Any) -> Any:
    """Repeat on `original` the changes that an answer made in place to its copy."""
    if type(original) is not type(changed):
        return changed
    if isinstance(original, np.ndarray) and original.shape == changed.shape:
        if original.flags.writeable:
            original[...] = changed
    elif isinstance(original, list | tuple):
        items = [*map(copy_into, original, changed), *changed[len(original) :]]
        if isinstance(original, tuple):
            return tuple(items)
        original[:] = items
    elif isinstance(original, dict):
        pairs = {key: copy_into(original.get(key), v) for key, v in changed.items()}
        original.clear()
        original.update(pairs)
    elif isinstance(original, set):
        original.clear()
        original.update(changed)
    else:
        return changed
    return original


def _check_size(size: int) -> None:
    if size > MAX_DATA:
        raise NotPlain(f"more than {MAX_DATA >> 20} MB of data")


def _encode(value: Any, raw: bytearray) -> Any:
    if isinstance(value, np.generic):
        return ["scalar", _encode_array(np.asarray(value), raw)]
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, int):
        return value if value.bit_length() < 64 else ["int", hex(value)]
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, complex):
        return ["complex", value.real, value.imag]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, Mapping):
        pairs = [[_encode(k, raw), _encode(v, raw)] for k, v in value.items()]
        return ["counter" if isinstance(value, Counter) else "dict", pairs]
    if isinstance(value, range | deque | MappingView):
        value = list(value)  # type: ignore[arg-type]
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return [tag, [_encode(item, raw) for item in value]]
    if hasattr(type(value), "__array__"):  # pandas objects too
        return _encode_array(np.asarray(value), raw)
    raise NotPlain(f"an object of type {type(value).__name__}")


def _encode_array(array: np.ndarray, raw: bytearray) -> list:
    if array.dtype.kind in "OT":
        return ["objects", array.shape, [_encode(item, raw) for item in array.flat]]
    if not _DTYPE.fullmatch(array.dtype.str):
        raise NotPlain(f"an array of {array.dtype}")
    start = len(raw)
    _check_size(start + array.nbytes)
    raw += array.tobytes()
    return ["array", array.dtype.str, array.shape, start]


def _decode(node: Any, raw: memoryview) -> Any:
    match node:
        case None | bool() | int() | float() | str():
            return node
        case ["array", dtype, shape, start] if _DTYPE.fullmatch(dtype):
            count = math.prod(map(int, shape))
            return np.frombuffer(raw, dtype, count, start).reshape(shape).copy()
        case ["scalar", array]:
            return _decode(array, raw)[()]
        case ["objects", shape, items]:
            return np.fromiter((_decode(i, raw) for i in items), object).reshape(shape)
        case ["dict" | "counter" as tag, pairs]:
            mapping = {_decode(k, raw): _decode(v, raw) for k, v in pairs}
            return Counter(mapping) if tag == "counter" else mapping
        case ["int", digits]:
            return int(digits, 16)
        case ["complex", real, imaginary]:
            return complex(real, imaginary)
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case [tag, items]:
            return _COLLECTIONS[tag](_decode(item, raw) for item in items)
    raise ValueError
