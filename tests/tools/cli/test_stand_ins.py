"""ncu, compute-sanitizer and nvidia-smi. The layouts are those of NVIDIA's manuals, and the figures are arithmetic."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("flawed.cu")
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return f"flawed.cu:{next(i for i, line in enumerate(lines, 1) if line.endswith(f'// {comment}'))}"


@pytest.fixture(scope="module")
def built(warpglass, tmp_path_factory):
    path = tmp_path_factory.mktemp("flawed") / "flawed"
    warpglass("cc", SOURCE, "-o", path)
    return path


@pytest.fixture
def tool(folder, built):
    """Runs a command with the toolkit on the PATH, beside the program. Returns its standard output."""
    (folder / "flawed").symlink_to(built)

    def run(command, status=0, complaint=""):
        with folder.start(f'eval "$(warpglass env)"; {command}', stdout=subprocess.PIPE, stderr=subprocess.PIPE) as it:
            out, said = it.communicate()
        assert it.returncode == status and complaint in said, out + said
        return out

    return run


def rows(text):
    return list(csv.DictReader(line for line in text.splitlines() if line.startswith('"')))


def test_ncu_prints_the_basic_sections_under_a_line_that_says_simulated(tool):
    out = tool("ncu -k scale flawed profile")
    assert out.startswith("==PROF== Simulated by Warpglass on a100")
    assert '==PROF== Profiling "scale" - 0: 0%....50%....100% - 1 pass\n' in out
    assert "\n  void scale<3>(float *) (4, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0\n" in out
    assert re.findall("Section: (.*)", out) == ["GPU Speed Of Light Throughput", "Launch Statistics", "Occupancy"]
    for row in [r"SM Frequency +Ghz +1\.41", r"DRAM Frequency +Ghz +1\.59", r"Duration +us +\d\.\d\d", "# SMs +SM +108",
                r"Threads +thread +1,024", r"Driver Shared Memory Per Block +Kbyte/block +1\.02",
                "Block Limit Warps +block +8", "Theoretical Active Warps per SM +warp +64"]:  # fmt: skip
        assert re.search(f"\n    {row}\n", out), row


def test_ncu_metrics_are_a_table_and_one_that_is_not_modelled_has_no_value(tool):
    out = tool(f"ncu -s 1 -c1 --metrics {SECTORS},pcie__read_bytes.sum ./flawed profile")
    assert "==WARNING== pcie__read_bytes.sum is not among the metrics that are modelled" in out
    assert out.endswith(f"""\
  stride(const float *, float *, int) (1, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.0
    Section: Command line profiler metrics
    ---------------------------------------------- ----------- ------------
    Metric Name                                    Metric Unit Metric Value
    ---------------------------------------------- ----------- ------------
    {SECTORS}      sector           32
    pcie__read_bytes.sum                                                n/a
    ---------------------------------------------- ----------- ------------

""")


# The three launches load 4, 32 and 128 sectors.
@pytest.mark.parametrize(
    ("flags", "sectors"),
    [
        ("", ["4", "32", "128"]),
        ("-k regex:^str", ["4", "32"]),
        ("--kernel-name-base demangled -k 'regex:<3>'", ["128"]),
        ("--kernel-id :::1", ["4", "128"]),
        ("--kernel-id ::stride:2", ["32"]),
        ("--launch-skip-before-match 1 --kernel-name stride", ["32"]),
        ("--profile-from-start off", ["128"]),
        ("--nvtx --nvtx-include second/", ["32"]),
        ("--nvtx --nvtx-exclude second/ --target-processes all --clock-control none", ["4", "128"]),
    ],
)
def test_ncu_chooses_launches(tool, flags, sectors):
    out = tool(f"ncu {flags} --csv --metric {SECTORS} ./flawed profile")
    assert [row["Metric Value"] for row in rows(out)] == sectors


def test_ncu_reaches_past_the_launches_that_a_run_lists_and_can_end_the_program(tool):
    out = tool("WARPGLASS_MODE=functional ncu -s 2050 -c 1 --kill yes --csv --metrics launch__block_size flawed many")
    assert [row["Metric Value"] for row in rows(out)] == ["51"]
    assert "done" not in out


def test_ncu_agrees_with_the_run_and_with_arithmetic(tool, folder):
    units, launch = rows(tool("ncu -k scale --page raw --csv flawed profile"))
    tool("warpglass run flawed --cache-control all --json run.json -- profile")

    def value(name):
        return float(launch[name].replace(",", ""))

    for name, expected in json.loads((folder / "run.json").read_text())["launches"][2]["metrics"].items():
        assert value(name) == pytest.approx(expected, abs=0.005), name
    assert (units["dram__bytes.sum"], value("dram__bytes.sum")) == ("byte", 4096)
    assert value("derived__fp32_flops.sum") == value("smsp__sass_thread_inst_executed_op_fp32_pred_on.sum") == 1024
    assert sum(value(name) for name in launch if name.endswith("_per_warp_active.pct")) == pytest.approx(100, abs=0.1)
    # One multiply-add for the index, and one for the address.
    assert value("smsp__sass_thread_inst_executed_op_integer_pred_on.sum") == 2 * 1024


def test_ncu_summarises_exports_and_imports(tool, folder):
    [row] = rows(tool(f"ncu -k stride --print-summary per-kernel --csv --metrics {SECTORS} flawed profile"))
    assert [row[key] for key in ("Invocations", "Minimum", "Maximum", "Average")] == ["2", "4.00", "32.00", "18.00"]
    assert "Section" not in tool("ncu --set full -o saved flawed profile")
    assert "<title>Warpglass report" in (folder / "saved.html").read_text()
    tool("ncu -o saved flawed profile", status=2, complaint="-f overwrites")
    assert rows(tool(f"ncu -i saved.ncu-rep --page raw --csv --metrics {SECTORS} -k scale"))[1][SECTORS] == "128"
    tool("ncu -i saved.ncu-rep --set full --print-details all --log-file log.txt")
    assert "Stall Long Scoreboard" in (folder / "log.txt").read_text()
    tool("ncu -i flawed", status=2, complaint="not a report")


def test_ncu_says_why_it_has_nothing(tool):
    assert "No kernels were profiled.\nAvailable Kernels:\n1. stride\n" in tool("ncu -k strides flawed profile")
    assert "==ERROR== LaunchFailed" in tool("ncu flawed overrun", status=101, complaint="out-of-bounds")
    assert "returned an error code (3)" in tool("ncu flawed fail", status=3)


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("ncu --page source flawed", 103, "--page source is not supported"),
        ("ncu --section Nvlink flawed", 103, "section 'Nvlink'"),
        ("ncu --replay-mode range flawed", 103, "--replay-mode range"),
        ("ncu --metrix a flawed", 2, "did you mean '--metrics'"),
        ("ncu -k 'regex:(' flawed", 2, "not a regular expression"),
        ("ncu saxpy.cu", 2, "build it first"),
        ("ncu ./missing", 2, "cannot run ./missing"),
        ("compute-sanitizer --tool helgrind flawed", 2, "racecheck"),
        ("compute-sanitizer --xml flawed", 103, "--xml is not supported"),
        ("compute-sanitizer --log-file saxpy.cu flawed", 2, "saxpy.cu"),
        ("nvidia-smi -pl 100", 103, "-pl is not supported"),
        ("nvidia-smi -i 1", 2, "no GPU 1"),
        ("nvidia-smi --query-gpu=memory.totl --format=csv", 2, "memory.total"),
    ],
)
def test_what_cannot_have_its_effect_is_refused_by_name(tool, command, status, complaint):
    tool(command, status, complaint)


def reports(text):
    return re.sub("0x[0-9a-f]+", "0x", text).replace("========= ", "").replace("=========", "")


def test_memcheck_reports_an_overrun_and_the_calls_that_meet_it(tool):
    out = tool("compute-sanitizer ./flawed overrun")
    assert out.startswith("========= Simulated by Warpglass on a100; no GPU runs this\n========= COMPUTE-SANITIZER\n")
    # Thread 31 reads byte 31 * 34 * 4 = 4216, and the last is 4095.
    assert f"""\
Invalid __global__ read of size 4 bytes
    at stride(const float *, float *, int) in {line_of("strided")}
    by thread (31,0,0) in block (0,0,0)
    Address 0x is out of bounds
    and is 121 bytes after the nearest allocation at 0x of size 4096 bytes
    Saved host backtrace up to driver entry point at kernel launch time
        Host Frame: {line_of("launched")}

Program hit cudaErrorIllegalAddress (error 700) due to "an illegal memory access was encountered" on CUDA API call to \
cudaDeviceSynchronize.
    Saved host backtrace up to driver entry point at error
        Host Frame: {line_of("waited")}
""" in reports(out)
    assert out.endswith("========= ERROR SUMMARY: 4 errors\n")  # With both calls of cudaFree.


@pytest.mark.parametrize(
    ("flags", "what", "expected", "summary"),
    [
        ("", "bad-call", "Program hit cudaErrorInvalidValue (error 1)", "ERROR SUMMARY: 1 error"),
        ("", "bad-launch", "on CUDA API call to cudaLaunchKernel.", "ERROR SUMMARY: 1 error"),
        ("--leak-check full", "leak", "LEAK SUMMARY: 8192 bytes leaked in 2 allocations", "ERROR SUMMARY: 2 errors"),
        ("--tool initcheck", "unwritten", "Uninitialized __global__ memory read\n", "ERROR SUMMARY: 1 error"),
        ("--tool=synccheck", "barrier", "Barrier error detected. Divergent thread(s)", "ERROR SUMMARY: 1 error"),
        (
            "--tool racecheck",
            "race",
            (
                f"Error: Race reported between Write access at reverse(float *) in {line_of('staged')}\n"
                f"    and Read access at reverse(float *) in {line_of('reversed')} ["
            ),
            "RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)",
        ),
    ],
)
def test_each_tool_finds_its_own_kind(tool, flags, what, expected, summary):
    out = reports(tool(f"compute-sanitizer {flags} --error-exitcode 9 flawed {what}", status=9))
    assert expected in out and out.endswith(summary + "\n")


def test_what_a_tool_does_not_look_for_is_no_error(tool):
    for flags, what in [("", "leak"), ("", "race"), ("--report-api-errors no", "bad-call")]:
        assert tool(f"compute-sanitizer -q {flags} --error-exitcode 9 flawed {what}") == "done\n"
    out = tool("compute-sanitizer --tool racecheck --kernel-name kns=collide --error-exitcode 9 flawed race")
    assert "Note: 1 problem that racecheck does not look for; 'warpglass run' shows it" in out
    assert "Target application returned an error" in tool("cuda-memcheck --error-exitcode 9 flawed fail", status=3)


def test_nvidia_smi_shows_the_device_and_no_figure_that_is_not_modelled(tool):
    banner, _, *table = tool("WARPGLASS_DEVICE=t4 nvidia-smi").splitlines()
    assert banner.startswith("Simulated by Warpglass") and {len(line) for line in table} == {91, 0}
    assert "|   0  NVIDIA Tesla T4" in table[7] and "0MiB /  16384MiB" in table[8] and "N/A /   N/A" in table[8]
    query = "nvidia-smi -i 0 --query-gpu=compute_cap,memory.total,clocks.sm,power.draw --format=csv"
    assert tool(query, complaint="Simulated") == (
        "compute_cap, memory.total [MiB], clocks.current.sm [MHz], power.draw [W]\n8.0, 81920 MiB, 1410 MHz, [N/A]\n"
    )
    assert tool(query + ",noheader,nounits") == "8.0, 81920, 1410, [N/A]\n"
    assert re.fullmatch(r"GPU 0: NVIDIA A100 .* \(simulated\) \(UUID: GPU-.*\)\n", tool("nvidia-smi -L"))
    assert "    FB Memory Usage\n        Total                             : 81920 MiB\n" in tool(
        "nvidia-smi -q -d MEMORY"
    )
