import json
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def result(pytorch):
    # Inductor's pool of compilers would import PyTorch once more.
    result = pytorch.python("compiled.py", status=101, TORCHINDUCTOR_COMPILE_THREADS="1", CUDA_HOME="/no/toolkit")
    result.facts = json.loads(result.stdout)
    return result


def test_the_jiterator_compiles_through_nvrtc(result):
    assert max(result.facts["jiterator"]) < 1e-5


def test_triton_takes_device_tensors_and_runs_each_candidate_once(result):
    assert result.facts["halved"]
    assert result.facts["block"] == 1024  # The other choice needs 6,250 blocks of one warp.
    # Two candidates and the call that tuned them, then the call that do_bench times.
    launches = [launch for launch in result.run["launches"] if launch["kernel"] == "halve"]
    assert len(launches) == 4
    assert all(launch["stream"] != 0 for launch in launches)
    assert result.facts["bench_ms"] * 1e6 == pytest.approx(launches[-1]["duration_ns"], rel=1e-3)
    assert "cpu tensor" in result.facts["mixed"]


def test_torch_compile_gives_the_gradients_of_the_cpu_in_few_launches(result):
    assert result.facts["compiled"] < 1e-6
    generated = [count for name, count in result.launches.items() if name.startswith("triton_")]
    assert generated and max(generated) <= 3 + 8  # Three steps, and one launch for each of Inductor's candidates.


def test_an_extension_runs_and_its_bug_is_on_its_line_of_the_python_file(result, pytorch):
    assert result.facts["lengths"] == pytest.approx([5, 13])
    assert result.facts["sm_count"] == 108
    [bug] = result.bugs
    assert (Path(bug["file"]).name, bug["line"]) == pytorch.place("compiled.py", "lengths")
