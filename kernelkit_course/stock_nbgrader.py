"""What nbgrader_config.py adds to nbgrader's own commands, so that they leak no key."""

import ast
import builtins
import re

from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader import utils
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearMarkScheme,
    NbGraderPreprocessor,
)

from kernelkit_course.engine.assignment import with_known_metadata


class KeepKnownMetadata(NbGraderPreprocessor):
    """For generate_assignment: release only the metadata that `release` does."""

    def preprocess(
        self, nb: NotebookNode, resources: dict
    ) -> tuple[NotebookNode, dict]:
        return with_known_metadata(nb), resources


class KeepSecrets(NbGraderPreprocessor):
    """For generate_feedback: take out hidden tests, mark schemes and outputs.

    nbgrader runs tests and answers in one kernel, so any output could repeat a hidden
    test. A failure is told in its author's words alone.
    """

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict, index: int
    ) -> tuple[NotebookNode, dict]:
        is_test = utils.is_grade(cell) and not utils.is_solution(cell)
        if cell.cell_type == "code":
            errors = [o for o in cell.outputs if is_test and o.output_type == "error"]
            cell.outputs = [
                new_output("stream", text=_explain(error, cell.source))
                for error in errors[:1]
            ]
        if is_test or utils.is_task(cell):  # nbgrader has restored these from the key
            for step in (ClearHiddenTests, ClearMarkScheme):
                step(parent=self).preprocess_cell(cell, resources, index)
        return cell, resources


def _explain(error: NotebookNode, test: str) -> str:
    if error.ename != "AssertionError":
        is_builtin = isinstance(getattr(builtins, error.ename, None), type)
        return f"Failed: {error.ename if is_builtin else 'an error'} was raised."
    for words in _messages(test):
        if re.fullmatch(".*".join(map(re.escape, words)), error.evalue, re.DOTALL):
            return f"Failed: {'…'.join(words)}"
    return "Failed."


def _messages(test: str) -> list[list[str]]:
    """The message of each assert, cut where a value goes in. The fullest come first."""
    messages = []
    for node in ast.walk(ast.parse(test)):
        if isinstance(node, ast.Assert) and node.msg:
            words = [""]
            parts = (
                node.msg.values if isinstance(node.msg, ast.JoinedStr) else [node.msg]
            )
            for part in parts:
                if isinstance(part, ast.Constant):
                    words[-1] += str(part.value)
                else:
                    words.append("")
            messages.append(words)
    return sorted(filter(any, messages), key=lambda words: -len("".join(words)))
