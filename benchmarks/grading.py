"""Time `kernelkit grade` on hw1, sandbox on, beside stock nbgrader.

    python -m benchmarks.grading            24 submissions, through both graders
    python -m benchmarks.grading --quick    the same, with no slow right answers
    python -m benchmarks.grading --scale    24 and then 300, with peak memory

Each time is the wall time of whole commands, start-up and feedback pages included.
"""

import argparse
import csv
import json
import os
import random
import runpy
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from kernelkit_course.engine import Assignment
from kernelkit_course.grading.folder import write
from kernelkit_course.grading.sample import known_answers, made_up_notebook
from kernelkit_course.student.lab import course_environment

SOURCE = Path(__file__).parents[1] / "solutions" / "hw1" / "hw1.ipynb"
STYLES = SOURCE.parents[1] / "_answers" / "hw1_authors.py"
SHARE_WRONG = 0.3
FLOOR = 8
HEADER = "| Grader | Submissions | Time | Each | Peak memory |\n|---|---|---|---|---|"


def hand_in(
    assignment: Assignment, folder: Path, count: int, quick: bool = False
) -> None:
    """Write notebooks that all differ, in nbgrader's layout, which both can read."""
    right, wrong = (known_answers(assignment, kind) for kind in ("RIGHT", "WRONG"))
    if quick:  # the answers in other styles include some that loop over every pair
        styles = runpy.run_path(str(STYLES))["AUTHORS"]
        right = {
            question: {
                n: s for n, s in answers.items() if not any(a in n for a in styles)
            }
            for question, answers in right.items()
        }
    choose = random.Random(0)
    notebooks: dict[str, None] = {}
    while len(notebooks) < count:
        answers: dict[str, str | None] = {}
        for question in wrong:
            # Stock nbgrader gives a barred library the hidden tests' points.
            slips = [s for name, s in wrong[question].items() if "barred" not in name]
            if choose.random() < SHARE_WRONG:
                answers[question] = choose.choice(slips)
            elif choose.random() < 0.5:  # otherwise the key's answer
                answers[question] = choose.choice(list(right[question].values()))
        notebooks[json.dumps(made_up_notebook(assignment, answers))] = None
    for number, notebook in enumerate(notebooks, start=1):
        write(folder / f"student{number:03}" / "hw1" / "hw1.ipynb", notebook)


def run(command: list[str], folder: Path, watch: bool = False) -> tuple[float, float]:
    """Seconds taken and, if watched, the peak MB of the command and its children."""
    environment = os.environ | course_environment()
    program = shutil.which(command[0], path=environment["PATH"]) or command[0]
    peak, start = 0.0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(
            [program, *command[1:]], cwd=folder, env=environment, stdout=log, stderr=log
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.5 if watch else None)
                break
            peak = max(peak, megabytes(process))
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
    return seconds, peak


def megabytes(process: psutil.Process) -> float:
    """Proportional set size, which counts a page that forks share only once."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total / 1e6


def ours(course: Path, watch: bool = False) -> tuple[float, float, dict[str, float]]:
    command = ["kernelkit", "grade", str(SOURCE), "submitted", "--out", "out"]
    seconds, peak = run(command, course, watch)
    with (course / "out" / "grades.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    if doubtful := [row for row in rows if row["status"] != "graded"]:
        print(f"{len(doubtful)} not plainly graded, such as: {doubtful[0]['notes']}")
    return seconds, peak, {r["student"]: float(r["auto_score"] or "nan") for r in rows}


def stock(course: Path) -> tuple[float, dict[str, float]]:
    shutil.copytree(SOURCE.parent, course / "source" / "hw1")
    run(["nbgrader", "generate_assignment", "hw1"], course)  # not timed
    steps = ("autograde", "generate_feedback")
    seconds = sum(run(["nbgrader", step, "hw1"], course)[0] for step in steps)
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        return seconds, {
            s["student"]: s["code_score"] for s in book.submission_dicts("hw1")
        }


def report(grader: str, count: int, seconds: float, memory: str = "") -> None:
    times = f"{seconds:.1f} s | {seconds / count:.2f} s"
    print(f"| {grader} | {count} | {times} | {memory} |", flush=True)


def side_by_side(
    assignment: Assignment, course: Path, quick: bool, count: int = 24
) -> bool:
    hand_in(assignment, course / "submitted", count, quick)
    our_time, _, our_scores = ours(course)
    their_time, their_scores = stock(course)
    print(HEADER)
    report("`nbgrader autograde` and `generate_feedback`", count, their_time)
    report("`kernelkit grade`", count, our_time)
    differ = {
        student: (our_scores.get(student), score)
        for student, score in their_scores.items()
        if our_scores.get(student) != score
    }
    same = not differ and len(their_scores) == count
    ratio = their_time / our_time
    print(f"\n{ratio:.1f}x" + (f", **under {FLOOR}x**" if ratio < FLOOR else ""))
    print("The scores are the same." if same else f"**Scores differ:** {differ}")
    return same


def scale(assignment: Assignment, root: Path) -> None:
    print(HEADER)
    for count in (24, 300):
        hand_in(assignment, root / str(count) / "submitted", count)
        seconds, peak, _ = ours(root / str(count), watch=True)
        report("`kernelkit grade`, for scale", count, seconds, f"{peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", action="store_true", help="24 against 300")
    parser.add_argument("--quick", action="store_true", help="no slow right answers")
    options = parser.parse_args()
    assignment = Assignment.load(SOURCE)
    with tempfile.TemporaryDirectory() as folder:
        if options.scale:
            scale(assignment, Path(folder))
        elif not side_by_side(assignment, Path(folder), options.quick):
            sys.exit(1)


if __name__ == "__main__":
    main()
