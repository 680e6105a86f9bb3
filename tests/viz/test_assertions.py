import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import nbformat
import pytest

from kernelkit import soft_assertions
from kernelkit.viz.pictures import BOOK_PICTURES

ROOT = Path(__file__).parents[2]


def test_a_true_claim_is_silent(capsys):
    with soft_assertions():
        warnings.warn("from a hidden cell", stacklevel=1)
        assert len("ab") == 2
    assert capsys.readouterr() == ("", "")


def test_an_error_on_the_way_to_a_claim_becomes_a_note(capsys):
    with soft_assertions():
        [].pop()
    assert capsys.readouterr().out.endswith(
        "did not pass: [].pop()\nIndexError: pop from empty list\n"
    )


def test_the_note_quotes_the_whole_statement(capsys):
    with soft_assertions():
        for n in [1]:
            assert (
                n > 0  # on two lines
                and n > 1
            )
    assert capsys.readouterr().out.endswith("did not pass: assert n > 0 and n > 1\n")


def test_an_interrupt_still_stops_the_notebook():
    with pytest.raises(KeyboardInterrupt), soft_assertions():
        raise KeyboardInterrupt


def test_a_false_claim_stops_the_book(monkeypatch, tmp_path):
    monkeypatch.setenv(BOOK_PICTURES, str(tmp_path))
    with pytest.raises(AssertionError), soft_assertions():
        assert len("ab") == 3


def test_a_false_claim_or_a_stray_warning_fails_the_suite(tmp_path):
    claim = "with kk.soft_assertions():\n    assert 1 + 1 == {}\n".format
    narrow = "kk.KernelRidge(kk.RBF(0.01)).fit(range(20), range(20))"
    explorer = "kk.explore(lambda ax, a: None, a=[1])"
    code = ["import kernelkit as kk", claim(2), claim(3), narrow, explorer]
    solution = f"<details>\n```python\n{claim(4)}```\n</details>"
    cells = [*map(nbformat.v4.new_code_cell, code)]
    cells.append(nbformat.v4.new_markdown_cell(solution))
    (tmp_path / "lectures").mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells), tmp_path / "lectures/21.ipynb"
    )
    shutil.copy(ROOT / "conftest.py", tmp_path)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    failed = [
        line.split("::")[1].split(" - ")[0]
        for line in result.stdout.splitlines()
        if line.startswith("FAILED")
    ]
    assert failed == ["Cell 2", "Cell 3", "Solution 1"], result.stdout
