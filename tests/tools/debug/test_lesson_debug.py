"""`warpglass lesson debug`, on the built-in lessons' solutions with a mistake put in."""

from pathlib import Path

import pytest

LESSONS = Path(__file__).parents[3] / "workloads" / "lessons"


@pytest.fixture
def debug(warpglass, tmp_path):
    def run(lesson, mistake, *commands, options=(), status=0):
        text = (LESSONS / lesson / "solution.cu").read_text()
        assert mistake[0] in text
        (tmp_path / "mine.cu").write_text(text.replace(*mistake, 1))
        script = [word for command in commands for word in ("-ex", command)]
        result = warpglass(
            "lesson", "debug", lesson, "mine.cu", "--batch", *script, *options, status=status, cwd=tmp_path
        )
        return result.stdout + result.stderr

    return run


def test_it_stops_at_the_fault_of_the_first_size_that_has_one(debug):
    text = debug("reduction", ("sums[blockIdx.x]", "sums[2 * blockIdx.x]"), "run", "print i", status=101)
    assert "Debugging with n = 1000, size 2 of 4." in text  # The first, 256, has only block 0.
    assert "out-of-bounds" in text.split("Debugging with")[1]
    assert "i = 512" in text  # Block 2 of 4 is the first to go past the end.


def test_it_starts_in_the_kernel_and_not_in_the_functions_that_choose_its_grid(debug):
    commands = ("start", "info kernel", "continue", "break finding", "run")
    text = debug("matmul", ("__syncthreads();", ""), *commands, options=("--size", 2), status=101)
    assert "rows=17, columns=35, depth=21" in text
    assert "__wg_calls" not in text
    assert "[The program exited with status 101]" in text
    assert "race" in text.split("[The program exited")[1]


def test_a_whole_program_gets_its_arguments_and_files(debug):
    text = debug("program", ("", ""), "start", "continue")
    assert "It passes." in text
    assert "[block (0, 0, 0), warp 0" in text
    assert "[The program exited normally]" in text


def test_bad_input_is_refused(debug):
    assert "mine.cu:" in debug("reduction", (";", ""), status=100)
    assert "--size" in debug("reduction", ("", ""), options=("--size", 5), status=2)
