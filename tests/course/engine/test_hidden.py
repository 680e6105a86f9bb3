"""What a student can learn from a hidden test, and what they cannot."""

import json

import pytest

from kernelkit_course.engine import Grader
from tests.course.engine import tiny
from tests.course.engine.tiny import COUNTS, Submission


def all_shown(result):
    return json.dumps([result.notebook, result.repairs, result.review]) + " ".join(
        verdict.message for verdict in result.verdicts
    )


@pytest.mark.parametrize(
    ("keep", "recall"),
    [
        ("calls.append(x.tolist())", "calls"),
        ("print(x.tolist(), file=open('log', 'a'))", "open('log').read()"),
    ],
)
def test_later_cells_and_tests_cannot_show_the_inputs(keep, recall, work, grade):
    work.answer(
        q1=f"calls = []\ndef spread(x):\n    {keep}\n    return x.std()",
        q2=f"def counts(x, edges): raise ValueError({recall})",
    )
    result = grade(work.add("q4", f"print({recall})"))
    assert result.scores == {"q1": 4, "q2": 0, "q3": 2}
    assert "[0.0, 2.0]" in result.verdicts[2].message
    assert "[0.0, 2.0]" in result.notebook.cells[-1].outputs[0].text
    assert "11.0" not in all_shown(result)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("raise ValueError(x)", "counts raised ValueError (at `raise ValueError(x)`)"),
        ("raise type(str(x), (KeyError,), {})", "counts raised KeyError (at `raise ty"),
        ("open(str(x))", "counts raised FileNotFoundError (at `open(str(x))`)"),
        ("return type(str(x), (), {})()", "counts gives a result that is not an array"),
        ("return {}", "The test could not use your result (KeyError)."),
        ("exec(f'1 / 0  # {x}')", "counts raised ZeroDivisionError"),
        ("raise SyntaxError('', ('', 1, 1, str(x)))", "counts raised SyntaxError"),
        ("np.histogram(x)", "counts uses numpy.histogram*, which"),
    ],
)
def test_a_failure_on_hidden_inputs_does_not_quote_them(line, message, work, grade):
    branch = f"    if len(x) == 1:\n        {line}\n    return"
    result = grade(work.answer(q2=COUNTS.replace("    return", branch)))
    assert result.verdicts[3].message.startswith(message)
    assert "7.5" not in all_shown(result)


def test_a_hidden_test_sees_the_notebook_as_it_was_at_that_cell(work, grade):
    work.answer(q1="k = 1\ndef spread(x): return k * x.std()")
    work.add("q1_hidden", "k = 2")
    result = grade(work)
    assert (result.score, result.repairs) == (10, ())


CHECKS = {
    "np.testing.assert_allclose(f(1), 4321.0)": "A hidden check failed.",
    "np.testing.assert_allclose(f(1), 4321.0, err_msg='halve it')": "halve it",
    "np.testing.assert_array_equal([f(1)], [4321], 'halve it')": "halve it",
    "import unittest; unittest.TestCase().assertEqual(f(1), 4321)": "A hidden check",
    "import pytest\nif f(1) != 4321: pytest.fail('halve it')": "halve it",
    "assert f(1) == 4321, 'halve it'": "halve it",
    "if f(1): raise AssertionError('halve it')": "halve it",
    "assert {f(1): 1}[4321]": "The test could not use your result (KeyError).",
    "assert f(1) and open('4321')": "The test itself could not run.",
}


def test_only_the_authors_message_is_quoted(tmp_path):
    tests = map(tiny.hidden, CHECKS)
    assignment = tiny.one_question(tmp_path, "def f(x):\n    return 1", *tests)
    work = Submission(assignment.released, solved=False).answer(q="def f(x): return 2")
    with Grader(assignment, sandbox=False) as grader:
        result = grader.grade(work.read())
    for verdict, expected in zip(result.verdicts, CHECKS.values(), strict=True):
        assert verdict.message.startswith(expected)
    assert "4321" not in all_shown(result)


def test_the_visible_half_of_a_cell_says_all_that_it_knows(tmp_path):
    test = "assert f(1) == 1\n" + tiny.hidden("assert f(4321) == 4321")
    assignment = tiny.one_question(tmp_path, "def f(x):\n    return x", test)
    work = Submission(assignment.released, solved=False)
    with Grader(assignment, sandbox=False) as grader:
        verdicts = [
            grader.grade(work.answer(q=f"f = lambda x: {table}[x]").read()).verdicts[0]
            for table in ("{}", "{1: 1}")
        ]
    assert [(v.hidden, v.points, v.message.partition(" (")[0]) for v in verdicts] == [
        (False, 0, "f raised KeyError: 1"),
        (True, 0, "f raised KeyError"),
    ]
