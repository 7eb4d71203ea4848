"""`warpglass report`, and the files that it refuses."""

import gzip
import json

import pytest


def test_a_saved_run_gives_the_page_that_the_run_wrote(warpglass, sample, tmp_path):
    warpglass("report", sample.json_path, "-o", tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == sample.html_path.read_bytes()


def test_a_run_saved_by_a_windows_editor_gives_the_same_page(warpglass, sample, tmp_path):
    path = tmp_path / "My Run.JSON"
    path.write_bytes(b"\xef\xbb\xbf" + sample.json_path.read_bytes().replace(b"\n", b"\r\n"))
    warpglass("report", path)
    assert (tmp_path / "My Run.html").read_bytes() == sample.html_path.read_bytes()


def test_the_page_never_replaces_its_run(warpglass, sample, tmp_path):
    path = tmp_path / "run.html"
    path.write_bytes(sample.json_path.read_bytes())
    assert "would replace the run" in warpglass("report", path, status=2).stderr
    assert path.read_bytes() == sample.json_path.read_bytes()


def test_a_run_cut_anywhere_is_called_truncated(warpglass, sample, tmp_path):
    whole = sample.json_path.read_bytes()
    after_an_object = whole.index(b"},\n") + 1
    for size in [1, 9, after_an_object, *range(100, len(whole), len(whole) // 10), len(whole) - 2]:
        (tmp_path / "cut.json").write_bytes(whole[:size])
        assert "cut.json is truncated" in warpglass("report", tmp_path / "cut.json", status=2).stderr, size
    assert not (tmp_path / "cut.html").exists()


RUN = {"format": 1, "kernels": [], "launches": [], "findings": []}
KERNEL = {"name": "k", "launches": 1, "metrics": {}, "lines": []}


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [
        pytest.param(b"", "it is empty", id="empty"),
        pytest.param(b"<!doctype html>", "it is not a JSON object", id="html"),
        pytest.param(gzip.compress(b"{}"), "it is not a JSON object", id="gzip"),
        pytest.param(json.dumps(RUN).encode("utf-16"), "is in UTF-16", id="utf-16"),
        pytest.param(b'{"format": 1,\n oops}\n', "line 2 is not valid JSON", id="malformed"),
        pytest.param(b'{"format": 1e999}', "a number that is too large", id="overflow"),
        pytest.param(b'{"a":' * 100_000, "too deep", id="deep"),
        pytest.param(b'{"a":' + b"[" * 32 + b"]" * 32 + b"}", "too deep", id="33 levels"),
        pytest.param(b'{"a":' + b"[" * 31 + b"]" * 31 + b"}", "it has no 'format'", id="32 levels"),
        pytest.param({"a": [{key: {} for key in range(1001)}]}, "too wide", id="1001 members"),
        pytest.param({"a": [{key: {} for key in range(1000)}] * 2}, "it has no 'format'", id="1000 members"),
        ({"traceEvents": []}, "it has no 'format'"),
        ({"format": "1"}, "its 'format' is of the wrong type"),
        ({"format": 1, "devices": []}, "it has no 'kernels'"),
        ({"format": 2}, "is in format 2, from a newer Warpglass"),
        (RUN | {"kernels": [7]}, "it has no 'kernels[0].name'"),
        (RUN | {"kernels": [KERNEL | {"metrics": {"m": "1"}}]}, "its 'kernels[0].metrics.m' is not a number"),
    ],
)
def test_other_files_are_refused_with_the_reason(warpglass, tmp_path, contents, complaint):
    path = tmp_path / "other.json"
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
    message = warpglass("report", path, status=2).stderr
    assert "other.json" in message
    assert complaint in message
