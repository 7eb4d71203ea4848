"""What PyTorch makes of the values that --mode forecast leaves out."""

import pytest


@pytest.fixture(scope="module")
def forecast(pytorch):
    return pytorch.python("uncomputed.py", options=("--mode", "forecast"), status=103)


def test_tensors_can_be_printed(forecast):
    assert forecast.stdout.splitlines()[:2] == ["tensor([6., 7.], device='cuda:0')", "tensor(nan, device='cuda:0')"]


def test_grad_scaler_skips_the_optimizer_only_for_an_overflow_that_is_known(forecast):
    assert forecast.stdout.splitlines()[2:] == ["2.0", "1.0", "nan"]


def test_a_shape_that_was_not_computed_ends_the_run_at_its_line(pytorch, forecast):
    assert "aten::nonzero needs values" in forecast.stderr
    assert "{}:{}: note: called from here".format(*pytorch.place("uncomputed.py", "pick")) in forecast.stderr
