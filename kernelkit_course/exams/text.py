"""An exam as Markdown with TeX: for a screen reader, or for a page of the book."""

from collections.abc import Callable
from textwrap import indent

from .source import Exam, Part

FOLDED = "<details>\n<summary>Solution</summary>\n\n{}\n\n</details>"


def marks(count: int) -> str:
    return f"{count} mark{'s' * (count != 1)}"


def plain_text(exam: Exam, scheme: bool) -> str:
    if scheme:
        return _text(exam, f"{exam.title}, version {exam.seed}: mark scheme", _solution)
    return _text(exam, f"{exam.title}, version {exam.seed}", lambda part: "")


def book_page(exam: Exam) -> str:
    command = f"kernelkit exam mock --seed {exam.seed} --publish"
    page = _text(exam, exam.title, lambda part: FOLDED.format(_solution(part)))
    return f"{page}\n<!-- Written by `{command}`: edit its source. -->\n"


def _solution(part: Part) -> str:
    steps = [
        f"- {indent(step, '  ').lstrip()} **[{count}]**" for count, step in part.steps
    ]
    return "\n".join([*steps, "", part.note]).strip()


def _text(exam: Exam, title: str, answer: Callable[[Part], str]) -> str:
    blocks = [f"# {title}", f"**{exam.minutes} minutes, {marks(exam.marks)}.**"]
    blocks.append(exam.instructions)
    for number, question in enumerate(exam.questions, start=1):
        blocks.append(f"## Question {number}. {question.title}")
        blocks.append(f"*{marks(question.marks)}, about {question.minutes} minutes.*")
        blocks.append(question.text)
        for part in question.parts:
            blocks.append(f"**({part.letter})** {part.text} **[{marks(part.marks)}]**")
            blocks.append(answer(part))
    return "\n\n".join(filter(None, blocks)) + "\n"
