"""Classes made of the model-written answers in solutions/_answers/, and copies."""

import ast
import builtins
import random
from functools import cache

from kernelkit_course.engine import Assignment
from kernelkit_course.feedback.copying.answers import answers_in
from kernelkit_course.feedback.copying.comparison import Sources, find_alike
from kernelkit_course.grading.sample import known_answers
from tests.homework.homeworks import ROOT


@cache
def homework(name):
    return Assignment.load(ROOT / "solutions" / name / f"{name}.ipynb")


def sources(name):
    assignment = homework(name)
    return Sources(
        answers_in(assignment.released.cells), answers_in(assignment.master.cells)
    )


@cache
def authors(name):
    """Each author's right answers to the whole homework. The key is not among them."""
    right = known_answers(homework(name), "RIGHT")
    first = {question: next(iter(ways.values())) for question, ways in right.items()}
    styles = [s for s in next(iter(right.values())) if s.endswith(("style", "blind"))]
    return {"first": first} | {s: {q: right[q][s] for q in right} for s in styles}


def listed(name, works):
    return [{p.student, p.other} for p in find_alike(works, sources(name))]


def mixed_class(name, size, seed):
    """Each answer is drawn from those of the authors, and so many are the same."""
    rng = random.Random(seed)
    pool = list(authors(name).values())
    return {
        f"s{n}": disguised({q: rng.choice(pool)[q] for q in pool[0]}, rng.random())
        for n in range(size)
    }


def disguised(work, seed=0, padding=0):
    return {
        q: _disguised(code, random.Random(seed), padding) for q, code in work.items()
    }


def _disguised(source, rng, padding):
    """New names, comments and layout, each block shuffled, and lines that do nothing.

    It need not run: shuffling blindly moves more than a copier could.
    """
    tree = ast.parse(source)
    suffix = str(rng.randrange(10**6))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not hasattr(builtins, node.id):
            node.id += suffix
        elif isinstance(node, ast.arg):
            node.arg += suffix
        elif isinstance(getattr(node, "body", None), list):
            rng.shuffle(node.body)
    function = next(n for n in reversed(tree.body) if isinstance(n, ast.FunctionDef))
    idle = ["size = len(a) + 1", "b = np.asarray(b)", "c = a.copy()", "d = a.shape[0]"]
    function.body += ast.parse("\n".join(rng.sample(idle, padding))).body
    function.body.insert(0, ast.Expr(ast.Constant("All my own work.")))
    return ast.unparse(tree).replace(":\n", ":  # first\n\n")
