"""The profile of a PyTorch program: labels, names, the step, findings and torch.profiler."""

import json
from pathlib import Path

import pytest

FUNCTIONAL = ("--mode", "functional")


@pytest.fixture(scope="module")
def trained(pytorch):
    result = pytorch.python("labelled.py", options=("--report", "labelled.html"))
    result.printed = json.loads(result.stdout)
    return result


def launches_of(run, **label):
    return [launch for launch in run["launches"] if all(launch.get(key) == value for key, value in label.items())]


def place_of(record):
    return Path(record["file"]).name, record["line"]


def test_launches_have_their_op_module_phase_range_and_line(pytorch, trained):
    for op, module, comment in [("addmm", "blocks.1.up", "up"), ("tanh", "blocks.0", "tanh")]:
        forward = launches_of(trained.run, op=f"aten::{op}", module=module, phase="forward", range="loss")
        node = f"{op.title()}Backward0"
        backward = launches_of(trained.run, op=node, module=module, phase="backward", range="gradients")
        assert forward and backward
        assert {place_of(each["caller"]) for each in forward + backward} == {pytorch.place("labelled.py", comment)}
    assert {launch["phase"] for launch in launches_of(trained.run, op="aten::_foreach_norm")} == {"step"}
    assert {launch["phase"] for launch in launches_of(trained.run, op="aten::mean")} == {"forward"}
    assert launches_of(trained.run, range="profiled/gradients")
    assert {launch["phase"] for launch in trained.run["launches"]} == {"forward", "backward", "step"}


def test_the_step_knows_its_modules_and_what_its_memory_holds(trained):
    step = trained.run["step"]
    assert step["steps"] == 3
    assert {"blocks.*.up", "blocks.*.down", "optimizer"} <= {layer["name"] for layer in step["layers"]}
    at_end = dict(zip(step["memory"]["contents"], step["memory"]["over_time"][-1]["bytes"]))
    assert at_end["weights"] == at_end["gradients"] == at_end["optimizer state"] == 4 * trained.printed["parameters"]
    assert trained.run["totals"]["memory_peak_bytes"] >= trained.printed["reserved"]


def test_kernels_are_named_shortly_and_raise_no_noise(trained):
    kernels = {kernel["name"]: kernel for kernel in trained.run["kernels"]}
    assert "CUDAFunctor_add<float>" in kernels["vectorized_elementwise_kernel<add<float>>"]["full_name"]
    assert max(map(len, kernels)) <= 80
    assert all(kernels[launch["kernel"]]["stand_in"] for launch in launches_of(trained.run, op="aten::addmm"))
    assert "stand-in" in trained.stderr
    assert trained.bugs == []
    assert not any(advice["kernel"] or "train's" in advice["cure"] for advice in trained.run["advice"])


def test_torch_profiler_has_the_simulated_times(pytorch, trained):
    profiled = [each for each in trained.run["launches"] if each.get("range", "").startswith("profiled")]
    for op in ("aten::addmm", "aten::tanh"):
        simulated_us = sum(launch["duration_ns"] for launch in profiled if launch["op"] == op) / 1000
        assert trained.printed["device_us"][op] == pytest.approx(simulated_us, abs=0.01)
    events = json.loads((pytorch.folder / "torch_trace.json").read_text())["traceEvents"]
    kernels = sorted((each for each in events if each.get("cat") == "kernel"), key=lambda each: each["ts"])
    assert [(each["name"], each["args"]["grid"]) for each in kernels] == [(e["kernel"], e["grid"]) for e in profiled]
    [copy] = [each for each in events if each.get("name") == "Memcpy DtoH (Device -> Pageable)"]
    assert copy["args"]["bytes"] == 16 * 32 * 4


def test_the_report_draws_every_view(pytorch, trained, page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: errors.append(message.text))
    for view in ("training", "step", "kernel", "source", "accesses", "branches", "cycles", "run"):
        page.goto(f"{(pytorch.folder / 'labelled.html').as_uri()}#view={view}&kernel=2")
    assert errors == []
    assert all(text in page.inner_text("main") for text in ("stand-in", "blocks.*.up", "Time by range"))


def test_findings_in_the_users_kernel_know_tensors(pytorch):
    bugs = pytorch.python("mistakes.py", "no_mistake", "unwritten", "overrun", options=FUNCTIONAL, status=101).bugs
    assert [(bug["kind"], *place_of(bug)) for bug in bugs] == [
        ("unwritten-read", "own.cu", 4),
        ("out-of-bounds", "own.cu", 4),
    ]
    empty, target, source, launch = (
        "{}:{}".format(*pytorch.place("mistakes.py", comment)) for comment in ("empty", "target", "source", "launch")
    )
    assert f"tensor from {empty}" in bugs[0]["message"]
    assert f"past the end of a 524288-byte tensor from {target}" in bugs[1]["message"]
    assert f"0 bytes into a 524288-byte tensor from {source}" in bugs[1]["message"]
    assert launch in bugs[1]["message"]


def test_a_missing_wait_and_a_bad_index_are_shown_at_python_lines(pytorch):
    race, bug = pytorch.python("mistakes.py", "no_wait", "bad_index", options=FUNCTIONAL, status=101).bugs
    assert pytorch.race_places([race]) == {pytorch.place("mistakes.py", comment) for comment in ("copy", "read")}
    assert "torch.cuda.synchronize" in race["message"]
    assert (bug["kind"], place_of(bug)) == ("assert", pytorch.place("mistakes.py", "index"))
