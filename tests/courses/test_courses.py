import subprocess
import sys
from pathlib import Path

import pytest


def lines_of(run, name):
    [kernel] = [kernel for kernel in run["kernels"] if kernel["name"] == name]
    return {(Path(line["file"]).name, line["line"]) for line in kernel["lines"]}


def test_numba_and_a_library_land_in_one_report_under_pytest(course):
    result = course.python("-m", "pytest", "numba_checks.py", status=101)
    assert "4 passed" in result.stdout
    names = ["numba_checks.bend_all", "numba_checks.reverse_grid", "add_one", "numba_checks.make_rotation.rotate"]
    assert result.launches == dict.fromkeys(names, 1)
    assert lines_of(result.run, names[0]) >= {course.place("numba_checks.py", word) for word in ("bend", "store")}
    assert {file for name in names for file, _ in lines_of(result.run, name)} == {"numba_checks.py", "library.cu"}
    assert len(result.bugs) == 1
    assert course.race_places(result.bugs) == {course.place("numba_checks.py", word) for word in ("stage", "take")}
    assert "staged[(cuda.threadIdx.x + 32) % 64]" in result.stderr


def test_a_pycuda_string_keeps_the_lines_of_its_python_file(course):
    # Whatever the student's folder is called.
    script = course.folder / "homework/pycuda/like_pycuda.py"
    script.parent.mkdir(parents=True)
    script.write_text((course.folder / script.name).read_text())
    result = course.python(script, status=101, PYTHONPATH=str(course.folder))
    assert course.race_places(result.bugs) == {course.place("like_pycuda.py", word) for word in ("stage", "take")}


def test_triton_launches_on_host_tensors_and_tunes_by_simulated_time(course):
    result = course.python("triton_checks.py", status=101)
    assert result.stdout == "1024\n"  # The other choice needs 6,250 blocks of one warp.
    assert result.launches == {"count": 1, "double": 1, "scale": 3}
    assert course.place("triton_checks.py", "scale") in lines_of(result.run, "scale")
    race, bug = result.bugs
    assert (race["kind"], race["severity"]) == ("race", "error")
    assert race["line"] == course.place("triton_checks.py", "count")[1]
    assert bug["kind"] == "out-of-bounds"
    assert (Path(bug["file"]).name, bug["line"]) == course.place("triton_checks.py", "overrun")


def test_forks_pools_and_subprocesses_add_up(course):
    result = course.python("processes.py", "family", status=101)
    assert result.launches == {"add_one": 7, "rotate": 1}
    assert len(result.run["launches"]) == 8
    each, whole = (result.run[part][0]["metrics"]["smsp__inst_executed.sum"] for part in ("launches", "kernels"))
    assert whole == 7 * each
    assert course.race_places(result.bugs) == {course.place("library.cu", word) for word in ("stage", "take")}
    assert "missing" not in result.stderr
    assert result.stderr.count("\nadd_one ") == 1


def test_a_fork_after_the_first_call_has_no_device_as_on_hardware(course):
    result = course.python("processes.py", "late_fork", status=7)
    assert result.stdout == "3\n"  # cudaErrorInitializationError
    assert "Fork before the first CUDA call" in result.stderr
    assert result.launches == {"add_one": 1}


def test_a_killed_process_keeps_its_first_error(course):
    result = course.python("processes.py", "killed", status=101)
    assert "some of its work is missing" in result.stderr
    assert course.race_places(result.bugs) == {course.place("library.cu", word) for word in ("stage", "take")}


def test_a_library_reaches_us_when_nvidias_runtime_is_loaded_too(course):
    (course.folder / "nvidia.cpp").write_text('extern "C" int cudaMallocManaged() { return 35; }\n')
    (course.folder / "nvidia.map").write_text("libcudart.so.13 { global: cuda*; };\n")
    command = ["c++", "-shared", "-fPIC", "nvidia.cpp", "-Wl,--version-script=nvidia.map", "-o", "nvidia.so"]
    subprocess.run(command, cwd=course.folder, check=True)
    assert course.python("processes.py", "beside_nvidia").stdout == "0\n"


def test_a_refusal_gets_past_a_runner_that_captures_output(course):
    (course.folder / "refused.py").write_text(
        "import ctypes\ndef test_ipc():\n    ctypes.CDLL('libcuda.so').cuIpcGetMemHandle(None, None)\n"
    )
    assert "cuIpcGetMemHandle is not supported" in course.python("-m", "pytest", "refused.py", status=103).stderr


def test_the_installations_sitecustomize_still_runs(course, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customised')\n")
    assert course.command("run", sys.executable, "--", "-c", "", PYTHONPATH=str(tmp_path)).stdout == "customised\n"


def test_tritons_add_softmax_and_matmul_match_numpy_through_compile(course):
    example = Path(__file__).parents[2] / "examples/triton_kernels.py"
    result = subprocess.run(
        [sys.executable, example], env=course.environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    errors = {line.split()[0]: float(line.split()[2]) for line in result.stdout.splitlines()[:3]}
    assert errors["add"] == 0
    assert errors["softmax"] < 1e-7
    assert errors["matmul"] < 1e-4
    assert "KernelWarning" not in result.stderr


def test_the_packages_own_devices_report_too(course):
    result = course.python("own_devices.py", status=101)
    assert result.stdout == "caught\n"
    assert result.launches == {"fill": 3}  # Another device cannot be added to them, and has a summary of its own.
    assert result.stderr.count("error: out-of-bounds") == 1
    assert "no CUDA call" not in result.stderr and "processes" not in result.stderr


@pytest.mark.parametrize("question", ["is_available", "init"])
def test_a_pytorch_without_ptx_ends_the_run_once_the_program_asks_for_cuda(course, question):
    program = f"import torch\nprint(torch.step())\ntry: torch.cuda.{question}()\nfinally: print('went on')"
    result = course.python("-c", program, status=103, PYTHONPATH=str(course.folder / "cpu_only"))
    assert result.stdout == "on the CPU\n"
    assert "warpglass setup pytorch FOLDER" in result.stderr


def test_cupys_raw_kernels_and_arrays_run_and_its_machine_code_is_refused(course):
    result = course.python("cupy_checks.py", status=103)
    assert result.stdout == "[ 1  2  5 10]\n"
    assert course.place("cupy_checks.py", "square") in lines_of(result.run, "square<int>")
    assert "cupy.cuda.thrust.sort is not supported" in result.stderr
