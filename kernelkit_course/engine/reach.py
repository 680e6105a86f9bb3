"""Which library names an answer uses, found by reading the notebook.

The search starts at the answer and follows the names that it reads: helpers, aliases
and the values they were computed from. Code that the answer does not reach, such as a
comparison with the library's result, is left out.
"""

import ast
from collections.abc import Callable, Iterator, Sequence

from kernelkit_course.engine import names

_IMPORTERS = ("__import__", "importlib.import_module")
_BLOCKS = (ast.For, ast.While, ast.If, ast.With, ast.Try)
_OPAQUE = ("eval", "exec", "globals", "sys.modules", *_IMPORTERS)


class Reach:
    """`uses` and `may_use` hold dotted names; `opaque`, what could hide others.

    Examples
    --------
    >>> cells = ["import numpy as np", "count = np.histogram",
    ...          "def f(x): return count(x)[0]", "np.sort(f([1]))"]
    >>> sorted(Reach(cells, "f").uses)
    ['numpy', 'numpy.histogram']
    """

    def __init__(self, cells: Sequence[str], answer: str):
        self.statements = [s for cell in cells for s in names.statements(cell)]
        self.uses: set[str] = set()
        self.may_use: set[str] = set()
        self.opaque: set[str] = set()
        self._binders: dict[str, list[int]] = {}
        modules = {n for cell in cells for n in names.defined(cell, names.IMPORTS)}
        for index, statement in enumerate(self.statements):
            for name in names.scope(statement)[0] | names.modified(statement, modules):
                self._binders.setdefault(name, []).append(index)
        self._stars = [
            s.module
            for s in self.statements
            if isinstance(s, ast.ImportFrom) and s.module and s.names[0].name == "*"
        ]
        self._starred: set[str] = set()
        self._unreadable = " ".join(c for c in cells if not names.statements(c))
        end = len(self.statements)
        self.uses |= self._meanings(answer, end)
        waiting = self._bindings(answer, end)
        if not waiting and not self._stars:
            self.opaque.add("code that could not be read")
        # A loop may compute the answer and, beside it, the library's for comparison.
        mixed = self._follow(waiting, self.uses, through_blocks=False)
        self._follow(mixed, self.may_use, through_blocks=True)
        # After several `import *`, nothing tells which module a name came from.
        if len(set(self._stars)) > 1:
            guesses = {u for u in self.uses if u.startswith(tuple(self._starred))}
            self.uses, self.may_use = self.uses - guesses, self.may_use | guesses

    def _follow(
        self, waiting: list[int], uses: set[str], through_blocks: bool
    ) -> list[int]:
        """Visit statements and those that they depend on; give the ones passed over."""
        seen, passed_over = set(), []
        while waiting:
            if (index := waiting.pop()) not in seen:
                seen.add(index)
                if through_blocks or not isinstance(self.statements[index], _BLOCKS):
                    waiting += self._visit(index, uses)
                else:
                    passed_over.append(index)
        return passed_over

    def _bindings(self, name: str, before: int) -> list[int]:
        """The statements that may have given `name` the value it has at some point."""
        found = []
        for index in reversed(self._binders.get(name, [])):
            if index < before:
                found.append(index)
                statement = self.statements[index]
                certain = (ast.Assign, *names.DEFINITIONS, *names.IMPORTS)
                if isinstance(statement, certain) and name in names.scope(statement)[0]:
                    break
        return found

    def _visit(self, index: int, uses: set[str]) -> list[int]:
        statement = self.statements[index]
        if isinstance(statement, names.IMPORTS):
            return []
        _, reads = names.scope(statement)
        nodes = list(ast.walk(statement))
        # A function looks its globals up when it is called, not when it is defined.
        is_late = isinstance(statement, names.DEFINITIONS) or isinstance(
            getattr(statement, "value", None), ast.Lambda
        )
        when = len(self.statements) if is_late else index
        local: dict[str, set[str]] = {}
        for node in nodes:
            for name, meaning in _imported(node):
                local.setdefault(name, set()).add(meaning)

        def lookup(name: str) -> set[str]:
            return local.get(name) or (
                self._meanings(name, when) if name in reads else set()
            )

        for node in nodes:
            match node:
                case ast.Assign([ast.Name(alias)], value) if _dotted(value, lookup):
                    local[alias] = local.get(alias, set()) | _dotted(value, lookup)
        resolved = set()
        for node in nodes:  # parents come first
            meanings = _dotted(node, lookup)
            if meanings and isinstance(node, ast.Call | ast.Subscript):
                resolved.add(node.func if isinstance(node, ast.Call) else node.value)
            if node not in resolved:
                self.opaque |= meanings.intersection(_OPAQUE)
            if not meanings and _is_getattr(node) and _dotted(node.args[0], lookup):  # type: ignore[attr-defined]
                self.opaque.add("getattr")
            uses |= meanings - names.BUILTINS
        for name in reads:
            if name not in self._binders and f"def {name}(" in self._unreadable:
                self.opaque.add("code that could not be read")
        return [i for name in reads for i in self._bindings(name, when)]

    def _meanings(self, name: str, before: int, depth: int = 0) -> set[str]:
        """The library objects that a global name may stand for."""
        bindings = self._bindings(name, before)
        if not bindings:
            if name in names.BUILTINS:
                return {name}
            starred = {f"{module}.{name}" for module in self._stars}
            self._starred |= starred
            return starred
        meanings = set()
        for index in bindings:
            statement = self.statements[index]
            if name not in names.scope(statement)[0]:
                continue  # changed in place
            if isinstance(statement, ast.Assign) and depth < 20:
                meanings |= _dotted(
                    statement.value,
                    lambda n, i=index: self._meanings(n, i, depth + 1),  # type: ignore[misc]
                )
            elif not isinstance(statement, names.DEFINITIONS):
                pairs = (
                    pair for node in ast.walk(statement) for pair in _imported(node)
                )
                meanings |= {meaning for alias, meaning in pairs if alias == name}
        return meanings


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield alias.asname or alias.name, f"{node.module}.{alias.name}"


def _is_getattr(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="getattr"), args=[_, _, *_]):
            return True
    return False


def _dotted(node: ast.AST, lookup: Callable[[str], set[str]]) -> set[str]:
    """The full names that an expression such as ``np.linalg.solve`` may stand for."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return lookup(name)
        case (
            ast.Attribute(value=owner, attr=name)
            | ast.Call(
                func=ast.Name(id="getattr"), args=[owner, ast.Constant(str(name)), *_]
            )
        ):
            return {f"{meaning}.{name}" for meaning in _dotted(owner, lookup)}
        case (
            ast.Call(func=importer, args=[ast.Constant(str(name)), *_])
            | ast.Subscript(value=importer, slice=ast.Constant(str(name)))
        ) if _dotted(importer, lookup) & {*_IMPORTERS, "sys.modules"}:
            return {name}
    return set()
