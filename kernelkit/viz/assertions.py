"""Assertions that keep a lecture's text true, and never stop a student's notebook."""

import ast
import linecache
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from .pictures import building_book

strict = False  # the course's tests turn this on before a lecture's first cell


@contextmanager
def soft_assertions() -> Iterator[None]:
    """Run a block of checks. If one fails, say so and carry on after the block.

    The lectures assert what their text claims. Once you change their code a claim may
    stop being true, which is no reason to stop the notebook. In the course's tests,
    and while the book is built, a failure is an error as usual.

    Examples
    --------
    >>> sigma = 2
    >>> with soft_assertions():
    ...     assert sigma == 1
    Note: the text may not match your results, as is usual after a change above.
    This check of it did not pass: assert sigma == 1
    """
    if strict or building_book():
        yield
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # a changed shape or name fails before any comparison
        print(
            "Note: the text may not match your results, as is usual after a change "
            f"above.\nThis check of it did not pass: {_failed_statement(error)}"
        )
        if not isinstance(error, AssertionError):
            print(f"{type(error).__name__}: {error}")


def _failed_statement(error: Exception) -> str:
    _, block, *_ = traceback.extract_tb(error.__traceback__)  # the first is our `yield`
    line = block.lineno or 0
    cell = ast.parse("".join(linecache.getlines(block.filename)))
    around = [
        node
        for node in ast.walk(cell)  # the outermost first
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    return ast.unparse(around[-1]) if around else f"line {line}"
