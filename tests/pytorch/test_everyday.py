"""programs/everyday.py compares the device with PyTorch on the CPU."""

import json

import pytest

CHECKS = [
    "memory",
    "streams_and_clocks",
    "data_loader",
    "narrow_and_wide_types",
    "attention_back_ends",
    "adamw",
    "autocast_and_scaler",
    "graphs",
    "gpt2",
    "bert",
    "llama",
]
ARCHITECTURE_CHECKS = ["narrow_and_wide_types", "default_attention"]


def outcomes(result):
    return dict(json.loads(line) for line in result.stdout.splitlines())


@pytest.fixture(scope="module")
def everyday(pytorch):
    return pytorch.python("everyday.py", *CHECKS)


@pytest.mark.parametrize("check", CHECKS)
def test_the_device_agrees_with_the_cpu(everyday, check):
    assert outcomes(everyday)[check] == "passed"


def test_a_kernel_has_the_registers_of_its_machine_code(everyday):
    # `cuobjdump -res-usage` gives 14 for sm_80. Our estimate from the PTX is 18.
    name = "vectorized_elementwise_kernel<4, at::native::FillFunctor<float>"
    [fill] = [each for each in everyday.run["kernels"] if name in each.get("full_name", "")]
    assert fill["metrics"]["launch__registers_per_thread"] == 14


def test_hopper_is_not_given_kernels_that_the_ptx_leaves_out(pytorch):
    result = pytorch.python("everyday.py", *ARCHITECTURE_CHECKS, options=["--device", "h100"])
    assert outcomes(result) == dict.fromkeys(ARCHITECTURE_CHECKS, "passed")


def test_turings_own_attention_is_avoided_and_refused_if_asked_for(pytorch):
    checks = [*ARCHITECTURE_CHECKS, "attention_back_ends"]
    result = pytorch.python("everyday.py", *checks, options=["--device", "t4"], status=103)
    assert outcomes(result) == dict.fromkeys(ARCHITECTURE_CHECKS, "passed")
    assert "fmha_cutlassF_f32_aligned_64x64_rf_sm75 is not supported" in result.stderr
