"""Which answer each marker has open, so that no two are given the same one."""

import json
import time
from contextlib import suppress
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.folder import write

# A browser lets a tab in the background report only once a minute.
PATIENCE_SECONDS = 150


class Markers:
    """A marker is a browser tab. The file lets them all go on after a restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.open: dict[str, str] = {}
        with suppress(OSError, ValueError):
            if time.time() - path.stat().st_mtime < PATIENCE_SECONDS:
                self.open = json.loads(path.read_bytes())
        self.heard = dict.fromkeys(self.open, time.monotonic())

    def report(self, marker: str, answer: str) -> None:
        """`answer` is the address of a mark, or "" if the marker has none open."""
        now = self.heard[marker] = time.monotonic()
        self.open[marker] = answer
        self.heard = {m: t for m, t in self.heard.items() if now - t < PATIENCE_SECONDS}
        self.open = {m: a for m, a in self.open.items() if a and m in self.heard}
        with suppress(CourseError):  # marks do not depend on it
            write(self.path, json.dumps(self.open))

    def open_elsewhere(self, marker: str) -> set[str]:
        recently = time.monotonic() - PATIENCE_SECONDS
        return {
            answer
            for other, answer in self.open.items()
            if other != marker and self.heard[other] > recently
        }
