"""The blocks that a run records for the Step view. Element i of every input of steps.cu is i % 10."""

from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
DIGITS = np.arange(4096) % 10


def accesses(recording, name):
    """For each access of that array: its op, its pattern, each thread's first element, and the values that it leaves."""
    for warp, _, op, lanes, *access in recording["steps"]:
        if access and recording["arrays"][access[0]]["name"] == name:
            pattern = recording["patterns"][access[2]]
            threads = [32 * warp + lane for lane in range(32) if lanes >> lane & 1]
            elements = {thread: access[1] + offset for thread, offset in zip(threads, pattern["offsets"], strict=True)}
            yield recording["ops"][op], pattern, elements, access[3] if len(access) > 3 else None


def at_start(recording, name):
    [array] = [array for array in recording["arrays"] if array["name"] == name]
    return {first + i: value for first, run in array["values"] for i, value in enumerate(run)}


def at_end(recording, name):
    contents = at_start(recording, name)
    for _, _, elements, values in accesses(recording, name):
        contents |= dict(zip(elements.values(), values or []))
    return contents


def moment_of(saved, kind, kernel):
    run = saved.json
    [number] = [i for i, each in enumerate(run["findings"]) if (each["kind"], each["kernel"]) == (kind, kernel)]
    [found] = [
        (each, moment) for each in run["recordings"] for moment in each["moments"] if moment["finding"] == number
    ]
    assert found[1]["exact"]
    return found


def test_a_matmuls_first_block_has_its_rows_its_columns_and_their_product(right):
    matmul = right.recording("matmul")
    matrix = DIGITS[: 48 * 48].reshape(48, 48)
    product = matrix @ matrix
    assert at_start(matmul, "a") == dict(enumerate(matrix[:16].flat))
    assert at_start(matmul, "b") == {48 * y + x: matrix[y, x] for y in range(48) for x in range(16)}
    assert set(at_start(matmul, "c").values()) == {None}
    assert at_end(matmul, "c") == {48 * y + x: product[y, x] for y in range(16) for x in range(16)}
    assert at_end(matmul, "b_tile") == dict(enumerate(matrix[32:, :16].flat))
    assert (matmul["end"], matmul["steps"][-1][1]) == ("finished", 6)  # Two barriers for each of three tiles.


def test_arrays_have_the_names_types_and_shapes_of_the_source(right):
    def arrays(kernel):
        return [(each["name"], each["type"], each["shape"]) for each in right.recording(kernel)["arrays"]]

    assert arrays("reduce") == [("in", "int32", [1024]), ("values", "int32", [256]), ("sums", "int32", [4])]
    assert ("a_tile", "float32", [16, 16]) in arrays("matmul")


def test_a_lesson_gives_its_shapes_and_knows_what_is_unwritten(record):
    solution = HERE.parents[2] / "workloads/lessons/matmul/solution.cu"
    matmul = record("lesson check", "matmul", solution, "--step", "block=5").recording("tensor_matmul")
    assert matmul["position"] == [1, 1, 0]
    assert {each["name"]: each["shape"] for each in matmul["arrays"]}["out"] == [32, 64]
    assert at_start(matmul, "out") == {64 * y + x: None for y in range(16, 32) for x in range(16, 32)}


def test_values_of_every_type_are_exact(record, tmp_path):
    (tmp_path / "types.cu").write_text("""#include <cuda_fp16.h>
        __global__ void types(double* d, __half* h, signed char* c, unsigned long long* u, float4* v) {
          d[0] = -d[1], h[0] = __float2half(0.1f), c[0] = -3, u[0] = ~0ull, v[0] = {1.5f, 0.1f, 1 / v[1].x, NAN};
        }""")
    np.save(tmp_path / "d.npy", np.array([0, 1 / 3]))
    outputs = [
        f"{kind}:{tmp_path}/{i}.npy" for i, kind in enumerate(["float16:1", "int8:1", "uint64:1", "float32:2x4"])
    ]
    saved = record("launch", tmp_path / "types.cu", "types", "--grid", 1, "--block", 1, tmp_path / "d.npy", *outputs)
    stored = {
        name: [value for *_, values in accesses(saved.recording("types"), name) for value in values or []]
        for name in "dhcuv"
    }
    assert np.float32(stored.pop("h")) == np.float16(0.1)
    assert stored == {"d": [-1 / 3], "c": [-3], "u": [str(2**64 - 1)], "v": [1.5, 0.1, "inf", "nan"]}


def test_accesses_cost_what_the_rules_of_sectors_and_banks_say(right):
    def costs(kernel, name, kind):
        patterns = [pattern for op, pattern, *_ in accesses(right.recording(kernel), name) if op["kind"] == kind]
        return {(pattern["cost"], pattern["ideal"], *pattern.get("passes", [])) for pattern in patterns}

    assert costs("gather", "in", "load") == {(32 * 16 // 32, 4)}
    assert costs("transpose", "tile", "store") == {(1, 1)}
    assert costs("transpose", "tile", "load") == {(32, 1, *range(32))}


def test_atomics_leave_their_sums_unless_other_blocks_decide_them(right):
    histogram = right.recording("histogram")
    assert at_end(histogram, "own") == dict(enumerate(np.bincount(DIGITS[:64] % 8)))
    assert set(at_end(histogram, "counts").values()) == {"?"}


def test_a_race_has_both_its_accesses(wrong):
    recording, moment = moment_of(wrong, "race", "reduce<float, false>")
    write, read = (recording["ops"][moment[side]["op"]] for side in ("own", "other"))
    lines = (HERE / "steps.cu").read_text().splitlines()
    assert (write["kind"], lines[write["line"] - 1][-4:]) == ("store", "fill")
    assert (read["kind"], lines[read["line"] - 1][-4:]) == ("load", "fold")
    assert moment["own"]["thread"] == moment["element"] == moment["other"]["thread"] + 128

    recording, moment = moment_of(wrong, "race", "collide")
    assert (recording["position"], moment["own"]["thread"], moment["element"]) == ([50, 0, 0], 3, 7)
    assert (moment["other"]["block"], moment["other"]["thread"]) == ([70, 0, 0], 40)


def test_a_fault_is_found_in_any_block_of_any_launch(wrong):
    recording, moment = moment_of(wrong, "out-of-bounds", "gather")
    assert (recording["launch"], recording["position"], recording["end"]) == (4, [1100 // 64, 0, 0], "stopped")
    *_, (_, _, elements, values) = accesses(recording, "in")
    assert (elements[moment["own"]["thread"]], values) == (1100, None)


def test_a_late_bug_has_the_stretch_that_leads_to_it(record):
    saved = record("run", "steps.cu", "--mode", "functional", "--", "late", status=101)
    recording, _ = moment_of(saved, "out-of-bounds", "late")
    assert recording["steps_before"] > 0
    first_store = next(values for op, *_, values in accesses(recording, "round") if op["kind"] == "store")
    assert set(at_start(recording, "round").values()) <= {first_store[0] - 1, first_store[0]}
    assert at_end(recording, "round") == dict.fromkeys(range(64), 1000)
    assert [each["end"] for each in saved.json["recordings"]] == ["stopped", "cut"]
    assert saved.json_path.stat().st_size < 1_000_000


def test_what_is_left_out_says_how_to_record_it(record):
    def run(*options):
        return record("run", "steps.cu", "--check", "memory", *options, "--", "wrong", status=101)

    [phrase] = run().json["recordings_left_out"]
    assert phrase == "block 17 of gather, which a finding names; --step launch=4,block=17 records it"
    chosen = run("--step", "launch=4,block=17")
    assert moment_of(chosen, "out-of-bounds", "gather")[0]["chosen"]
    assert len(chosen.json["recordings"]) == 1


@pytest.mark.parametrize(("name", "status"), [("right", 0), ("wrong", 101)])
def test_recordings_are_the_same_on_any_number_of_threads(record, request, name, status):
    alone = record("run", "steps.cu", "--threads", 1, "--", name, status=status)
    assert alone.json["recordings"] == request.getfixturevalue(name).json["recordings"]


def test_a_choice_of_blocks_changes_nothing_else(record, right):
    chosen = record("run", "steps.cu", "--step", "kernel=reduce,block=1-2", "--", "right").json
    assert [each["position"][0] for each in chosen["recordings"]] == [1, 2]
    assert [at_end(each, "sums") for each in chosen["recordings"]] == [
        {block: DIGITS[256 * block :][:256].sum()} for block in (1, 2)
    ]
    assert (chosen["kernels"], chosen["launches"]) == (right.json["kernels"], right.json["launches"])


def test_a_librarys_kernels_are_recorded_only_if_chosen(record):
    train = ("train", "mlp", "--data", "spirals", "--steps", 3)
    assert record(*train).json["recordings"] == []
    [fill] = record(*train, "--step", "kernel=tensor_fill").json["recordings"]
    assert [(each["name"], each["type"]) for each in fill["arrays"]] == [("out", "float32")]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--step", "block=0"], 2, "--step needs --report or --json"),
        (["--step", "3", "--json", "/dev/null"], 2, "as in launch=0,block=3, and not by '3'"),
        (["--step", "warp=1", "--json", "/dev/null"], 2, "chooses by kernel=, launch= and block="),
        (["--step", "block=99", "--json", "/dev/null"], 0, "No block that was recorded matches --step block=99"),
    ],
)
def test_a_choice_that_can_have_no_effect_says_so(warpglass, options, status, message):
    assert message in warpglass("run", HERE / "steps.cu", *options, "--", "right", status=status).stderr


def test_a_lesson_refuses_a_choice_with_nowhere_to_write_it(warpglass):
    check = ("lesson", "check", "matmul", HERE / "steps.cu")
    assert "--step needs --report" in warpglass(*check, "--step", "block=1", status=2).stderr
