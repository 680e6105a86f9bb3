import json
import tracemalloc

import pytest

from kernelkit_course.engine import UnreadableNotebook, read_notebook, reading

NOTEBOOK = {"cells": [{"cell_type": "code", "source": ["σ = 1\r\n", "σ"]}]}
TEXT = json.dumps(NOTEBOOK, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_however_an_editor_saved_it(encoding, newline):
    notebook = read_notebook(TEXT.replace("\n", newline).encode(encoding))
    assert notebook.cells[0].source == "σ = 1\nσ"


def test_the_old_format():
    old = {"worksheets": [{"cells": [{"cell_type": "code", "input": ["x"]}]}]}
    assert read_notebook(json.dumps(old).encode()).cells[0].source == "x"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (TEXT.encode()[:40], "truncated"),
        (b"%PDF-1.7\n\xff", "PDF"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"PK\x03\x04", "zip"),
        (b"def f(): pass", "not JSON"),
        (b'{"cells": [\n<<<<<<< HEAD\n', "merge conflict"),
        (b'{"cells": ["caf\xe9"]}', "UTF-8"),
        (b"[1]", "cells"),
        (b'{"cells": [{"cell_type": "Code"}]}', "type 'Code'"),
        (b'{"cells": [3]}', "cells"),
        (b'{"cells": [{"cell_type": "code", "source": 3}]}', "cells"),
        pytest.param(b"[" * 10**6, "nested", id="deep"),
        pytest.param(json.dumps({"cells": [{}] * 2001}).encode(), "2000", id="long"),
    ],
)
def test_unreadable_files_give_the_cause(data, cause):
    with pytest.raises(UnreadableNotebook, match=cause):
        read_notebook(data)


@pytest.mark.parametrize(
    ("start", "unit", "end", "cause"),
    [
        (b'{"cells": [], "metadata": [', b"[],", b"[]]}", "3 million values"),
        (b'{"cells": [{"cell_type": "raw", "source": "', b"ab ", b'"}]}', "of text"),
    ],
)
def test_a_file_that_would_swell_in_memory_is_refused(start, unit, end, cause):
    data = start + unit * 30_000_000 + end
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableNotebook, match=cause):
            read_notebook(data)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(data)
    finally:
        tracemalloc.stop()


def test_size_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    (tmp_path / "big.ipynb").write_text(TEXT, encoding="utf-8")
    with pytest.raises(UnreadableNotebook, match="larger"):
        read_notebook(tmp_path / "big.ipynb")
