#!/usr/bin/env python3
"""Compares the simulated times of our cuBLAS with those of NVIDIA's on hardware. docs/libraries.md quotes it.

The CSV has the columns board, op, shape and us. Its `linear` and `bmm` rows count; their shapes are BATCHxROWSxDEPTHx
COLUMNS. Large products are cut down to a few waves and two shallow depths, and their times are scaled up.
"""

import argparse
import csv
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import HERE, measure

# The boards that differ from the device of the same chip.
BOARDS = {
    "a100-pcie-80": ["--device", "a100", "--set", "dram_peak_gb_per_s=1935"],
    "v100": ["--device", "v100", "--set", "clock_mhz=1370"],
}


def device_options(board: str) -> list[str]:
    return BOARDS.get(board, ["--device", board])


def simulate(options: argparse.Namespace, row: dict[str, str]) -> tuple[float, str]:
    """Microseconds, and the kernels that took them."""
    device = device_options(row["board"])
    with tempfile.NamedTemporaryFile(suffix=".json") as run:
        command = [options.warpglass, "run", str(HERE / "gemm_times.cu"), "--check", "memory", "--json", run.name]
        usage = measure([*command, *device, "--", row["op"], *row["shape"].split("x"), str(options.gflop)])
        launches = json.loads(Path(run.name).read_text())["launches"]
    kernels = dict.fromkeys(launch["kernel"].removeprefix("tensor_matmul_") for launch in launches)
    return float(usage.output), f"{usage.cpu_seconds:5.1f} s  {' '.join(kernels)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--warpglass", default=str(HERE.parent.parent / "build/bin/warpglass"), metavar="PROGRAM")
    parser.add_argument("--gflop", type=float, default=5, help="about the most work to simulate for a row; inf for all")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="rows that have every word, such as v100")
    options = parser.parse_args()

    errors = defaultdict(list)
    for row in csv.DictReader(options.csv.read_text().splitlines()):
        if row["op"] not in ("linear", "bmm") or not set(options.only) <= set(row.values()):
            continue
        us, notes = simulate(options, row)
        error = us / float(row["us"]) - 1
        for group in (f"{row['board']} {row['op']}", row["board"], "all"):
            errors[group].append(error)
        what = f"{row['board']:<14}{row['op']:<8}{row['shape']:<22}"
        print(f"{what}{row['us']:>7} us, simulated{us:7.0f}{error:+7.0%}{notes}", flush=True)
    for group, found in sorted(errors.items()):
        mean, bias = statistics.mean(map(abs, found)), statistics.mean(found)
        print(f"{group:<22}{len(found):3} rows, mean error {mean:6.1%}, signed {bias:+6.1%}")


if __name__ == "__main__":
    main()
