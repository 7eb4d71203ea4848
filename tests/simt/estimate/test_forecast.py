"""--mode forecast on a CUDA program and in the commands. Known values come from arithmetic, and times from sampled mode."""

import json
from pathlib import Path

import numpy as np
import pytest

HUGE = str(0x7FFF7FFF)


@pytest.fixture(scope="module")
def programs(copy_programs):
    made = copy_programs(Path(__file__).with_name("programs"), "./forecast")
    made.command("cc", "-rdc=true", "forecast.cu", "-o", "forecast")
    return made


def run(programs, case, mode="forecast", status=0):
    result = programs.python(case, options=["--mode", mode], status=status)
    result.seen = {words[0]: words[1:] for words in map(str.split, result.stdout.splitlines())}
    result.lines = {bug["line"] for bug in result.bugs if bug["kind"] == "not-computed"}
    return result


def lines(programs, *comments):
    return {programs.place("forecast.cu", comment)[1] for comment in comments}


def test_what_was_left_out_is_tracked_to_the_byte(programs):
    result = run(programs, "tracking")
    assert result.seen == {
        "small": ["1.5"],
        "neighbours": ["15.5", "0.5"],
        "ends": ["nan", "nan"],
        "overwritten": ["15.5", "nan"],
        "copied": ["15.5", "nan"],
        "filled": ["0"],
        "derived": ["nan"],
        "widths": ["nan", HUGE],
    }
    assert result.lines == lines(programs, "read", "show")
    assert {bug["kind"] for bug in result.bugs} == {"not-computed"}


def test_pointers_that_move_apart_make_no_repeat(programs):
    assert run(programs, "pointers_apart").seen == {"apart": ["nan", "0", "nan"]}


def test_indices_are_computed(programs):
    result = run(programs, "indices")
    assert result.seen == {"index": [str(2**21 - 1)]}
    assert not result.bugs


def test_a_course_that_depends_on_values_is_told_and_its_results_are_not_trusted(programs):
    result = run(programs, "steering")
    assert result.seen == {"counts": [HUGE, HUGE]}  # With zeros, neither would have been written.
    assert result.lines >= lines(programs, "branch", "gather")


def test_what_it_might_have_written_through_loaded_pointers_is_not_trusted_either(programs):
    assert run(programs, "loaded_pointers").seen == {"table": [HUGE, "0"], "list": [HUGE]}


def test_a_child_launch_that_depends_on_values_ends_the_run(programs):
    assert run(programs, "child", status=103).lines == lines(programs, "parent")


def test_managed_memory_is_computed_where_it_can_be(programs):
    result = run(programs, "managed")
    assert result.seen == {"own": [f"{(2**21 - 2) / 2:g}"], "derived": ["nan"]}
    assert result.lines == lines(programs, "to the host")


def test_a_truth_value_ends_the_run(programs):
    result = run(programs, "truth", status=103)
    assert "went on" not in result.stdout
    assert f"forecast.cu:{programs.place('forecast.cu', 'read')[1]}" in result.stderr


def test_a_repeat_that_overruns_is_a_fault(programs):
    assert "out-of-bounds" in {bug["kind"] for bug in run(programs, "overrun", status=101).bugs}


def test_a_fault_that_zeros_may_have_caused_is_not_blamed_on_the_program(programs):
    result = run(programs, "astray", status=103)
    assert result.lines == lines(programs, "gather")
    assert "out-of-bounds" not in result.stderr


def test_counts_are_exact_and_time_is_that_of_sampled_mode(programs):
    forecast, sampled = (run(programs, "chain", mode).run["launches"] for mode in ("forecast", "sampled"))
    assert {launch["timing"] for launch in forecast} == {"estimated"}

    def total(launches, metric):
        return sum(launch["metrics"][metric] for launch in launches)

    for metric in ("smsp__inst_executed.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"):
        assert total(forecast, metric) == total(sampled, metric)
    time, from_dram = "gpu__time_duration.sum", "dram__bytes_read.sum"
    assert total(forecast, time) == pytest.approx(total(sampled, time), rel=0.03)
    loaded_bytes = 14 * 2 * 4 * 2**21  # Nearly all of them hit in L2, as they do only if repeats pass through it.
    assert total(forecast, from_dram) == pytest.approx(total(sampled, from_dram), abs=0.03 * loaded_bytes)


def test_sixty_gigabytes_fit_the_host_and_a_hundred_do_not_fit_the_device(programs):
    assert run(programs, "sixty_gigabytes").seen == {"host": ["0"], "more": ["cudaErrorMemoryAllocation"]}


def test_launch_leaves_a_file_alone_that_it_has_no_values_for(programs):
    np.save(programs.folder / "x.npy", np.ones(2**21, np.float32))
    shape = ["--grid", 2**13, "--block", 256]
    result = programs.command("launch", "forecast.cu", "ramp", *shape, "--mode", "forecast", "x.npy")
    assert "x.npy is not written" in result.stderr
    assert (np.load(programs.folder / "x.npy") == 1).all()


def test_train_gives_the_cost_of_a_step_and_no_loss(programs):
    def train(*options, status=0):
        programs.command("train", "mlp", "--batch", 1024, "--json", "run.json", *options, status=status)
        return json.loads((programs.folder / "run.json").read_text())

    forecast, sampled = train("--mode", "forecast"), train("--steps", 3)
    assert forecast["training"]["losses"] == []
    assert forecast["step"]["memory"]["peak_bytes"] == sampled["step"]["memory"]["peak_bytes"]
    train("--mode", "forecast", "--save", "weights.safetensors", status=2)
