"""Copy a drawing function together with the notebook's variables that it reads.

All the cells of a notebook share their variables, so a later ``grid = ...`` would
change what an earlier figure draws. Putting the old values back for each redraw is no
cure, because a slider's thread can run while a cell does.
"""

import builtins
import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd

CachedFunction: Any = type(lru_cache(abs))


def snapshot(value: Any) -> Any:
    """Copy `value`, so that nothing that the notebook does later can change it.

    It follows the notebook's own functions, and copies arrays, tables, containers,
    kernels and estimators. Anything else, such as a file or a widget, is shared.
    """
    return _Copier().copy(value)


class _Variables(dict[str, Any]):
    """A copied function's globals. A name that was not copied is the notebook's."""

    def __init__(self, notebook: dict[str, Any]) -> None:
        super().__init__(__name__="__main__", __builtins__=notebook["__builtins__"])
        self.notebook = notebook

    def __missing__(self, name: str) -> Any:
        return self.notebook[name]


class _Copier:
    """As in ``copy.deepcopy``, an object that is met twice is copied once."""

    def __init__(self) -> None:
        self.copies: dict[int, Any] = {}
        self.variables: dict[int, _Variables] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in self.copies:
            return self.copies[id(value)]
        match value:
            case np.ndarray() | pd.DataFrame() | pd.Series() | set():
                return self._remember(value, value.copy())
            case FunctionType(__globals__={"__name__": "__main__"}):
                return self._copy_function(value)
            case MethodType():
                return MethodType(self.copy(value.__func__), self.copy(value.__self__))
            case partial():
                func, args = self.copy(value.func), self.copy(value.args)
                return partial(func, *args, **self.copy(value.keywords))
            case CachedFunction() if value.__module__ == "__main__":
                cache = lru_cache(**value.cache_parameters())
                return self._remember(value, cache(self.copy(value.__wrapped__)))
            case tuple() if type(value) is tuple:
                return tuple(map(self.copy, value))
            case list() if type(value) is list:
                items = self._remember(value, [])
                items += map(self.copy, value)
                return items
            case dict() if type(value) is dict:
                table = self._remember(value, {})
                for key, item in value.items():
                    table[self.copy(key)] = self.copy(item)
                return table
            case _ if hasattr(type(value), "get_params"):  # a kernel or an estimator
                model = self._remember(value, copy.copy(value))
                vars(model).update(self.copy(vars(value)))
                return model
        return value

    def _remember(self, original: Any, copied: Any) -> Any:
        self.copies[id(original)] = copied
        return copied

    def _copy_function(self, f: FunctionType) -> FunctionType:
        notebook = f.__globals__
        variables = self.variables.setdefault(id(notebook), _Variables(notebook))
        closure = f.__closure__ or ()
        cells = tuple(CellType() for _ in closure)
        g = self._remember(f, FunctionType(f.__code__, variables, None, None, cells))
        g.__defaults__ = self.copy(f.__defaults__)
        g.__kwdefaults__ = self.copy(f.__kwdefaults__)
        vars(g).update(vars(f))
        for old, new in zip(closure, cells, strict=True):
            with suppress(ValueError):  # not yet assigned
                new.cell_contents = self.copy(old.cell_contents)
        for name in _names_in(f.__code__):
            if name in notebook:
                variables[name] = self.copy(notebook[name])
            elif name in vars(builtins):  # a later `max = 3` would hide it
                variables[name] = vars(builtins)[name]
        return g


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a lambda, a comprehension, an inner def
            yield from _names_in(constant)
