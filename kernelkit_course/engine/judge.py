"""The trusted process: it runs test cells, in which each answer is a stand-in.

Calling a stand-in sends plain data to the student's process and brings plain data
back. Nothing else of the student's enters, and the test's source never leaves.
"""

import builtins
import os
import random
import sys
import traceback
import warnings
from typing import Any

import numpy as np

from kernelkit.course import rules
from kernelkit_course.engine import plain
from kernelkit_course.engine.limits import limit_own_memory
from kernelkit_course.engine.outputs import Raised
from kernelkit_course.engine.wire import Channel, Disconnected, Message

_FILENAME = "<test cell>"
_MAX_MESSAGE = 800


class _Failure(BaseException):
    """Ends a test at once; not an Exception, which the test might be expecting."""

    def __init__(self, message: str, **findings: Any):
        self.verdict = {"message": message, **findings}


class _Answer:
    """Stands in for one of the student's functions."""

    def __init__(self, channel: Channel, name: str):
        self.channel, self.__name__ = channel, name

    def __repr__(self) -> str:
        return f"<function {self.__name__}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = plain.dumps((args, kwargs))
        except plain.NotPlain as error:
            fault = (
                f"the test passes {error} to {self.__name__}: that is not plain data"
            )
            raise _Failure(fault, doubt=fault) from None
        result, changed = self.request("call", data)
        plain.copy_into((args, kwargs), changed)
        return result

    def request(self, op: str, data: bytes = b"") -> tuple[Any, Any]:
        name = self.__name__
        request = {"op": op, "name": name, "errstate": np.geterr()}
        reply, data = self.channel.ask(request, data)
        if reply.get("stopped"):
            raise _Failure("")  # the grader knows why
        if reply.get("missing"):
            raise _Failure(f"{name} is not defined.", undefined=True)
        if reply.get("function"):
            return self, None
        if "error" in reply:
            raised = Raised.parse(reply["error"])
            error = _nearest_builtin(raised, Exception)
            error.raised_by = name, raised
            raise error
        try:
            if "not_plain" in reply:
                raise plain.NotPlain(
                    Raised.parse({"message": reply["not_plain"]}).message
                )
            result, changed = plain.loads(data)
        except plain.NotPlain as error:
            fault = f"{name} gives {error}, not an array, number, string, list or dict"
            raise _Failure(f"{fault}.", doubt=fault) from None
        for warning in reply.get("warnings", ()):
            warnings.warn(
                _nearest_builtin(Raised.parse(warning), Warning), stacklevel=3
            )
        return result, changed


def main() -> None:
    channel = Channel.from_standard_streams()
    try:
        setup, _ = channel.receive()
        os.chdir(setup["handout"])
        sys.path.append(setup["handout"])
        limit_own_memory(2 * setup["memory_bytes"])
        channel.send({"ready": True})
        while True:
            channel.send({"op": "verdict", **run_test(channel, channel.receive()[0])})
    except Disconnected:
        os._exit(0)


def run_test(channel: Channel, test: Message) -> Message:
    """Run one test cell in a namespace of its own, and say how it went."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    notebook = rules.NotebookUnderTest(test["cells"])
    namespace = {"__name__": "__main__", rules.NOTEBOOK: notebook}
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate():
            for name in test["takes"]:
                namespace[name], _ = _Answer(channel, name).request("get")
            exec(compile(test["source"], _FILENAME, "exec", optimize=0), namespace)
        verdict = {"passed": True}
    except Disconnected:
        raise
    except _Failure as failure:
        verdict = failure.verdict
    except BaseException as error:  # pytest's failures are not Exceptions
        verdict = _explain(error, test)
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
    message = str(verdict.get("message", "")).encode(errors="replace").decode()
    return {**verdict, "message": message[:_MAX_MESSAGE], "unclear": notebook.unclear}


def _explain(error: BaseException, test: Message) -> Message:
    if hasattr(error, "raised_by"):
        name, raised = error.raised_by
        if "NotImplementedError" in raised.classes:
            return {"message": f"{name} reached `raise NotImplementedError()`."}
        return {
            "message": f"{name} raised {raised}",
            "raised": True,
            "undefined": "NameError" in raised.classes,
            "doubt": f"{name} raised {raised}" if raised.is_circumstantial else "",
        }
    text = str(error).strip()
    if isinstance(error, rules.BarredLibrary):
        return {"message": text, "barred": True}
    if isinstance(error, AssertionError) or not isinstance(error, Exception):
        return {"message": text or _failed_line(error, test)}
    problem = f"{type(error).__name__}: {text}"
    if isinstance(error, ImportError | OSError | NameError):
        return {
            "message": "The test itself could not run.",
            "doubt": f"the test itself raised {problem}",
        }
    return {
        "message": f"The test could not use your result ({problem}). Does it have the "
        "type and shape asked for, and does your function `return` it?"
    }


def _failed_line(error: BaseException, test: Message) -> str:
    """Quote an assert that has no message, but only if the student has seen it."""
    frames = traceback.extract_tb(error.__traceback__)
    numbers = [f.lineno for f in frames if f.filename == _FILENAME and f.lineno]
    line = test["source"].split("\n")[numbers[-1] - 1] if numbers else None
    if line and line in test["visible_source"].split("\n"):
        return f"This check failed: {line.strip()}"
    return "A hidden check failed."


def _nearest_builtin(raised: Raised, base: type[Exception]) -> Any:
    known = {**vars(builtins), "LinAlgError": np.linalg.LinAlgError}
    for name in raised.classes:
        kind = known.get(name)
        # These take several arguments, so their bases stand in for them.
        if name.startswith("Unicode") or name.endswith("Group"):
            continue
        if isinstance(kind, type) and issubclass(kind, base):
            return kind(raised.message)
    return base(raised.message)
