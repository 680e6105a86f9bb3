"""From one submitted notebook to its verdicts.

`Assignment` describes the homework, `read_notebook` opens a submission, and `Grader`
rebuilds it on the master, runs it and tests it. Three processes take part:

- the grader's (``grader``, ``attempt``), which passes messages and enforces limits;
- the student's (``student``), in the sandbox, which never sees a test;
- the judge's (``judge``), which runs the tests and never runs a student's code.

Names load on first use, so that each process imports only its own part.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
