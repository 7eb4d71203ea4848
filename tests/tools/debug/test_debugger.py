"""Drives `warpglass debug` as scripts and people do. Expected values are worked out from kernels.cu."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
SOURCE = (HERE / "kernels.cu").read_text().splitlines()
UNWRITTEN = "-431602080"  # The float whose bytes are all 0xCD.


def line(mark):
    return next(number for number, text in enumerate(SOURCE, 1) if text.endswith(f"// [{mark}]"))


def lines_shown(text):
    return [int(number) for number in re.findall(r"^(\d+)\t", text, re.MULTILINE)]


def lanes(text):
    """The cells of a table of lanes."""
    return [cell for row in re.findall(r"^  lanes \d+-\d+: +(.*)", text, re.MULTILINE) for cell in row.split()]


def numbers(values):
    return [f"{value:g}" for value in values]


@pytest.fixture(scope="module")
def debug(warpglass):
    """Runs commands, in which [mark] is a line, and gives what each printed. The last entry is standard error."""

    def run(*commands, kernel="tour", status=0, program=("kernels.cu",)):
        numbered = (re.sub(r" \[(\w+)\]", lambda mark: f" {line(mark[1])}", command) for command in commands)
        script = "".join(f"{command}\necho @@\n" for command in numbered)
        arguments = ("--", kernel) if kernel else ()
        result = warpglass("debug", *program, *arguments, input=script, cwd=HERE, status=status)
        return [*result.stdout.split("@@")[:-1], result.stderr]

    return run


def test_a_program_with_no_breakpoint_gives_what_run_gives(debug):
    ran, errors = debug("run")
    # Thread 3 reads thread 59's 2 * 29.5, adds 1! + 2! + 3!, and scales by 1.5. Thread 64 reads thread 120's.
    assert ran == f"y[3] = {1.5 * (59 + 9):g}, y[64] = {1.5 * (120 + 9):g}\n[The program exited normally]\n"
    assert "-O0 -g" in errors and "Rounding and timing differ" in errors


def test_variables_are_shown_across_the_lanes(debug):
    _, stop, i, v, side, element, settings, constants, tile, *_ = debug(
        "break [load] block 1", "run", "p i", "p v", "p side", "p x[i]", "p settings", "p kWidth * blockDim.x", "p tile"
    )
    assert "block (1, 0, 0), warp 0, all 32 lanes" in stop and "tour (n=72, " in stop
    assert lanes(i) == numbers(range(64, 96))
    assert lanes(v) == numbers([*range(64, 72)] + [0] * 24)
    assert lanes(side) == ["kLeft"] * 8 + ["kRight"] * 24
    assert lanes(element) == numbers(i / 2 for i in range(64, 96))
    assert "{{low = 5, high = -3}, scale = 1.5, offsets = {7, 8}}" in settings
    assert constants.startswith("kWidth * blockDim.x = 512 ")
    assert "{{64, 65, 66, 67, 68, 69, 70, 71},\n   {0, 0, 0, 0, 0, 0, 0, 0}," in tile


def test_expressions_follow_c(debug):
    expected = {
        "1 + 2 * 3 - 8 / 3 % 5": "5",
        "-7 / 2": "-3",
        "-1 < 0u": "false",
        "1 << 4 | 3 & ~1 ^ 8": "26",
        "n > 0 ? 0.1f + 0.2f : 1 / 0": "0.3",
        "0.1 + 0.2": "0.30000000000000004",
        "(unsigned char)300": "44",
        "2147483647 + 1L": "2147483648",
        "&x[9] - (x + 2)": "7",
        "*(int*)&x[2]": str(0x3F800000),
        "x[4]@3": "{2, 2.5, 3}",
        "sizeof(tile) / sizeof tile[0]": "8",
        "(&settings)->offsets[1] + kRight": "9",
    }
    _, *printed, _ = debug("start", *(f"print {text}" for text in expected))
    for text, shown in zip(expected, printed, strict=True):
        assert shown.split("  [")[0].strip() == f"{text} = {expected[text]}"


def test_a_long_array_is_shown_by_index(debug):
    _, shown, _ = debug("start", "p x[0]@128")
    rows = {int(index): cells.split() for index, cells in re.findall(r"^  \[(\d+)\] +(.*)", shown, re.MULTILINE)}
    assert rows == {first: numbers(i / 2 for i in range(first, first + 8)) for first in range(0, 128, 8)}


def test_next_shows_one_side_of_a_branch_and_then_the_other(debug):
    _, _, taken, masks, other, joined, _ = debug("b [if] block 1", "r", "n", "info masks", "n 2", "p side == kLeft")
    assert lines_shown(taken) == [line("call")] and "lanes 0-7" in taken
    assert re.search(rf"0x000000ff  active.*\n.*0xffffff00  waiting at kernels.cu:{line('else')}", masks)
    assert lines_shown(other)[-1] == line("else") and "lanes 8-31" in other
    assert joined == "side == kLeft = true  [lanes 8-31]\n"


def test_stepping_over_a_barrier_runs_the_other_warps_up_to_it(debug):
    _, _, before, stepped, after, *_ = debug("tb [store]", "r", "p tile[7][7]", "n 2", "p tile[7][7]")
    assert before.startswith(f"tile[7][7] = {UNWRITTEN} ") and after.startswith("tile[7][7] = 63 ")
    assert lines_shown(stepped) == [line("barrier"), line("load")]


def test_a_breakpoint_stops_each_warp_and_a_kernel_each_launch(debug):
    _, *stops, _ = debug("break [result]", "run", "c", "c", "c", "c")
    places = [re.search(r"n=(\d+).*\n\[block \((\d).*warp (\d)", stop).groups() for stop in stops]
    assert places == [("72", "0", "0"), ("72", "0", "1"), ("72", "1", "0"), ("72", "1", "1"), ("128", "0", "0")]
    _, first, second, last, _ = debug("break tour", "run", "c", "c")
    assert "n=72" in first and "n=128" in second and "exited normally" in last


def test_a_condition_or_a_thread_picks_the_lane(debug):
    _, _, first, second, _ = debug("b [result] if i == 101", "b block 1 thread 5", "r", "c")
    assert "Breakpoint 2 for lane 5" in first and lines_shown(first) == [line("first")]
    assert "for lane 5" in second and "block (1, 0, 0), warp 1, all 32 lanes; thread (37, 0, 0)" in second


def test_calls_have_frames_whether_inlined_or_recursive(debug):
    shown = debug("b [base]", "ignore 1 4", "r", "bt", "up 4", "p k", "d", "frame 2", "finish", "p n")
    assert re.findall(r"#\d+ +(\w+ \(n=\d+)", shown[3]) == [*(f"factorial (n={n}" for n in range(4)), "tour (n=72"]
    assert shown[5].startswith("k = 2 ")
    assert lines_shown(shown[8]) == [line("recurse")] and shown[9].startswith("n = 3 ")

    shown = debug("b [call]", "b scaled", "r", "s", "bt", "p v", "d 1", "c", "p by.offsets[1] + v")
    assert re.findall(r"#\d+ +(\w+) .*:(\d+)", shown[4]) == [("twice", str(line("twice"))), ("tour", str(line("call")))]
    assert lanes(shown[5]) == numbers(i / 2 for i in range(32))
    assert lanes(shown[8])[:8] == numbers(8 + 9 + v for v in range(56, 64))


def test_switching_starts_a_block_and_refuses_one_that_is_not_there(debug):
    _, switched, _, i, *_, errors = debug(
        "start", "block 1 thread 40", "until [if]", "p i", "block 2", "warp 2", "lane 32", status=2
    )
    assert "block (1, 0, 0), warp 1, all 32 lanes; thread (40, 0, 0)" in switched
    assert lanes(i) == numbers(range(96, 128))
    assert all(f"there is no {what}" in errors for what in ("block 2", "warp 2", "lane 32"))


def test_watchpoints_name_the_thread_and_both_values(debug):
    shown = debug("start", "watch tile[4][1]", "watch y[70]", "c", "c", "rc", "p y[70]")
    assert f"kernels.cu:{line('store')} by block (0, 0, 0), thread (33, 0, 0)\nOld value = {UNWRITTEN}\n" in shown[3]
    assert "New value = 33" in shown[3]
    assert f"block (1, 0, 0), thread (6, 0, 0)\nOld value = 0\nNew value = {1.5 * 9:g}" in shown[4]
    assert lines_shown(shown[5]) == [line("result")] and shown[6].startswith("y[70] = 0 ")


def test_going_back_undoes_memory_and_going_on_ends_the_same(debug):
    shown = debug("b [end] block 1", "r", "p total", "rn", "p total", "rewind", "p total + y[3]", "d", "c")
    assert shown[2].startswith(f"total = {2 * sum(range(64))} ")
    assert lines_shown(shown[3]) == [line("atomic")] and shown[4].startswith(f"total = {sum(range(64))} ")
    assert shown[6].startswith("total + y[3] = 0 ")
    assert shown[8] == debug("run")[0]


def test_stepping_back_retraces_the_steps(debug):
    shown = debug("start", "step 25", *["reverse-step"] * 24)
    assert [lines_shown(step)[0] for step in shown[2:-1]] == lines_shown(shown[1])[-2::-1]


def test_a_change_to_a_variable_reaches_the_result_and_survives_going_back(debug):
    shown = debug("tb [result] thread 3", "r", "set var w = 10", "n", "rn", "n", "p y[3]")
    assert shown[6].startswith("y[3] = 15 ")


def test_a_race_stops_before_its_second_access(debug):
    shown = debug("break finding", "b [return]", "r", "c", "p words[31]", "rc", "c", kernel="racy", status=101)
    assert "lanes 8-31" in shown[2] and lines_shown(shown[2]) == [line("return")]
    assert "error: race" in shown[3] and shown[4].startswith("words[31] = 31.5 ")
    assert lines_shown(shown[3]) == [line("read")]
    assert shown[6] == shown[3]


def test_a_fault_stops_at_its_thread_and_ends_as_run_does(debug):
    stop, y, back, _, ended, _ = debug("run", "p y[i]", "rs", "c", "c", kernel="overrun", status=101)
    assert "out-of-bounds" in stop and "block (2, 0, 0), warp 0, all 32 lanes; thread (28, 0, 0)" in stop
    assert lanes(y) == ["0"] * 28 + ["?"] * 4 and lines_shown(back) == [line("overrun")]
    assert "exited with status 101" in ended


def test_blocks_that_wait_for_each_other_all_start(debug):
    *_, ended, _ = debug("tb [met]", "r", "c", kernel="meet")
    assert "y[64] = 7" in ended


def test_a_hang_stops_where_it_spins(debug):
    stop, _ = debug("run", kernel="spin", status=102)
    assert "hang" in stop and lines_shown(stop)[0] in (line("spin"), line("spin") + 1)


def test_other_ptx_shows_its_registers(debug, tmp_path):
    out = tmp_path / "out.npy"
    np.save(out, np.zeros(32, np.int32))
    program = ("square.ptx", "square", "--grid", 1, "--block", 32, out, 100)
    shown = debug("b 17", "r", "p %r2", "info registers odd", "info args", "si", "rsi", "c", kernel="", program=program)
    assert "does not describe its variables" in shown[1]
    assert lanes(shown[2]) == numbers(t * t + 100 for t in range(32))
    assert lanes(shown[3]) == ["false", "true"] * 16 and "bias = 100" in shown[4]
    assert lines_shown(shown[5] + shown[6]) == [18, 17]
    assert np.load(out).tolist() == [t * t + 100 for t in range(32)]


def test_a_program_built_with_g_and_capital_g_has_its_variables(debug, warpglass, tmp_path):
    warpglass("cc", "-g", "-G", "kernels.cu", "-o", tmp_path / "built", cwd=HERE)
    *_, t, _ = debug("break kernels.cu:" + str(line("if")), "run", "p t", program=(tmp_path / "built",))
    assert lanes(t) == numbers(range(32))


def test_scripts_run_in_order_and_mistakes_name_their_line(warpglass, tmp_path):
    script = tmp_path / "my script"
    lines = [
        "# A comment",
        f"break {line('host')}",
        "prnt n",
        f"b {line('if')}",
        "commands",
        "p n",
        "c",
        "end",
        "p 1 +",
    ]
    script.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    result = warpglass("debug", "kernels.cu", "--batch", "-x", script, "-ex", "run", cwd=HERE, status=2)
    assert re.findall(r"^n = (\d+)", result.stdout, re.MULTILINE) == ["72"] * 4 + ["128"] * 4
    assert re.search(r"my script:2: error: .*host code", result.stderr)
    assert "my script:3: error: unknown command 'prnt'; did you mean 'print'?" in result.stderr
    assert "my script:9: error: the expression ends too early" in result.stderr


def test_a_terminal_has_editing_history_and_ctrl_c(build):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", build / "bin/warpglass", "debug", "kernels.cu"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}

    def typing(keys, answer):
        os.write(ours, keys)
        seen = b""
        while not (answer in seen and seen.endswith(b"(warpglass) ")):
            assert select.select([ours], [], [], 120)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=HERE, env=environment) as process:
        try:
            typing(b"", b"'help' lists")
            typing(b"tart\x01s\r", b"Temporary breakpoint 1")  # Ctrl-A goes to the front.
            typing(b"nex\t\r", f"{line('first') + 1}\t".encode())
            typing(b"\r", f"{line('first') + 2}\t".encode())
            typing(b"\x03", b"\n")
            typing(b"\x10\r", f"{line('first') + 3}\t".encode())  # Ctrl-P recalls a line.
            os.write(ours, b"quit\r")
            assert process.wait(120) == 0
        finally:
            process.kill()


def test_names_mean_what_the_program_declares(warpglass, tmp_path):
    (tmp_path / "names.cu").write_text(
        """__device__ char nextIdx;
        namespace a { __global__ void other(int* out) { extern __shared__ int words[]; *out = words[0]; } }
        __global__ void finding(int warpSize) {
          // extern __shared__ double words[];
          extern __shared__ __align__(8) float
              first[], words[];
          words[0] = 1.5f;
          nextIdx = warpSize + threadIdx.x;
        }"""
    )
    commands = ["break finding", "break 8", "run", "continue", "p warpSize", "p words[0]", "info memory"]
    launch = ["names.cu", "finding", "--grid=1", "--block=1", "--shared=8", 7]
    said = warpglass("debug", *launch, "--batch", *(f"-ex={command}" for command in commands), cwd=tmp_path).stdout
    assert "Breakpoint 1 at finding" in said
    assert "warpSize = 7" in said and "words[0] = 1.5" in said
    assert "bytes  nextIdx" in said and "bytes  threadIdx" not in said


@pytest.mark.parametrize(
    "option", ["--report=r.html", "--trace=t", "--trace-warps=all", "--warp-log=w", "--mode=timed"]
)
def test_options_that_need_time_are_refused_and_not_offered(warpglass, option):
    said = warpglass("debug", "kernels.cu", option, cwd=HERE, status=2).stderr
    assert option.split("=")[0] in said and "use it with 'run' or 'launch'" in said
    assert option.replace("--mode=", "").split("=")[0] not in warpglass("debug", "--help").stdout


@pytest.mark.parametrize("command", [["run"], ["debug", "--batch", "-ex", "run"]])
def test_a_file_without_main_is_told_how_to_launch_its_kernel(warpglass, tmp_path, command):
    (tmp_path / "alone.cu").write_text("__global__ void alone() {}")
    said = warpglass(*command, "alone.cu", cwd=tmp_path, status=100).stderr
    assert "no main function" in said and "--grid and --block" in said
    assert "_start" not in said
