"""A ten-point homework, and ways to make submissions of it."""

import copy
import json

import nbformat
from nbformat import v4

from kernelkit_course.engine import Assignment, read_notebook
from kernelkit_course.engine.assignment import grade_id

STUB = "# YOUR CODE HERE\n    raise NotImplementedError()"
SPREAD = "def spread(x):\n    return np.sqrt(sum((x - x.mean()) ** 2) / len(x))"
COUNTS = "def counts(x, edges):\n    return np.diff(np.searchsorted(np.sort(x), edges))"
TOTAL = "total = float(data.sum())"
FROM_SCRATCH = (
    "from kernelkit.course.rules import barred\n"
    "barred(counts, 'numpy.histogram*', 'sklearn')\n"
    "assert list(counts([0.5, 0.6, 1.5], [0, 1, 2])) == [2, 1]"
)
ESSAY = "A narrow bin follows the noise in the sample, and a wide one hides its modes."


def cell(kind, name, source, points=0):
    make = v4.new_markdown_cell if kind in ("text", "written") else v4.new_code_cell
    made = make(source, id=name)
    made.metadata.nbgrader = {
        "grade": kind in ("test", "written"),
        "grade_id": name,
        "locked": kind not in ("answer", "written"),
        "schema_version": 3,
        "solution": kind in ("answer", "written"),
        "task": False,
    } | ({"points": points} if kind in ("test", "written") else {})
    return made


def key(answer):
    head, _, body = answer.partition("\n")
    if not body:
        return f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION"
    return f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\nimport numpy as np\n{source}\n### END HIDDEN TESTS"


def master():
    cells = [
        cell("text", "title", "# A small homework\nAnswer each question in its cell."),
        cell("given", "setup", "import numpy as np\ndata = np.array([1.0, 2.0, 6.0])"),
        cell("text", "q1_text", "Write `spread(x)`, the standard deviation of x."),
        cell("answer", "q1", key(SPREAD)),
        cell(
            "test",
            "q1_visible",
            "import numpy as np\n"
            "assert np.allclose(spread(np.array([0.0, 2.0])), 1), 'divide by n'",
            2,
        ),
        cell(
            "test",
            "q1_hidden",
            hidden(
                "secret = np.array([3, 11.0])\nassert np.allclose(spread(secret), 4)"
            ),
            2,
        ),
        cell("text", "q2_text", "Write `counts(x, edges)` without NumPy's histogram."),
        cell("answer", "q2", key(COUNTS)),
        cell("test", "q2_visible", FROM_SCRATCH, 2),
        cell("test", "q2_hidden", hidden("assert counts([7.5], [7, 8])[0] == 1"), 2),
        cell("text", "q3_text", "Set `total` to the sum of the values in `data`."),
        cell("answer", "q3", key(TOTAL)),
        cell("test", "q3_visible", "assert total == 9, 'add all three values'", 2),
        cell("text", "q4_text", "Why does the width of a bin matter so much?"),
        cell(
            "written",
            "q4",
            "=== BEGIN SOLUTION ===\nBias against variance.\n"
            "=== BEGIN MARK SCHEME ===\nTwo points for naming each of the errors.\n"
            "=== END MARK SCHEME ===\n=== END SOLUTION ===",
            5,
        ),
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def one_question(checkout, answer, *tests):
    """A homework of one answer cell, "q", and tests "t0", "t1"... of a point each."""
    notebook = master()
    notebook.cells = [
        cell("text", "text", "Define `f`, as the lecture did, in the cell below."),
        cell("answer", "q", key(answer)),
        *(cell("test", f"t{i}", test, 1) for i, test in enumerate(tests)),
    ]
    return Assignment.load(write(notebook, checkout))


def write(notebook, checkout, name="tiny"):
    path = checkout / "solutions" / name / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


class Submission:
    """A right submission, to be spoilt. Each method returns the submission."""

    def __init__(self, notebook, solved=True):
        self.notebook = copy.deepcopy(notebook)
        self.cells = self.notebook.cells
        if solved:
            self.answer(q1=SPREAD, q2=COUNTS, q3=TOTAL, q4=ESSAY)

    def __getitem__(self, name):
        return self.cells[self.index(name)]

    def index(self, name):
        return [grade_id(cell) for cell in self.cells].index(name)

    def answer(self, **sources):
        for name, source in sources.items():
            self[name].source = source
        return self

    def add(self, after, *sources, kind="code"):
        makers = {"code": v4.new_code_cell, "raw": v4.new_raw_cell}
        make = makers.get(kind, v4.new_markdown_cell)
        place = self.index(after) + 1
        self.cells[place:place] = map(make, sources)
        return self

    def delete(self, *names):
        for name in names:
            del self.cells[self.index(name)]
        return self

    def move(self, name, before):
        moved = self.cells.pop(self.index(name))
        self.cells.insert(self.index(before), moved)
        return self

    def duplicate(self, name, source=None):
        twin = copy.deepcopy(self[name])
        twin.source, twin.id = source or twin.source, f"{name}-copy"
        self.cells.insert(self.index(name) + 1, twin)
        return self

    def update(self, name, **fields):
        self[name].update(fields)
        return self

    def strip(self):
        for cell in self.cells:
            cell.metadata = {}
            del cell["id"]
        return self

    def bytes(self):
        return json.dumps(self.notebook).encode()

    def read(self):
        return read_notebook(self.bytes())
