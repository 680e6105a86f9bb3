"""Every homework has the same shape, and its release is up to date."""

from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import grade_id, role
from kernelkit_course.feedback.display import safe_copy
from kernelkit_course.grading.scheme import Scheme
from kernelkit_course.marking.excerpts import excerpt, name_of
from kernelkit_course.release import release
from tests.homework.homeworks import ROOT


def test_release_is_not_stale(assignment, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    release([assignment.name], check=True)
    assert "up to date" in capsys.readouterr().out


def test_size(assignment):
    assert assignment.max_score == 100
    assert len(assignment.questions) >= 6
    assert 1 <= len(assignment.written) <= 2


def test_every_question_has_visible_and_hidden_tests(assignment):
    for question in assignment.questions:
        assert any(names.statements(t.visible_source) for t in question.tests), question
        assert any(t.hidden for t in question.tests), question.name


def test_written_questions_have_a_rubric_that_students_do_not_get(assignment):
    shown = {grade_id(cell): cell.source for cell in assignment.released.cells}
    for written in assignment.written:
        assert len(written.rubric) > len(shown[written.name]) + 100, written.name


def test_no_answer_depends_on_another(assignment):
    """So a wrong answer cannot cost points on any question but its own."""
    cells = [c for c in assignment.master.cells if c.cell_type == "code"]
    definer = {}
    for cell in (c for c in cells if role(c) in ("given", "answer")):
        if role(cell) == "answer":
            borrowed = {n for n in names.needed(cell.source) if definer.get(n)}
            assert not borrowed, f"{grade_id(cell)} needs {borrowed} of another answer"
        owner = grade_id(cell) if role(cell) == "answer" else None
        for name in names.defined(cell.source):
            if owner is None or definer.get(name, owner):
                definer[name] = owner
    for test in assignment.tests:
        assert {definer[name] for name in test.takes} <= {test.question}, test.name


def test_mark_schemes_are_items_to_tick(assignment):
    for written in assignment.written:
        scheme = Scheme.read(written.rubric, written.points)
        assert len(scheme.criteria) >= 6, written.name
        assert not any("point:" in text for text in scheme.notes), written.name
        assert not any("point:" in item.text for item in scheme.criteria), written.name


def test_a_marker_sees_each_written_question_whole(assignment):
    cells = safe_copy(assignment.released, assignment)["cells"]
    for written in assignment.written:
        shown = excerpt(cells, written.name)
        heading = shown.question[0]["source"].splitlines()[0]
        assert f"({written.points:g} points, written)" in heading
        assert name_of(shown.answer[0]) == written.name


def test_a_student_is_told_how_they_are_doing(assignment):
    for test in assignment.tests:
        says_so = test.visible_source.endswith('print("Passed.")')
        assert says_so == bool(names.statements(test.visible_source)), test.name
    assert assignment.released.cells[-1].source.endswith("check_this_notebook()")
