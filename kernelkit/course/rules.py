"""Rules that a homework's test cells can enforce."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import kernelkit
from kernelkit_course.engine.reach import Reach

#: The name under which the grader gives a test cell the notebook's source.
NOTEBOOK = "__notebook_under_test__"
_ALLOWED_UNLESS_NAMED = ("kernelkit.datasets", "kernelkit.viz")


class BarredLibrary(AssertionError):
    """An answer uses a library that its question bars."""


@dataclass
class NotebookUnderTest:
    """The cells that have run, and what could not be told from reading them."""

    cells: list[str]
    unclear: list[str] = field(default_factory=list)


def barred(answer: Callable | str, *libraries: str) -> None:
    """Fail if an answer uses one of the libraries, itself or through its helpers.

    In ``kernelkit grade`` and ``kernelkit check`` the whole question then scores 0.
    Comparing an answer with the library, outside the answer, is fine. So are
    ``kernelkit.datasets`` and ``kernelkit.viz``, unless they are named.

    Parameters
    ----------
    answer : function or str
        The student's function, or the name of their function or value.
    *libraries : str
        Full dotted names, such as ``"sklearn"`` or ``"numpy.histogram*"``.
    """
    namespace = sys._getframe(1).f_globals
    # In Jupyter, IPython keeps the source of every cell that has run.
    notebook = namespace.get(NOTEBOOK) or NotebookUnderTest(namespace.get("_ih", []))
    if isinstance(answer, str):
        known_as = [answer]
    else:
        known_as = [name for name, value in namespace.items() if value is answer]
    if not notebook.cells or not known_as:
        raise RuntimeError("barred() needs an answer that a notebook cell has defined")
    for name in known_as:
        reach = Reach(notebook.cells, name)
        if use := _first_barred(reach.uses, libraries):
            raise BarredLibrary(
                f"{name} uses {use}, which this question bars: write it from scratch."
            )
        if use := _first_barred(reach.may_use, libraries):
            notebook.unclear.append(f"{name} may depend on {use}, which is barred")
        notebook.unclear += [
            f"{name} uses {construct}, which could hide a barred library"
            for construct in sorted(reach.opaque)
        ]


def _first_barred(uses: set[str], libraries: tuple[str, ...]) -> str:
    named = [name for name in libraries if name.startswith(_ALLOWED_UNLESS_NAMED)]
    for use in sorted(uses - {"kernelkit"}, key=lambda use: (-use.count("."), use)):
        rules = named if use.startswith(_ALLOWED_UNLESS_NAMED) else libraries
        if any(_within(s, library) for s in _spellings(use) for library in rules):
            return use
    return ""


def _spellings(use: str) -> Iterator[str]:
    """The other ways to write a name: ``kk.SVC`` is also in ``kernelkit.svm``."""
    yield use
    package, *parts = use.split(".")
    if package == "kernelkit":
        yield ".".join([package, *parts[:1], *parts[2:]])  # datasets.real.load_co2
        for name in set(parts) & set(dir(kernelkit)):
            yield f"kernelkit.{name}"
            if module := getattr(getattr(kernelkit, name), "__module__", ""):
                yield f"{module}.{name}"
    elif any(part.startswith("_") for part in parts[:-1]):
        yield f"{package}.{parts[-1]}"


def _within(use: str, library: str) -> bool:
    return fnmatchcase(use, library) or fnmatchcase(use, f"{library}.*")
