"""What a cell defines and reads, and whether two are alike, without running it."""

import ast
import builtins
import re
import symtable
import threading
import warnings
from collections.abc import Container, Iterable
from functools import lru_cache

_TIMING_MAGIC = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)
_OTHER_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:\w+ *= *)?(?:%{1,2}[A-Za-z]|![^=\n]).*"
    r"|pip3? install .*|[\w.]+\?+)$",
    re.MULTILINE,
)
# Before Python 3.11.8 the parser is not thread-safe; nor is catch_warnings.
_PARSER = threading.RLock()
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

BUILTINS = frozenset(dir(builtins))
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@lru_cache(maxsize=512)
def statements(source: str) -> tuple[ast.stmt, ...]:
    """A cell's top-level statements, less magics; none if it is not Python."""
    plain = _OTHER_MAGIC.sub(r"\1pass", _TIMING_MAGIC.sub(r"\1", source))
    # IPython also accepts a cell that is indented as a whole.
    indent = re.match(r"(?:[ \t]*\n)*([ \t]*)", plain)
    flush = re.sub(f"(?m)^{indent[1] if indent else ''}", "", plain)
    for candidate in (source, flush):
        with _PARSER, warnings.catch_warnings(action="ignore"):
            try:
                return tuple(ast.parse(candidate).body)
            except _UNPARSABLE:
                continue
    return ()


def scope(statement: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    """The global names that a statement binds, and those that it reads.

    Examples
    --------
    >>> scope(statements("def f(x): return x + y")[0])
    (frozenset({'f'}), frozenset({'y'}))
    """
    # Kept on the statement, so that it is forgotten along with it.
    if "scope" not in vars(statement):
        vars(statement)["scope"] = _find_scope(statement)
    return vars(statement)["scope"]


def _find_scope(statement: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    with _PARSER, warnings.catch_warnings(action="ignore"):
        try:
            top = symtable.symtable(ast.unparse(statement), "<cell>", "exec")
        except _UNPARSABLE:
            return frozenset(), frozenset()
    symbols = top.get_symbols()
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in symbols if s.is_referenced()}
    tables = top.get_children()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        reads |= {
            s.get_name()
            for s in table.get_symbols()
            if s.is_referenced() and s.is_global()
            # symtable takes any function named "top" for the module.
            if not s.is_local()
        }
    # From Python 3.12 a comprehension's variables are listed with its parent's.
    nodes = list(ast.walk(statement))
    loops = [n.target for n in nodes if isinstance(n, ast.comprehension)]
    targets = {n for loop in loops for n in ast.walk(loop) if isinstance(n, ast.Name)}
    if targets and not isinstance(statement, DEFINITIONS):
        stored = {
            n.id
            for n in nodes
            if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            if n not in targets
        }
        private = ({n.id for n in targets} - stored) & binds
        binds, reads = binds - private, reads - private
    if isinstance(statement, ast.AugAssign):
        reads |= binds
    return frozenset(binds), frozenset(reads)


def modified(statement: ast.stmt, modules: Container[str] = ()) -> set[str]:
    """Names changed in place, as by ``X[0] = 1`` or ``xs.append(1)``.

    ``np.append(x, 1)`` changes nothing, if "np" is among the `modules`.
    """
    if isinstance(statement, DEFINITIONS):
        return set()
    found = set()
    for node in ast.walk(statement):
        match node:
            case (
                ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id=name), ctx=ast.Store())
            ):
                found.add(name)
            case ast.Attribute(
                value=ast.Name(id=name), attr="append" | "extend" | "update"
            ) if name not in modules:
                found.add(name)
    return found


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
    for node in (node for s in statements(source) for node in ast.walk(s)):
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
    try:
        first, second = ([ast.dump(s) for s in statements(c)] for c in (one, other))
    except RecursionError:
        return False
    return bool(first) and first == second


def squeezed(source: str) -> str:
    """A text without its white space, which editors and formatters change."""
    return "".join(source.split())
