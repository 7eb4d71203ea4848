"""The kit, with the simulator in the place of a GPU."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
KIT = HERE.parents[2] / "tools/calibrate"


def calibrate(*arguments, status=0, **options):
    command = [sys.executable, "-B", KIT / "calibrate.py", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, warpglass):
    folder = tmp_path_factory.mktemp("kit") / "the lab's card"
    nvcc = subprocess.check_output(["bash", "-c", warpglass("env").stdout + "\ncommand -v nvcc"], text=True).strip()
    settings = {"WARPGLASS_DEVICE": str(HERE / "lab.toml"), "WARPGLASS_MODE": "timed", "WARPGLASS_CHECK": "memory"}
    options = ["--effort", "1", "--size", "256", "--nvcc", nvcc, "--ncu", Path(nvcc).with_name("ncu")]
    calibrate("record", folder, *options, env=os.environ | settings)
    return folder


def compare(folder, build, *options, **expected):
    return calibrate("compare", folder, "--warpglass", build / "bin/warpglass", *options, **expected)


def test_record_recovers_the_figures_of_the_device(recorded, warpglass):
    true = tomllib.loads(warpglass("devices", HERE / "lab.toml").stdout)
    found = tomllib.loads((recorded / "device.toml").read_text())
    assert found["name"] == "the lab's card"
    # What the kit does not measure only divides what it does.
    assert set(tomllib.loads((HERE / "lab.toml").read_text())) - set(found) == {"l2_slices", "dram_channels"}
    # These two are small differences of large latencies.
    loose = {"l2_far_extra_latency", "l2_atomic_extra_latency"}
    for key in found.keys() - {"base", "name", "description"}:
        if isinstance(true[key], str):
            assert found[key] == true[key], key
        else:
            assert found[key] == pytest.approx(true[key], rel=0.2 if key in loose else 0.04), key


def test_the_recovered_device_predicts_the_kernels(recorded, build):
    printed = compare(recorded, build, "--kernels-only").stdout
    assert float(re.findall(r"mean error ([\d.]+)%", printed)[0]) < 4
    assert "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum: equal in 14 of 14 kernels" in printed
    assert "differs" not in printed


def test_compare_shows_what_disagrees(recorded, build, tmp_path):
    measured = json.loads((recorded / "measured.json").read_text())
    measured["microbenchmarks"] = {"shuffle threads=32": 58}
    measured["kernels"]["saxpy"]["checksum"] *= 2
    measured["kernels"]["jacobi"]["metrics"]["smsp__inst_executed.sum"] *= 2
    shutil.copy(recorded / "device.toml", tmp_path)
    (tmp_path / "measured.json").write_text(json.dumps(measured))
    printed = compare(tmp_path, build).stdout
    assert re.search(r"shuffle threads=32 +58 +29[.\d]* +-(50\.0|49\.9)%", printed)
    assert re.search(r"saxpy .*its output differs", printed)
    assert re.search(r"inst_executed.sum: equal in 13 of 14 kernels\n +jacobi .*-50\.0%", printed)


def test_a_recording_is_not_overwritten(recorded):
    assert "is there already" in calibrate("record", recorded, status=2).stderr


@pytest.mark.parametrize(
    ("text", "complaint"), [("{", "not as 'record' wrote it"), ('{"format": 2}', "has format 2"), ("[]", "not as")]
)
def test_a_damaged_recording_is_named(text, complaint, build, tmp_path):
    (tmp_path / "measured.json").write_text(text)
    assert complaint in compare(tmp_path, build, status=1).stderr


def test_a_missing_compiler_is_named(tmp_path):
    assert "cannot find the program no-nvcc" in calibrate("record", tmp_path, "--nvcc", "no-nvcc", status=1).stderr
