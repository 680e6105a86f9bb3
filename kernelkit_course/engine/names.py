"""What a cell defines and reads, and whether two are alike, without running it."""

import ast
import builtins
from collections.abc import Iterable

from kernelkit.course.statements import DEFINITIONS, IMPORTS, scope, statements

BUILTINS = frozenset(dir(builtins))


def source_of(body: Iterable[ast.stmt]) -> str:
    try:
        return "\n".join(map(ast.unparse, body))
    except RecursionError:
        return ""


def defined(source: str, kinds: tuple[type, ...] = (ast.stmt,)) -> set[str]:
    """The global names that a cell binds, in statements of the given kinds."""
    return {n for s in statements(source) if isinstance(s, kinds) for n in scope(s)[0]}


def needed(source: str) -> set[str]:
    """The global names that a cell reads before it binds them, built-ins included.

    Examples
    --------
    >>> sorted(needed("import math; y = math.sqrt(x); print(y)"))
    ['print', 'x']
    """
    bound: set[str] = set()
    needs: set[str] = set()
    later: set[str] = set()
    for statement in statements(source):
        binds, reads = scope(statement)
        if isinstance(statement, DEFINITIONS):
            later |= reads
        elif isinstance(statement, ast.Assign | ast.AugAssign):
            walrus = any(isinstance(n, ast.NamedExpr) for n in ast.walk(statement))
            needs |= reads - bound - (binds if walrus else set())
        else:
            needs |= reads - bound - binds
        bound |= binds
    return needs | (later - bound)


def imported_modules(source: str) -> set[str]:
    """Dotted names that a cell imports; each may be a module or a name within one."""
    found: set[str] = set()
    body = statements(source) if "import" in source or "kk." in source else ()
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "kk":
            found.add(f"kernelkit.{node.attr}")  # its names load on first use
    return found


def only_definitions(source: str) -> str:
    """What is safe to keep of a cell that had to be stopped: no call is made."""
    return source_of(
        s
        for s in statements(source)
        if scope(s)[0]
        if isinstance(s, DEFINITIONS + IMPORTS)
        or (
            isinstance(s, ast.Assign)
            and not any(
                isinstance(n, ast.Call | ast.comprehension) for n in ast.walk(s)
            )
        )
    )


def same_code(one: str, other: str) -> bool:
    """Whether two cells differ at most in comments and layout."""
    if one.split() == other.split():
        return True
    first, second = (ast.Module(list(statements(c)), []) for c in (one, other))
    pairs = zip(ast.walk(first), ast.walk(second), strict=False)
    if not first.body or any(type(a) is not type(b) for a, b in pairs):
        return False  # the usual case, and quick to tell
    try:
        return ast.dump(first) == ast.dump(second)
    except RecursionError:
        return False


def squeezed(source: str) -> str:
    """A text without its white space, which editors and formatters change."""
    return "".join(source.split())
