"""Every lesson, against its solution, its starter, typical mistakes, lazy answers, and right ones unlike ours."""

import json
import re
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LESSONS = HERE.parents[2] / "workloads/lessons"

NO_BARRIER = ("__syncthreads();", "")
RESULTS, BUGS = "Right results", "No bugs"

# A mistake is a few replacements in the solution, then the criterion that it misses and what that must say.
MISTAKES = {
    "threads": {
        "no guard": ([("if (i < n) ", "")], BUGS, ["out-of-bounds", "########XXXXXXXX", "lane 8 asks for a[1000]"]),
        "rounds down": ([("(n + kThreads - 1)", "n")], RESULTS, ["232 of the 1,000", "No thread wrote out[768]"]),
        "one thread": (
            [("if (i < n) out[i] = a[i] + b[i];", "if (i == 0) for (int j = 0; j < n; ++j) out[j] = a[j] + b[j];")],
            "Threads work",
            ["Yours is 10,000"],
        ),
    },
    "grids": {
        "square only": ([("out[row * width", "out[row * height")], RESULTS, ["With height = 20, width = 70"]),
        "half a guard": ([("row < height && ", "")], BUGS, ["out-of-bounds"]),
    },
    "strides": {
        "square only": ([("i / columns", "i / rows")], RESULTS, ["With rows = 5, columns = 37"]),
        "no guard": ([("if (i >= rows * columns) return;", "")], BUGS, ["out-of-bounds"]),
    },
    "divergence": {
        "even lengths only": ([("even + 1 < n", "even < n")], BUGS, ["With n = 1001", "in[1001]"]),
    },
    "coalescing": {
        "x down the rows": (
            [
                ("(columns + 31) / 32, (rows + 7) / 8", "(rows + 31) / 32, (columns + 7) / 8"),
                ("int column = blockIdx.x", "int row = blockIdx.x"),
                ("int row = blockIdx.y", "int column = blockIdx.y"),
            ],
            "Stores are",
            ["touches 32 sectors, where 4 would", "lane 1     out[1][0]"],
        ),
        "half a guard": ([(" && column < columns", "")], BUGS, ["out-of-bounds"]),
    },
    "shared-memory": {
        "no barrier": (
            [NO_BARRIER],
            BUGS,
            ["race", "writes  on line 10", "reads   on line 16", "Put __syncthreads() between"],
        ),
        "no zeros in the halo": (
            [("tile[slot] = j >= 0 && j < n ? in[j] : 0;", "if (j >= 0 && j < n) tile[slot] = in[j];")],
            BUGS,
            ["unwritten-read"],
        ),
    },
    "bank-conflicts": {
        "pads by two": ([("kTile + 1", "kTile + 2")], "No bank", ["takes 2 passes", "#.#.#.#.", "lanes 16-31"]),
        "no barrier": ([NO_BARRIER], BUGS, ["race"]),
    },
    "reduction": {
        "no barrier between rounds": ([("distance];\n    __syncthreads();", "distance];")], BUGS, ["race"]),
        "barrier in the if": (
            [
                (
                    "values[t] += values[t + distance];\n    __syncthreads();",
                    "{ values[t] += values[t + distance]; __syncthreads(); }",
                )
            ],
            BUGS,
            ["barrier"],
        ),
        "no guard": ([("i < n ? in[i] : 0", "in[i]")], BUGS, ["out-of-bounds"]),
    },
    "shuffles": {
        "some lanes skip": ([("sum += __shfl", "if (lane < distance) sum += __shfl")], BUGS, ["barrier"]),
        "a round short": ([("distance = 16", "distance = 8")], RESULTS, ["out[0] is", "wrote it last"]),
    },
    "atomics": {
        "no second barrier": ([("__syncthreads();  // No bin", "// No bin")], BUGS, ["race"]),
        "straight to global": ([("&counts[values[i]]", "&bins[values[i]]")], "Few atomics", ["Yours is 641"]),
    },
    "scan": {
        "one barrier a round": ([("__syncthreads();  // All have read", "// All have read")], BUGS, ["race"]),
        "one thread scans": (
            [
                ("distance < kThreads", "distance < 2"),
                (
                    "if (t >= distance) sum += values[t - distance];",
                    "if (t == 0) for (int j = 1; j < kThreads; ++j) values[j] += values[j - 1];",
                ),
                ("if (i < n) out[i] = sum;", "sum = values[t];\n  if (i < n) out[i] = sum;"),
            ],
            "No thread",
            ["#..............................."],
        ),
        "one block only": (
            [("offsets[blockIdx.x - 1]", "offsets[blockIdx.x]")],
            RESULTS,
            ["With n = 1000", "out[256]"],
        ),
    },
    "occupancy": {
        "large array": ([("staged[kThreads + 1]", "staged[8192]")], "The SM", ["32 of 64", "out of shared memory"]),
    },
    "matmul": {
        "no second barrier": ([("__syncthreads();  // All", "// All")], BUGS, ["race"]),
        "whole tiles only": (
            [("row < rows && start + x < depth", "row < rows")],
            BUGS,
            ["With rows = 17", "out-of-bounds"],
        ),
        "tile stored by columns": (
            [("b_tile[y][x]", "b_tile[x][y]"), ("b_tile[k][x]", "b_tile[x][k]")],
            "The tiles",
            ["passes through the banks"],
        ),
    },
    "softmax": {
        "maximum from zero": ([("most = -INFINITY", "most = 0")], RESULTS, ["least = -200", "is NaN"]),
        "reads twice": (
            [("out[c] = x[j] / total", "out[c] = expf(__ldcg(in + c) - most) / total")],
            "Each score",
            ["Yours is 3,072, the solution's is 1,536"],
        ),
    },
    "program": {
        "elements for bytes": ([("out.data(), device_out, bytes", "out.data(), device_out, n")], RESULTS, ["192 of"]),
        "the host's pointer": ([("(device_out, device_x,", "(device_out, x.data(),")], BUGS, ["out-of-bounds"]),
        "reads the device's memory": (
            [("CHECK(cudaMemcpy(out.data()", "out[0] = device_out[0];  // ")],
            BUGS,
            ["crash: host code used a pointer to device memory", "| out[0] = device_out[0];"],
        ),
        "y stays behind": ([("CHECK(cudaMemcpy(device_y", "// ")], BUGS, ["unwritten-read"]),
        "no free": ([("CHECK(cudaFree(device_y));", "")], "Memory is", ["Yours is 1,", "cudaMalloc(&device_y"]),
    },
    "streams": {
        "no wait": ([("CHECK(cudaDeviceSynchronize());", "")], BUGS, ["race", "the host reads"]),
        "kernel in another stream": ([("0, streams[s]>>>", "0, streams[0]>>>")], BUGS, ["race", "in no fixed order"]),
        "equal chunks only": ([("(n + kStreams - 1) /", "n /"), ("first < n;", "s < 4;")], RESULTS, ["n = 1001"]),
        "kernel in the default stream": ([(", 0, streams[s]>>>", ">>>")], "Copies overlap", ["Yours is 0,"]),
    },
    "managed-memory": {
        "no wait": ([("CHECK(cudaDeviceSynchronize());", "")], BUGS, ["race", "the host reads"]),
        "nothing fetched back": ([("CHECK(cudaMemPrefetchAsync(cells, bytes, host, 0));", "")], "Pages", ["&cells"]),
        "only the input": ([("CHECK(cudaMemPrefetchAsync(next, bytes, device, 0));", "")], "Pages", ["diffuse<<<"]),
    },
    "tensor-cores": {
        "b by columns": ([("half, wmma::row_major> right", "half, wmma::col_major> right")], RESULTS, ["out[0][0] is"]),
        "multiples of 32 only": ([("row + 16 < rows ? 16 : 0", "16")], BUGS, ["With rows = 48", "out-of-bounds"]),
    },
    "attention": {
        "sums are not rescaled": ([("sum[c] * shrink", "sum[c]")], RESULTS, ["out[0][0] is"]),
        "no maximum": ([("fmaxf(most, score)", "0")], RESULTS, ["range = 12", "is NaN"]),
        "whole tiles only": ([("min(kTile, keys - start)", "kTile")], BUGS, ["keys = 45", "out-of-bounds"]),
        "no second barrier": ([("__syncthreads();  // All", "// All")], BUGS, ["race"]),
    },
}

# What each starter must be told.
STARTERS = {
    "threads": (RESULTS, ["255 of the 256 elements", "?????"]),
    "grids": (RESULTS, ["No thread wrote out[1][0]"]),
    "strides": (RESULTS, ["out[0][1] is"]),
    "divergence": ("Lanes stay", ["#.#.#.#. 4 | for", ".#.#.#.# 9 | for"]),
    "coalescing": ("Loads are", ["touches 32 sectors", "[####............................]"]),
    "shared-memory": ("Each element", ["sum += in[j]"]),
    "bank-conflicts": ("No bank", ["takes 32 passes", "tile[x][y]"]),
    "reduction": ("Whole warps", ["starter.cu:14: most of it"]),
    "shuffles": ("No shared", ["part[lane] +="]),
    "atomics": (BUGS, ["race", "bins[values[i]] += 1"]),
    "scan": (RESULTS, ["out[1] is"]),
    "occupancy": ("The waits", ["warps spend the most cycles"]),
    "matmul": ("Loaded values", ["sum += a["]),
    "softmax": (RESULTS, ["least = 90", "is NaN"]),
    "program": (RESULTS, ["No kernel ran"]),
    "streams": ("Copies overlap", ["Yours is 0,", "to the host ......"]),
    "managed-memory": ("The data stays", ["Yours is 1,048,576"]),  # Eight times 32,768 floats.
    "tensor-cores": ("The tensor cores", ["Yours is 0, the solution's is 256"]),  # 64 x 128 x 64 over 16 x 8 x 16.
    "attention": ("A block reads", ["the solution's is 40,960"]),  # 64 bytes for 2 x 64 + 2 x 2 x 128 rows.
}


SHORTHAND = """
#define T int(threadIdx.x)
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
#define LAUNCH(grid, block, ...) \\
  __device__ dim3 grid_for(__VA_ARGS__) { return grid; } __device__ dim3 block_for(__VA_ARGS__) { return block; }
#define LOAD(name, to) fread(to, 4, n, fopen(name ".bin", "rb"))
#define SAVE(from) fwrite(from, 4, n, fopen("out.bin", "wb"))
"""


def attempts(name):
    """The sections of attempts/NAME.cu, each after the lines that they share.

    One starts with "// Honest: TITLE", or with "// Lazy: TITLE | CRITERION THAT IT MISSES | WHAT THAT MUST SAY".
    """
    shared, *parts = re.split(
        r"^// (?:Lazy|Honest): (.*)", (HERE / f"attempts/{name}.cu").read_text(), flags=re.MULTILINE
    )
    for heading, source in zip(parts[::2], parts[1::2], strict=True):
        title, *reason = (part.strip() for part in heading.split("|"))
        yield title, SHORTHAND + shared + source, reason


def test_the_list_has_every_lesson_in_order(warpglass):
    names = [line.split()[0] for line in warpglass("lesson", "list").stdout.splitlines()]
    assert names == list(STARTERS) == list(MISTAKES)
    assert sorted(names) == sorted(folder.name for folder in LESSONS.iterdir())


@pytest.mark.parametrize("name", MISTAKES)
def test_right_answers_pass_and_wrong_ones_fail_for_their_reason(warpglass, tmp_path, name):
    folder = tmp_path / "class"
    folder.mkdir()
    shutil.copy(LESSONS / name / "solution.cu", folder)
    shutil.copy(LESSONS / name / "starter.cu", folder)
    shutil.copy(HERE / "right" / f"{name}.cu", folder / "another way.cu")
    reasons = {"starter": STARTERS[name]}
    for mistake, (replacements, *reasons[mistake]) in MISTAKES[name].items():
        source = (LESSONS / name / "solution.cu").read_text()
        for old, new in replacements:
            assert old in source
            source = source.replace(old, new)
        (folder / f"{mistake}.cu").write_text(source)
    honest = ["solution", "another way"]
    for title, source, reason in attempts(name):
        (folder / f"{title}.cu").write_text(source)
        if reason:
            reasons[title] = reason[0], reason[1:]
        else:
            honest.append(title)
    assert len(reasons) >= 1 + len(MISTAKES[name]) + 3

    warpglass("lesson", "grade", name, folder, cwd=tmp_path)

    def misses(submission):
        results = json.loads((tmp_path / "grades/submissions" / submission / "results.json").read_text())
        assert results["output"] == "" or results["output"].startswith("Your program printed")
        return {test["name"]: test["output"] for test in results["tests"] if test["status"] != "passed"}

    for submission in honest:
        assert misses(submission) == {}, submission
    for submission, (criterion, fragments) in reasons.items():
        explanation = "".join(text for title, text in misses(submission).items() if title.startswith(criterion))
        assert explanation, (submission, misses(submission))
        for fragment in fragments:
            assert " ".join(fragment.split()) in " ".join(explanation.split()), (submission, misses(submission))
