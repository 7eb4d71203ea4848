#!/usr/bin/env python3
"""Runs microbenchmarks.cu on the simulator and sets each figure beside the published one in published.csv."""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The device that stands for each board, and the published figures in which the board differs from it.
BOARDS = {
    "v100": ("v100", ""),
    "a100": ("a100", ""),
    "a100-pcie": ("a100", ""),
    "a40": ("a6000", "clock_mhz=1740,dram_peak_gb_per_s=695.8"),
    "rtx2070s": ("t4", ""),
    "gh200": ("h100", "l2_kib=61440"),
    "h200": ("h100", ""),
}

Row = dict[str, str]


def simulate(program: Path, row: Row) -> float:
    device, changes = BOARDS[row["board"]]
    settings = {"DEVICE": device, "SET": changes, "MODE": "timed", "CHECK": "memory", "THREADS": "1"}
    environment = os.environ | {f"WARPGLASS_{name}": value for name, value in settings.items()}
    command = [str(program), row["benchmark"], *row["parameters"].split()]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{name_of(row)} failed:\n{finished.stderr}")
    return float(finished.stdout)


def name_of(row: Row) -> str:
    return " ".join(row[key] for key in ("set", "board", "benchmark", "parameters"))


def print_summary(errors: dict[tuple[str, str], list[float]]) -> None:
    print("\n| set | board | points | median error | mean error | worst |\n| --- | --- | --- | --- | --- | --- |")
    for (name, board), signed in errors.items():
        sizes = [abs(error) for error in signed]
        figures = f"{statistics.median(sizes):.0%} | {statistics.mean(sizes):.0%} | {max(signed, key=abs):+.0%}"
        print(f"| {name} | {board} | {len(sizes)} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only rows whose 'set board benchmark ...' matches")
    parser.add_argument("--warpglass", default=str(HERE.parent.parent / "build/bin/warpglass"), metavar="PROGRAM")
    parser.add_argument("--most-error", type=float, metavar="PERCENT", help="fail if a figure is further off")
    arguments = parser.parse_args()
    with (HERE / "published.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if re.search(arguments.pattern, name_of(row))]
    if not rows:
        sys.exit(f"no row of published.csv matches '{arguments.pattern}'")

    errors: dict[tuple[str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        program = Path(folder) / "microbenchmarks"
        subprocess.run([arguments.warpglass, "cc", "-O3", HERE / "microbenchmarks.cu", "-o", program], check=True)
        for row, value in zip(rows, pool.map(lambda row: simulate(program, row), rows)):
            error = value / float(row["value"]) - 1
            errors.setdefault((row["set"], row["board"]), []).append(error)
            print(f"{name_of(row):64}{row['value']:>10}{value:12.6g} {row['unit']:7}{error:+6.0%}", flush=True)
    print_summary(errors)
    worst = 100 * max(abs(error) for group in errors.values() for error in group)
    if arguments.most_error is not None and worst > arguments.most_error:
        sys.exit(f"a figure is {worst:.0f}% off, and {arguments.most_error:.0f}% is allowed")


if __name__ == "__main__":
    main()
