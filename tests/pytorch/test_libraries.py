"""The stand-ins for cuBLAS, cuDNN, cuFFT and cuSOLVER, as PyTorch calls them, against PyTorch on the CPU."""

import json
import re
from pathlib import Path

import pytest

# A few roundings of the type, relative to the largest value: its significand has 53, 24, 11 or 8 bits.
TOLERANCES = {"float64": 2**-48, "float32": 2**-16, "tf32": 2**-9, "float16": 2**-10, "bfloat16": 2**-7}
STAND_INS = ("tensor_", "blas_", "fft_", "convolution_")


@pytest.fixture(scope="module")
def called(pytorch):
    return pytorch.python("libraries.py", options=["--mode", "functional"])


@pytest.mark.parametrize("precision", TOLERANCES)
def test_results_and_gradients_are_those_of_the_cpu(called, precision):
    errors = {name: error for name, error in json.loads(called.stdout).items() if name.startswith(precision)}
    assert errors
    assert called.bugs == []
    assert {name: error for name, error in errors.items() if not error < TOLERANCES[precision]} == {}


def test_convolutions_are_implicit_products_and_the_other_layers_are_pytorchs_own(called):
    names = " ".join(called.launches)
    for type_name in ("float", "__half", "__nv_bfloat16"):
        for kernel in ("matmul", "convolution", "convolution_3d"):
            assert f"tensor_{kernel}_tensor_core<{type_name}," in names
        assert f"tensor_convolution_channels_last<{type_name}," in names
    for own in ("batch_norm_backward", "lstm_cell", "gru_cell", "grid_sampler_2d", "ctc_loss"):
        assert own in names
    assert not any(unfolding in names for unfolding in ("im2col", "col2im", "vol2col"))


def test_only_the_libraries_kernels_are_marked_as_stand_ins(called):
    for kernel in called.run["kernels"]:
        assert kernel.get("stand_in", False) == kernel["name"].startswith(STAND_INS), kernel["name"]


def test_operator_samples_are_right_or_refused_by_name(pytorch):
    tool = Path(__file__).parents[2] / "tools/bench/operator_samples.py"
    right = ["addmm", "cumsum", "fft.hfft2", "index_put", "linalg.inv", "nn.functional.conv_transpose3d", "ormqr"]
    names = "|".join([*right, "linalg.eigh", "randn"])
    result = pytorch.python(tool, names, "--samples", "3", options=["--mode", "functional"], status=103)
    verdicts = {line.split()[1].rstrip(":"): line.split()[0] for line in result.stdout.splitlines()[:-1]}
    assert verdicts == dict.fromkeys(right, "right") | {"linalg.eigh": "refused", "randn": "ran"}
    assert re.search(r"cusolverDn\w+ is not supported", result.stderr)
    assert result.bugs == []


def test_cudnns_attention_is_refused_and_never_chosen_unasked(pytorch):
    result = pytorch.python("cudnn_attention.py", options=["--mode", "functional", "--device", "h100"], status=103)
    assert result.stdout == "unasked: False\n"
    assert "cuDNN's attention" in result.stderr
