"""Make notebook outputs from the student's reports, trusting none of them."""

import builtins
import re
from typing import Any, NamedTuple

MAX_TEXT = 20_000
MAX_OUTPUTS = 100
MAX_LINE = 200
#: Characters of output kept for a whole notebook.
MAX_TOTAL = 30 * 2**20
MEDIA_TYPES = (
    "text/plain",
    "text/html",
    "text/markdown",
    "text/latex",
    "image/png",
    "image/jpeg",
)
_BUILT_IN_ERRORS = {"LinAlgError"} | {
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
}

# Errors that may come from how a notebook is run here, and not from a mistake in it.
_CIRCUMSTANCES = {"ImportError", "OSError", "EOFError", "SystemExit"}
# Or from the student's having other versions: Python 3.12 allows more in an f-string.
_OTHER_VERSION = re.compile(
    r"SyntaxError: f-string"
    r"|AttributeError: (module \S+ has no attribute|.* was removed)"
)


class Raised(NamedTuple):
    """An exception in the student's process: its class and bases, by name."""

    classes: tuple[str, ...]
    message: str
    line: str

    @classmethod
    def parse(cls, report: Any) -> "Raised":
        report = report if isinstance(report, dict) else {}
        classes = tuple(_text(name, 60) for name in _items(report.get("classes"), 20))
        message = " ".join(_text(report.get("message", ""), 300).split())
        return cls(
            classes or ("Error",), message, _text(report.get("line", ""), MAX_LINE)
        )

    @property
    def is_circumstantial(self) -> bool:
        return not _CIRCUMSTANCES.isdisjoint(self.classes) or bool(
            _OTHER_VERSION.match(str(self))
        )

    def without_data(self, code: str) -> "Raised":
        """Only the kind of error, and its line if that is in the student's `code`.

        The message and the name of a class could hold a hidden test's inputs.
        """
        kinds = [c for c in self.classes if c in _BUILT_IN_ERRORS]
        is_theirs = any(
            line.strip()[:MAX_LINE] == self.line for line in code.splitlines()
        )
        return Raised(tuple(kinds) or ("Error",), "", self.line if is_theirs else "")

    def __str__(self) -> str:
        message = f": {self.message}" if self.message else ""
        return self.classes[0] + message + (f" (at `{self.line}`)" if self.line else "")


def parse_outputs(reported: Any) -> list[dict]:
    outputs: list[dict] = []
    for item in _items(reported, 2 * MAX_OUTPUTS):
        match item:
            case {"name": "stdout" | "stderr" as name, "text": str(text)}:
                text = _text(text, 2 * MAX_TEXT)
                outputs.append({"output_type": "stream", "name": name, "text": text})
            case {"data": dict(data)}:
                kept = {k: _text(data[k], MAX_TOTAL) for k in MEDIA_TYPES if k in data}
                outputs.append(
                    {"output_type": "display_data", "data": kept, "metadata": {}}
                )
    return outputs


def size(output: dict) -> int:
    return len(output.get("text", "")) + sum(map(len, output.get("data", {}).values()))


def error_output(name: str, message: str) -> dict:
    return {
        "output_type": "error",
        "ename": name,
        "evalue": message,
        "traceback": [f"{name}: {message}"],
    }


def _items(value: Any, most: int) -> list:
    return value[:most] if isinstance(value, list) else []


def _text(value: Any, most: int) -> str:
    text = value[:most] if isinstance(value, str) else ""
    return text.encode(errors="replace").decode()
