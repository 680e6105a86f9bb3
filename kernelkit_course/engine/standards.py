"""A test cell, and what it must satisfy for its grades to be right."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kernelkit_course.engine import names

# Calls that are known to return None, and so may end a test cell.
_STATEMENT_CALL = re.compile(r"(.*\.)?(assert\w*|barred|print)")


@dataclass(frozen=True)
class TestCell:
    """An auto-graded cell. `takes` are the names that it reads from the notebook."""

    __test__ = False  # not for pytest

    name: str
    question: str
    points: float
    hidden: bool
    source: str
    visible_source: str
    takes: tuple[str, ...]


def faults(test: TestCell, answers: set[str], mentioned: set[str]) -> Iterator[str]:
    """Why to refuse a test, given the answers' names and the homework's words."""
    if re.search(r"(?m)^\s*#.*AUTOTEST", test.source):
        yield "has an AUTOTEST line, which would test nothing here: write an `assert`"
        return
    try:
        whole, visible = ast.parse(test.source), ast.parse(test.visible_source)
    except SyntaxError as error:
        yield f"is not plain Python, with and without its hidden part: {error}"
        return
    if not test.question:
        yield "comes before any answer cell"
    if not whole.body:
        yield "is empty: is this the released notebook, and not the source?"
    elif not test.takes and test.points and "barred" not in test.source:
        yield "uses no answer, so everyone would pass it"
    if ending := _bare_ending(whole) or _bare_ending(visible):
        yield (
            f"ends in the bare expression `{ending}`, which nbgrader would take for a "
            "score even if it is False: use `assert`"
        )
    for node in ast.walk(whole):
        match node:
            case ast.Expr(value=ast.Compare()) if node is not whole.body[-1]:
                yield f"has the bare expression `{ast.unparse(node)}`: use `assert`"
            case ast.Assert(test=ast.Tuple()):
                yield "asserts a tuple, which is always true: remove the brackets"
    if borrowed := sorted(set(test.takes) - answers):
        yield (
            f"does not stand alone: it takes {', '.join(borrowed)} from another cell. "
            "Give it its own imports and data"
        )
    if unasked := sorted((set(test.takes) & answers) - mentioned):
        yield f"uses {', '.join(unasked)}, which students are never asked to define"
    if unseen := sorted(
        names.needed(test.visible_source) & names.defined(test.source) - set(test.takes)
    ):
        yield f"has a visible part that needs {', '.join(unseen)} from its hidden part"


def _bare_ending(module: ast.Module) -> str:
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr):
        return ""
    call = last.value
    if isinstance(call, ast.Call):
        called = ast.unparse(call.func)
        helpers = [
            s
            for s in module.body
            if isinstance(s, ast.FunctionDef) and s.name == called
        ]
        returns = [n for s in helpers for n in ast.walk(s) if isinstance(n, ast.Return)]
        if _STATEMENT_CALL.fullmatch(called) or (
            helpers and not any(n.value for n in returns)
        ):
            return ""
    return ast.unparse(last)[:60]
