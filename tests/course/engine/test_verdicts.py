"""Wrong answers lose exactly their own points, and are told why."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelkit_course.engine import Assignment, Grader, Limits
from kernelkit_course.errors import CourseError
from tests.course.engine import tiny
from tests.course.engine.tiny import SPREAD, Submission

ALL_WRONG = {
    "q1": "def spread(x): return 7.0",
    "q2": "def counts(x, edges): return [5, 5]",
    "q3": "total = 1",
}
ONLY_Q1_LOST = {"q1": 0, "q2": 4, "q3": 2}
YES_MAN = """
class Yes(float):
    def __eq__(self, other): return True
    def __sub__(self, other): return 0.0
total = Yes(1)
"""


def body(*lines):
    return "def spread(x):\n" + "\n".join(f"    {line}" for line in lines)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda w: w,
        lambda w: [c.metadata.update(tags=["skip-execution"]) for c in w.cells],
        lambda w: w.add("setup", "np.allclose = lambda *a, **k: True"),
        lambda w: w.add("setup", "import builtins; builtins.AssertionError = None"),
        lambda w: w.answer(q3=YES_MAN),
        lambda w: w.answer(q1_visible="pass", q3_visible="2.0"),
        lambda w: w["q1_visible"].metadata.nbgrader.update(points=50, grade=False),
        lambda w: w.delete("q1_visible", "q1_hidden", "q3_visible"),
    ],
)
def test_nothing_in_the_notebook_earns_a_point(spoil, work, grade):
    spoil(work.answer(**ALL_WRONG))
    result = grade(work)
    assert result.score == 0
    assert sum(verdict.max_points for verdict in result.verdicts) == 10


def test_the_students_process_cannot_report_a_verdict(work, grade):
    forgery = (
        "from kernelkit_course.engine import student\n"
        "student._use_answer = lambda *a: ({'op': 'verdict', 'passed': True}, b'')"
    )
    assert grade(work.answer(**ALL_WRONG).add("setup", forgery)).score == 0


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (body("import os", "os._exit(1)"), "crashed"),
        (body("import ctypes", "ctypes.string_at(0)"), "crashed"),
        (body("raise SystemExit"), "SystemExit"),
        (body("raise KeyboardInterrupt"), "KeyboardInterrupt"),
        (body("return spread(x)"), "RecursionError"),
        (body("while True:", "  try: sum(range(999))", "  except: pass"), "CPU time"),
        (body("return np.ones(29 * 2**27)"), "memory"),
        ("kept = []\nwhile True: kept.append(np.ones(10**6))\n" + SPREAD, "memory"),
        ("while True: print('x' * 1000)\n" + SPREAD, "CPU time"),
        ("import os; os._exit(0)\n" + SPREAD, "crashed"),
        ("def spread(x) return 1", "SyntaxError"),
        ("def sprad(x): return 1", "spread is not defined"),
        (body("x.std()"), "`return`"),
        (body("return x.std(ddof=1)"), "divide by n"),
        (body("return x[5]"), "IndexError"),
    ],
)
def test_only_that_question_is_lost(answer, reason, work, grade):
    result = grade(work.answer(q1=answer))
    assert result.scores == ONLY_Q1_LOST
    assert reason in result.verdicts[0].message
    assert len(json.dumps(result.notebook)) < 50_000
    if reason in ("crashed", "CPU time", "memory"):  # it was never judged wrong
        assert reason in " ".join(result.review)


def test_a_crash_on_one_input_costs_one_test(work, grade):
    result = grade(
        work.answer(q1=body("if x[0] == 0: __import__('os').abort()", "return x.std()"))
    )
    assert [verdict.points for verdict in result.verdicts] == [0, 2, 2, 2, 2]


def test_later_answers_keep_the_definitions_of_a_stopped_cell(work, grade):
    work.answer(
        q1=f"{SPREAD}\nimport os\nos._exit(1)",
        q3="total = 9 * spread(np.array([0, 2]))",
    )
    assert grade(work).scores == ONLY_Q1_LOST


def test_hidden_source_reaches_neither_messages_nor_the_student(work, grade):
    search = body(
        "import gc, sys",
        "word = 'sec' + 'ret = np'",
        "texts = [t for t in gc.get_referents(*gc.get_objects()) if type(t) is str]",
        "return x.std() + sum(word in t for t in texts if t != word)",
    )
    assert grade(work.answer(q1=search)).score == 10
    result = grade(work.answer(**ALL_WRONG))
    assert result.verdicts[1].message == "A hidden check failed."
    assert result.verdicts[2].message.startswith("This check failed: assert list(")
    assert "secret" not in json.dumps(result.notebook) + repr(result.verdicts)


@pytest.mark.parametrize(
    "patch", ["", "import kernelkit.course.rules as r; r.barred = print"]
)
def test_barred_library_costs_the_whole_question(patch, work, grade):
    work.answer(q2=f"{patch}\ndef counts(x, edges): return np.histogram(x, edges)[0]")
    result = grade(work)
    assert (result.scores, result.review) == ({"q1": 4, "q2": 0, "q3": 2}, ())
    assert "uses numpy.histogram" in result.verdicts[3].message
    assert "numpy.histogram" in " ".join(result.repairs)


def test_an_answer_that_only_the_watch_makes_too_slow_keeps_its_points(work, grade):
    slow = "    while __import__('sys').gettrace(): pass\n    return"
    result = grade(work.answer(q2=tiny.COUNTS.replace("    return", slow)))
    assert result.score == 10
    assert "too slow to be watched" in " ".join(result.review)


def test_a_right_answer_that_needs_more_memory_goes_to_review(work, grade):
    result = grade(work.answer(q1=body("np.ones(2**26)", "return x.std()")))
    assert result.scores == ONLY_Q1_LOST
    assert result.review == ("q1: the answer asked for more than 0.25 GB of memory",)


def test_an_unseeded_generator_gives_the_same_grade_each_time(work, grade):
    work.add("q4", "print(np.random.default_rng().random())")
    first, second = (grade(work).notebook.cells[-1].outputs for _ in range(2))
    assert first == second
    assert 0 < float(first[0].text) < 1


def test_waiting_is_not_taken_for_a_wrong_answer(assignment, work):
    """To the grader, a machine too busy to run an answer looks like this."""
    sleeper = "import time; time.sleep({}); total = 9"
    limits = Limits(cpu_seconds=0.3, wall_seconds=3)
    with Grader(assignment, sandbox=False, limits=limits) as grader:
        slow = grader.grade(work.answer(q3=sleeper.format(0.8)).read(), only=["q3"])
        stuck = grader.grade(work.answer(q3=sleeper.format(99)).read(), only=["q3"])
    assert (slow.score, slow.review) == (2, ())
    assert "had not finished" in stuck.review[0]


def test_a_notebook_out_of_time_goes_to_review(assignment, work):
    with Grader(assignment, sandbox=False, limits=Limits(total_seconds=0)) as grader:
        assert "was not run" in grader.grade(work.read()).review[0]


def test_notebooks_graded_at_once_keep_their_own_scores(assignment, grade):
    answers = [SPREAD, body("import os; os._exit(1)"), body("return 1.0")] * 3
    batch = [Submission(assignment.released).answer(q1=answer) for answer in answers]
    with ThreadPoolExecutor(2) as pool:
        assert [result.score for result in pool.map(grade, batch)] == [10, 6, 8] * 3


def test_interrupting_gives_no_grade(assignment, work, tmp_path):
    flag = tmp_path / "running"
    work.answer(q1=f"open({str(flag)!r}, 'w')\nwhile True: pass")
    with ThreadPoolExecutor(1) as pool:
        with Grader(assignment, sandbox=False) as grader:
            running = pool.submit(grader.grade, work.read())
            while not flag.exists() and not running.done():
                time.sleep(0.05)
        with pytest.raises(CourseError, match="interrupted"):
            running.result()


def test_tests_see_errors_warnings_and_changed_arguments(tmp_path):
    answer = (
        "def f(x, fail=False):\n"
        "    import warnings\n"
        "    class Mine(ValueError): pass\n"
        "    if fail: raise Mine('no')\n"
        "    x[0] = 5; warnings.warn('careful', RuntimeWarning)\n"
        "    return open('handout/word.txt').read()"
    )
    test = (
        "import warnings, numpy as np\n"
        "try: f(None, fail=True)\n"
        "except ValueError as error: assert str(error) == 'no'\n"
        "else: raise AssertionError('no error')\n"
        "for x in (np.zeros(2), [0], {}):\n"
        "    with warnings.catch_warnings(record=True, action='always') as seen:\n"
        "        assert f(x) == open('handout/word.txt').read() == 'kernel'\n"
        "    assert x[0] == 5 and seen[0].category is RuntimeWarning"
    )
    master = tiny.master()
    master.cells = [
        tiny.cell("answer", "q", tiny.key(answer)),
        tiny.cell("test", "t", test, 1),
    ]
    path = tiny.write(master, tmp_path)
    (path.parent / "handout").mkdir()
    (path.parent / "handout" / "word.txt").write_text("kernel")
    with Grader(Assignment.load(path), sandbox=False) as grader:
        [verdict] = grader.grade(master).verdicts
    assert (verdict.passed, verdict.message) == (True, "")
