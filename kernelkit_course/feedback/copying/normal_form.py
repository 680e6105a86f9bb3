"""An answer as a string for the spectrum kernel: a letter for each piece of syntax.

What is cheap to change in a copy leaves no trace: names, comments, texts, layout, type
annotations, imports, and the order of the statements.
"""

import ast
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

from kernelkit_course.engine import names

MAX_CHARACTERS = 50_000  # of one answer; the longest key has about 1,000
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
UNTELLING = (ast.Import, ast.ImportFrom, ast.Pass, ast.Assert, ast.Raise)
UNTELLING_FIELDS = ("ctx", "annotation", "returns")
FIRST_LETTER, LETTERS = 0x4E00, 20_000  # any long run of letters would do


def normal_form(source: str, given: str = "") -> str:
    """The statements of `source` that are not in `given`, sorted and spelt out.

    >>> normal_form("a = np.ones(3); b = a + 1") == normal_form('''
    ... y = x + 1  # the same, disguised
    ... x = numpy.ones( 3 )''')
    True
    >>> normal_form("a = np.ones(3)") == normal_form("a = np.zeros(3)")
    False
    """
    return "".join(sorted((_statements(source) - _statements(given)).elements()))


@lru_cache(maxsize=256)  # the release's cells come up for every student
def _statements(source: str) -> Counter[str]:
    found: Counter[str] = Counter()
    waiting: list[ast.AST] = list(names.statements(source[:MAX_CHARACTERS]))
    while waiting:
        statement = waiting.pop()
        if not _is_untelling(statement):
            found["".join(map(_letter, _words(statement)))] += 1
            waiting += [s for block in BLOCKS for s in getattr(statement, block, ())]
    return found


def _is_untelling(statement: ast.AST) -> bool:
    """Whether it can be added or dropped without a thought, as a docstring can."""
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return isinstance(statement, UNTELLING)


def _words(statement: ast.AST) -> Iterator[str]:
    """The statement's tree in prefix order, less the blocks under it."""
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        yield _word(node)
        for field in reversed(node._fields):
            if field in UNTELLING_FIELDS or (node is statement and field in BLOCKS):
                continue
            value = getattr(node, field, None)
            if isinstance(value, ast.AST):
                waiting.append(value)
            elif isinstance(value, list):
                waiting += [v for v in reversed(value) if isinstance(v, ast.AST)]


def _word(node: ast.AST) -> str:
    """A library's names are kept, since a copy cannot change them."""
    match node:
        case ast.Attribute(attr=name):
            return f".{name}"
        case ast.Name(id=name) if name in names.BUILTINS:
            return name
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
            return repr(float(number))
        case ast.AnnAssign():
            return "Assign"
    return type(node).__name__


@cache
def _letter(word: str) -> str:
    return chr(FIRST_LETTER + zlib.crc32(word.encode()) % LETTERS)
