"""Choose what the fork server imports, so that no submission waits for it."""

import ast

from nbformat import NotebookNode

import kernelkit
from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, role

# The server outlives a submission, so a student can ask it only for these.
_COMMON = {
    "matplotlib.pyplot",
    "networkx",
    "pandas",
    *(f"kernelkit.{name}" for name in dir(kernelkit)),
    *(
        f"scipy.{name}"
        for name in ("integrate", "linalg", "optimize", "spatial", "special", "stats")
    ),
    *(
        f"sklearn.{name}"
        for name in ("datasets", "metrics", "model_selection", "neighbors", "svm")
    ),
}


def modules_to_preload(assignment: Assignment, cells: list[NotebookNode]) -> list[str]:
    """What the cells import, if it is common or the assignment imports it too."""
    trusted = _imports(assignment.released.cells)
    wanted = _imports(cells)
    wanted |= {".".join(name.split(".")[:2]) for name in wanted}
    return sorted(wanted & (trusted | _COMMON))


def libraries_barred(assignment: Assignment) -> list[list[str]]:
    """The arguments of each visible `barred`, which the server can look up once."""
    found = set()
    for test in assignment.tests:
        for statement in names.statements(test.visible_source):
            match statement:
                case ast.Expr(ast.Call(ast.Name("barred"), [_, *libraries])):
                    written = (n for n in libraries if isinstance(n, ast.Constant))
                    found.add(tuple(str(node.value) for node in written))
    return sorted(map(list, found))


def _imports(cells: list[NotebookNode]) -> set[str]:
    code = [c.source for c in cells if c.cell_type == "code" and role(c) != "test"]
    return set().union(*map(names.imported_modules, code))
