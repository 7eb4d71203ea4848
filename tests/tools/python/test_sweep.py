import functools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from distributed import Client, LocalCluster

import warpglass as wg

GRID = {"device": "tiny", "sm_count": [1, 4], "matmul": ["naive", "tiled"], "n": [32, -1, 64]}


def make_product(fatal=None):
    """A local function, so that workers get it by value. With `fatal`, one point kills the first worker it meets."""

    def product(n, sm_count, matmul):
        if fatal and (n, sm_count, matmul) == (64, 1, "tiled") and not fatal.exists():
            fatal.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        x = wg.ones(n, n, dtype=wg.float32)
        with wg.profile() as run:
            y = x @ x
        drawn = wg.Linear(1, 1).W.item()
        return {"kernel": run.launches[0].kernel, "ns": run.launches[0].time_ns, "sum": y.sum().item(), "drawn": drawn}

    return product


@pytest.fixture(scope="module")
def serial():
    return wg.sweep(make_product(), GRID, workers=0)


def test_each_point_has_its_device_and_a_failed_one_has_its_error(serial):
    assert list(serial.columns[:4]) == list(GRID)
    failed, passed = serial[serial.n < 0], serial[serial.n > 0]
    assert len(failed) == 4 and failed.error.str.contains("InputError: .*negative length").all()
    assert passed.error.isna().all() and (passed["sum"] == passed.n**3).all()
    assert all(f"matmul_{row.matmul}" in row.kernel for row in passed.itertuples())
    times = passed[passed.n == 64].pivot(index="matmul", columns="sm_count", values="ns")
    assert (times[1] > 2 * times[4]).all()


@pytest.mark.parametrize("kill", [False, True])
def test_two_worker_processes_give_the_serial_table(serial, kill, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster.scheduler_address) as client:
        workers = set(client.run(os.getpid).values())
        table = wg.sweep(make_product(tmp_path / "victim" if kill else None), GRID, client=client)
    pandas.testing.assert_frame_equal(table, serial, check_exact=True)
    assert len(workers - {os.getpid()}) == 2
    if kill:
        assert int((tmp_path / "victim").read_text()) in workers


def test_a_plain_script_sweeps_in_local_processes_and_survives_a_point_that_ends_them(tmp_path):
    (tmp_path / "script.py").write_text("""
import os, dask, warpglass as wg
dask.config.set({"distributed.scheduler.allowed-failures": 0, "distributed.deploy.lost-worker-timeout": "10 ms"})
def work(n):
    return os.getppid() if n else os._exit(1)
table = wg.sweep(work, {"n": [1, 0, 2]}, workers=1)
print((table.result == os.getpid()).tolist(), table.error.str[:12].fillna("").tolist())
""")
    result = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True, timeout=240
    )
    assert result.stdout.splitlines()[-1] == "[True, False, True] ['', 'KilledWorker', '']"


def test_an_interrupted_sweep_resumes_and_tries_its_failures_again(tmp_path):
    calls, path = [], tmp_path / "sweep.jsonl"

    def square(n):
        calls.append(n)
        if calls in ([1, 2], [1, 2, 3, 4]):
            raise RuntimeError if n == 2 else KeyboardInterrupt
        return (wg.tensor(n) ** 2).item()

    sweep = functools.partial(wg.sweep, grid={"n": range(1, 6), "mode": "functional"}, workers=0)
    with pytest.raises(KeyboardInterrupt):
        sweep(square, resume=path)
    path.write_bytes(path.read_bytes() + b'{"point": "cut sh')
    resumed = sweep(square, resume=path)
    assert calls == [1, 2, 3, 4, 2, 4, 5]
    assert resumed.result.tolist() == [1, 4, 9, 16, 25]
    pandas.testing.assert_frame_equal(sweep(square, resume=path), resumed)
    assert len(calls) == 7
    with pytest.raises(wg.InputError, match="holds a sweep of .*square"):
        sweep(lambda n: n, resume=path)


def test_mistakes_are_refused_before_anything_runs(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for grid, options, message in [
        ({"sm_cont": [1]}, {}, "is it 'sm_count'"),
        ({"n": range(10**12)}, {}, "at most 100,000 points"),
        ({"n": [1]}, {"resume": tmp_path / "notes.txt"}, "not the file of a sweep"),
    ]:
        with pytest.raises(wg.InputError, match=message):
            wg.sweep(lambda n: n, grid, **options)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_work_on_a_tensor_from_outside_fails_the_point_unless_it_is_moved():
    outside = wg.ones(64, 64, dtype=wg.float32)
    grid = {"device": "tiny", "sm_count": [1, 4]}

    def stray():
        return (outside @ outside).sum().item() + wg.ones(1).item()

    def moved():
        x = outside.to(wg.current_device())
        return (x @ x).sum().item()

    def on_purpose():
        with outside.backend:
            return outside.sum().item()

    for workers in (0, 1):
        table = wg.sweep(stray, grid, workers=workers)
        assert table.error.str.contains(r"made outside it.*to\(wg.current_device\(\)\)").tolist() == [True, True]
    table = wg.sweep(moved, grid, workers=0)
    assert table.result.tolist() == [64**3] * 2 and table.kernel_ns[0] > table.kernel_ns[1]
    assert wg.sweep(on_purpose, {}, workers=0).result.tolist() == [64**2]


def test_no_column_is_lost_where_names_meet(tmp_path):
    def clash(n, launches):
        wg.ones(1)
        with wg.profile():
            wg.ones(1)
        return {"n": -n, "result_n": 7, "error": 0.5, "time_ns": 3, "launches": launches}

    for _ in range(2):
        table = wg.sweep(clash, {"device": "tiny", "n": 1, "launches": 9}, workers=0, resume=tmp_path / "sweep.jsonl")
        row = table.iloc[0].to_dict()
        assert row.pop("device_time_ns") >= row.pop("kernel_ns") > 0 < row.pop("instructions")
        grid = {"device": "tiny", "n": 1, "launches": 9}
        returned = {"result_result_n": -1, "result_n": 7, "result_error": 0.5, "time_ns": 3}
        assert row == grid | returned | {"device_launches": 2, "error": None}


SCRIPT = """
import functools, numpy as np, warpglass as wg, helpers
SCALE, SETTINGS, TABLE, calls = 2, {"shift": [1]}, np.arange(3), []

class Model:
    def __init__(self):
        self.weight = 5
    def size(self):
        return 11

model = Model()

@functools.cache
def cached():
    return 13

def make(captured):
    @wg.no_grad()
    def work(n, default=17):
        import lazy
        calls.append(n)
        out = np.zeros(1, np.int32)
        wg.compile(f"kernel{n}.ptx")["store"][1, 1](out)
        parts = SCALE, SETTINGS["shift"][0], TABLE[2], model.weight, model.size(), cached(), captured, default
        return 19 + sum(parts) + out[0] + helpers.offset() + lazy.OFFSET + wg.current_device().figures["sm_count"]
    return work

grid = [{"n": 1, "device": "tiny"}, {"n": 2, "device": "mine.toml"}]
results = wg.sweep(make(23), grid, workers=0, resume="sweep.jsonl").result.tolist()
"""
STORE = """.version 7.8
.target sm_80
.address_size 64
.visible .entry store(.param .u64 out) {
  .reg .u64 %out;
  ld.param.u64 %out, [out];
  st.global.u32 [%out], 29;
  ret;
}"""


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        ("script", "import functools", "# Only a comment.\nunused = 1\nimport functools", []),
        ("script", "19 +", "20 +", [1, 2]),
        ("script", "= 2, {", "= 3, {", [1, 2]),
        ("script", "[1]}", "[2]}", [1, 2]),
        ("script", "arange(3)", "arange(1, 4)", [1, 2]),
        ("script", "weight = 5", "weight = 6", [1, 2]),
        ("script", "11", "12", [1, 2]),
        ("script", "13", "14", [1, 2]),
        ("script", "17", "18", [1, 2]),
        ("script", "23", "24", [1, 2]),
        ("helpers.py", "31", "32", [1, 2]),
        ("lazy.py", "37", "38", [1, 2]),
        ("kernel1.ptx", "29", "30", [1]),
        ("mine.toml", "= 3", "= 4", [2]),
    ],
)
def test_a_resumed_sweep_runs_again_the_points_that_an_edit_makes_stale(file, old, new, stale, tmp_path, monkeypatch):
    files = {"script": SCRIPT, "helpers.py": "def offset(): return 31", "lazy.py": "OFFSET = 37"}
    files |= {"kernel1.ptx": STORE, "kernel2.ptx": STORE, "mine.toml": 'base = "tiny"\nsm_count = 3'}
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(files):
        for name, text in files.items():
            Path(name).write_text(text)
        names = {"__name__": "__main__"}
        exec(files["script"], names)  # noqa: S102
        for module in ("helpers", "lazy"):
            sys.modules.pop(module, None)
        return names["calls"], names["results"]

    _, before = run(files)
    assert run(files | {file: files[file].replace(old, new)}) == (
        stale,
        [x + (n in stale) for n, x in enumerate(before, 1)],
    )
    assert run(files) == ([], before)


def test_a_journal_of_the_first_release_opens_whole_and_can_then_go_stale(tmp_path):
    stored = Path(__file__).parents[2] / "data/a38ec70/sweep.jsonl"
    path = shutil.copy(stored, tmp_path)

    def sweep(result):
        def product(n):
            return {"sum": result}

        product.__qualname__ = "product"
        return wg.sweep(product, {"device": "tiny", "matmul": ["naive", "tiled"], "n": [8, 16]}, workers=0, resume=path)

    rows = [json.loads(line)["row"] for line in stored.read_text().splitlines()[1:]]
    for _ in range(2):
        table = sweep(0)
        assert (table["sum"].tolist(), table.n.tolist(), table.result_n.tolist()) == (
            [512, 4096] * 2,
            [8, 16] * 2,
            [64, 256] * 2,
        )
        assert table.time_ns.tolist() == [row["time_ns"] for row in rows]
    assert sweep(1)["sum"].tolist() == [1] * 4
