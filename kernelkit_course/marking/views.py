"""The page's views and forms, by their addresses. An unknown one raises KeyError."""

from collections import Counter
from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from kernelkit_course.feedback import markup
from kernelkit_course.grading.records import Item
from kernelkit_course.marking import review
from kernelkit_course.marking.excerpts import excerpt, name_of
from kernelkit_course.marking.forms import FlagForm, Form, MarkForm, PointsForm
from kernelkit_course.marking.markers import Markers
from kernelkit_course.marking.pile import Paper, Pile


class Views:
    def __init__(self, pile: Pile) -> None:
        self.pile = pile
        self.markers = Markers(pile.folder.root / ".marking" / "open.json")
        self.templates = markup.environment()
        shared = PackageLoader("kernelkit_course.feedback")  # maths.css, outputs.html
        self.templates.loader = ChoiceLoader([PackageLoader(__package__), shared])
        self.templates.filters.update(name_of=name_of, differences=review.differences)
        self.templates.globals.update(
            pile=pile,
            form_at=self.form,
            excerpt=excerpt,
            marked_answer=review.marked_answer,
        )

    def form(self, address: str) -> Form:
        pile = self.pile
        match address.split("/"):
            case ["mark", paper, name]:
                return MarkForm(pile, pile.papers[paper], name)
            case ["flag", paper]:
                return FlagForm(pile, pile.papers[paper])
            case ["points", name]:
                return PointsForm(pile, pile.items[name])
            case ["decision", student, kind]:
                return review.DecisionForm(pile, student, kind)
        raise KeyError(address)

    def frame(self) -> str:
        return self._render("frame")

    def view(self, path: str, marker: str) -> dict[str, Any]:
        """The HTML for `path`, with the path that it turned out to mean."""
        pile, answer = self.pile, ""
        match path.split("/"):
            case [""]:
                taken = self.markers.open_elsewhere(marker)
                html = self._render("overview", cases=review.cases(pile), taken=taken)
            case ["next", name, after]:
                paper = self._next(pile.items[name], after, marker)
                return self.view(f"answer/{name}/{paper.id}" if paper else "", marker)
            case ["answer", name, id]:
                answer = f"mark/{id}/{name}"
                html = self._answer(pile.items[name], pile.papers[id])
            case ["notebook", id, *place]:
                html = self._notebook(pile.papers[id], "".join(place))
                answer = self.markers.open.get(marker, "")  # they are coming back to it
            case ["scheme", name]:
                html = self._scheme(pile.items[name])
            case ["review"]:
                html = self._render("queue", cases=review.cases(pile))
            case ["review", student] if student not in pile.standings:
                return self.view("review", marker)  # a decision has left them out
            case ["review", student]:
                html = self._case(student)
            case _:
                raise KeyError(path)
        shown = {"path": path, "html": html, "answer": answer}
        return shown | self.presence(answer, marker)

    def presence(self, answer: str, marker: str) -> dict[str, Any]:
        """Note what a marker has open, and say how the others are getting on."""
        self.markers.report(marker, answer)
        elsewhere = self.markers.open_elsewhere(marker)
        item = self.pile.items.get(answer.rpartition("/")[2])
        return {
            "progress": self._render("progress", item=item, others=len(elsewhere)),
            "shared": answer in elsewhere,
        }

    def _next(self, item: Item, after: str, marker: str) -> Paper | None:
        """The next that awaits marking and that no one has open, going round."""
        taken = self.markers.open_elsewhere(marker)
        free = [
            paper
            for paper in self.pile.awaiting(item)
            if paper.id != after and f"mark/{paper.id}/{item.name}" not in taken
        ]
        return min(free, key=lambda paper: (paper.id < after, paper.id), default=None)

    def _answer(self, item: Item, paper: Paper) -> str:
        papers = list(self.pile.papers.values())
        return self._render(
            "answer",
            item=item,
            paper=paper,
            before=papers[paper.number - 2],
            after=papers[paper.number % len(papers)],
        )

    def _notebook(self, paper: Paper, place: str) -> str:
        return self._render(
            "notebook",
            paper=paper,
            verdicts={verdict.test: verdict for verdict in paper.outcome.verdicts},
            place=place,
        )

    def _scheme(self, item: Item) -> str:
        ticked = [
            paper.entry.criteria(item.name) for paper in self.pile.papers.values()
        ]
        return self._render(
            "scheme",
            item=item,
            criteria=self.pile.gradebook.schemes[item.name].criteria,
            counts=Counter(p for one in ticked for p, c in enumerate(one) if c.ticked),
            ticked=sum(map(bool, ticked)),
        )

    def _case(self, student: str) -> str:
        later = (
            c for c in review.cases(self.pile) if c.student > student and c.reasons
        )
        case = review.Case(self.pile, student)
        return self._render("case", case=case, following=next(later, None))

    def _render(self, template: str, **values: Any) -> str:
        return self.templates.get_template(f"{template}.html").render(**values)
