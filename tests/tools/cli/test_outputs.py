"""No output replaces what it should not, costs another output, or passes for whole when it is not."""

import json
import signal
import subprocess

import pytest

TRAIN = "warpglass train mlp --backend cpu --steps 1"
TABLE = "".join(f"{i * i % 17}.5,{i % 2}\n" for i in range(20))
LAUNCH = "warpglass launch saxpy.cu saxpy --grid 1 --block 4 4 2 float32:4:x.npy float32:4:y.npy"


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("warpglass run --report *.cu", "--report would replace the source file main.cu"),
        ("warpglass run main.cu --json main.cu", "--json would replace the source file"),
        ("warpglass run main.cu --trace link", "the source file link"),
        ("WARPGLASS_WARP_LOG=main.cu warpglass run main.cu", "WARPGLASS_WARP_LOG would replace"),
        ("warpglass run main.cu --json sizes.d", "sizes.d, which is an input"),
        ("warpglass run main.cu --json plain.d -- --from=plain.d", "plain.d, which is an input"),
        ("warpglass run main.cu --json plain.d < plain.d", "which is an input"),
        ("warpglass run main.cu --device gpu.d --json ./gpu.d", "gpu.d, which is an input"),
        ("warpglass run main.cu --json new --report folder/../new", "--json and --report would both write"),
        ("warpglass run main.cu --json new --trace dangling", "would both write"),
        ("warpglass run main.cu --json - --trace -", "would both write"),
        ("warpglass run main.cu --json Makefile", "the source file Makefile"),
        ("warpglass run main.cu --json weights", "the data in weights"),
        ("warpglass cc main.cu -o sizes.d", "sizes.d, which is an input"),
        ("warpglass cc -o main.cu saxpy.cu", "-o would replace the source file main.cu"),
        ("warpglass cc -E main.cu -o main.cu", "the source file"),
        ("warpglass cc -c main.cu -MD -MF saxpy.cu", "-MF would replace"),
        ("warpglass debug main.cu --batch -x plain.d --json plain.d", "which is an input"),
        ("warpglass lesson check threads saxpy.cu --json saxpy.cu", "the source file"),
        ("warpglass devices gpu.d --json gpu.d", "which is an input"),
        ("warpglass occupancy --block 32 --device gpu.d --json gpu.d", "which is an input"),
        (f"{LAUNCH} --json y.npy", "--json and argument 4 would both write"),
        (LAUNCH.replace("4:x.npy", "5:y.npy"), "argument 3 and argument 4 would both write"),
        (f"{TRAIN} --data t.csv --save t.csv", "--save would replace the table t.csv"),
        (f"{TRAIN} --data plain.d --save hard.d", "plain.d, which is an input"),
        (f"{TRAIN} --save o --json o", "would both write o"),
        ("warpglass train mlp --kernel map=saxpy.cu --report saxpy.cu", "the source file"),
    ],
)
def test_an_output_that_would_cost_a_file_is_refused(folder, command, complaint):
    # An output may replace a file named *.d, so only being an input guards those.
    files = {
        "main.cu": '#include "sizes.d"\nint main() {}\n',
        "sizes.d": "constexpr int kSize = 4;\n",
        "gpu.d": 'format = 1\nbase = "tiny"\n',
        "Makefile": "all:\n",
        "weights": "\0\1\2",
        "t.csv": TABLE,
        "plain.d": TABLE,
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    folder.shell("mkdir folder && ln -s main.cu link && ln -s new dangling && ln plain.d hard.d")
    folder.refuses(command, complaint)


def test_an_output_replaces_only_its_own_kind(folder):
    for _ in range(2):
        folder.shell(f"{TRAIN} --save c.txt --json run.txt --report page.txt")
        folder.shell(f"{LAUNCH} --trace trace.txt --warp-log log.txt --json /dev/null --report /dev/null")
        folder.shell("warpglass cc -ptx saxpy.cu -MD && warpglass cc -c saxpy.cu")
    folder.shell(f"{TRAIN} --resume c.txt --save ./c.txt")
    folder.refuses(f"{TRAIN} --resume c.txt --json c.txt", "--json would replace the checkpoint c.txt")
    folder.refuses(f"{TRAIN} --save run.txt", "--save would replace the run in run.txt")
    folder.refuses("warpglass report run.txt -o trace.txt", "would replace the trace trace.txt")
    (folder / "saxpy.ptx").write_text("// Written by hand.\n.version 8.0\n")
    folder.refuses("warpglass cc -ptx saxpy.cu", "the source file saxpy.ptx")


def test_what_train_reads_on_the_way_is_guarded(folder):
    folder.shell(
        "warpglass lesson start my_map && echo '#include \"sizes.d\"' >> my_map.cu && echo > sizes.d && mkdir data"
    )
    folder.refuses("warpglass train mlp --kernel map=my_map.cu --json sizes.d", "sizes.d, which is an input")
    (folder / "data/train-labels-idx1-ubyte").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 1, 0]))
    folder.refuses(f"{TRAIN} --data data --save data/train-labels-idx1-ubyte", "would replace the data in")


def test_a_built_program_guards_its_files_too(folder, program):
    (folder / "input.d").write_text("1 2 3")
    folder.refuses(f"WARPGLASS_JSON=saxpy.cu {program}", "WARPGLASS_JSON would replace the source file")
    folder.refuses(f"WARPGLASS_JSON=input.d {program} input.d", "which is an input")
    folder.refuses(f"warpglass run sh --json input.d -- -c '{program} input.d'", "which is an input")


@pytest.mark.parametrize("command", ["warpglass run {}", LAUNCH, "warpglass train mlp --steps 1 --save saved"])
def test_one_output_that_fails_costs_no_other(folder, program, command):
    said = folder.shell(f"{command.format(program)} --json /dev/full --report page.html --trace t.json", status=2)
    assert "No space left" in said
    assert "Kernel" in said
    assert "Warpglass report" in (folder / "page.html").read_text()
    assert folder.json("t.json")["traceEvents"]


def test_a_checkpoint_that_fails_costs_no_other_output(folder):
    assert "test accuracy" in folder.shell(f"{TRAIN} --save /dev/full --json run.json", status=2)
    assert "partial" not in folder.json()


def test_run_writes_what_the_program_would_by_itself(folder, program):
    folder.shell(f"WARPGLASS_JSON=a.json WARPGLASS_TRACE=a.trace WARPGLASS_WARP_LOG=a.log {program}")
    folder.shell(f"warpglass run {program} --json b.json --trace b.trace --warp-log b.log")
    assert "partial" not in folder.json("b.json")
    for kind in ("json", "trace", "log"):
        assert (folder / f"a.{kind}").read_text() == (folder / f"b.{kind}").read_text()


def test_every_process_is_in_the_trace_and_the_warp_log(folder, program):
    folder.shell(f"warpglass run sh --mode timed --trace t.json --warp-log log -- -c '{program}; {program}'")
    assert {json.loads(line)["launch"] for line in (folder / "log").read_text().splitlines()} == {0, 1, 2, 3}
    assert sum(event.get("cat") == "block" for event in folder.json("t.json")["traceEvents"]) == 4


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("{} -- fault", 101, "a launch of fill did not finish"),
        ("{} -- abort", 134, "Aborted"),
        ("{} -- kill", 137, "Killed"),
        ("{} -- print | true", 0, "Broken pipe"),
        ("sh -- -c '{0}; {0} kill; true'", 0, "a process was killed"),
        ("sh -- -c '{}; kill $$'", 143, "Terminated"),
    ],
)
def test_a_run_that_is_cut_short_says_so(folder, program, words, status, reason):
    folder.shell(f"warpglass run --json run.json --trace t.json {words.format(program)}", status)
    assert folder.json()["partial"] is True
    assert reason in folder.json()["partial_reason"]
    assert reason in folder.json("t.json")["otherData"]["notes"][0]
    assert reason in folder.shell("warpglass diff run.json run.json >&2")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_run_that_is_told_to_stop_keeps_what_it_has(folder, program, sent):
    with folder.start(f"exec warpglass run {program} --json run.json -- wait", stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == "waiting\n"
        process.send_signal(sent)
        process.communicate()
    assert process.returncode == 128 + sent
    assert folder.json()["partial"] is True
    assert folder.json()["totals"]["launches"] == 2


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (f"{TRAIN} --device t4", "--device"),
        (f"{TRAIN} --check all", "--check"),
        (f"{TRAIN} --save-every 5", "--save-every"),
        (f"{TRAIN} --resume c --features 1", "--features"),
        (f"{TRAIN} --resume c --seed 1", "--seed"),
        ("warpglass run true -G", "-G"),
        ("warpglass launch k.ptx k --grid 1 --block 1 -DN=4", "-D"),
        ("warpglass lower k.ptx --maxrregcount 32", "--maxrregcount"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(folder, command, option):
    folder.shell(f"{TRAIN} --save c")
    folder.refuses(command, f"{option} has no effect")


@pytest.mark.parametrize("name", ["a.cu.bak", "kernel.hip", "NOTES"])
def test_text_of_no_known_kind_is_not_replaced(warpglass, tmp_path, name):
    (tmp_path / name).write_text("someone's work\n")
    warpglass("train", "mlp", "--steps", 0, "--json", name, status=2, cwd=tmp_path)
    assert (tmp_path / name).read_text() == "someone's work\n"
