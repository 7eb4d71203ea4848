#!/usr/bin/env python3
"""Measures how fast Warpglass simulates, in yardsticks: multiples of the time that yardstick.cpp takes in this run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
LAUNCHES = {"functional": 21, "timed": 6}
EPOCH = "train mlp --data fashion-mnist --epochs 1 --batch 128 --optimizer adam --lr 0.001 --threads 2"


@dataclass
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(command: list[str]) -> Usage:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
    return Usage(wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def yardstick_seconds(folder: Path) -> float:
    program = folder / "yardstick"
    subprocess.run(["g++", "-O2", "-fno-tree-vectorize", HERE / "yardstick.cpp", "-o", program], check=True)
    return float(subprocess.check_output(program))


def seconds_per_launch(warpglass: str, kernel: str, mode: str, check: str) -> float:
    """CPU time on one thread. Start-up and copies cancel out between a long run and a run of one launch."""

    def best(launches: int) -> float:
        options = ["--mode", mode, "--check", check, "--threads", "1"]
        command = [warpglass, "run", str(HERE / "speed.cu"), *options, "--", kernel, str(launches)]
        return min(measure(command).cpu_seconds for _ in range(REPEATS))

    return (best(LAUNCHES[mode]) - best(1)) / (LAUNCHES[mode] - 1)


def print_kernels(warpglass: str, yardstick: float) -> None:
    print(f"{'one thread, per launch':24}{'functional':>12}{'timed':>8}{'functional, --check all':>26}")
    for kernel in ("sgemm", "saxpy", "reduce"):
        runs = (("functional", "memory"), ("timed", "memory"), ("functional", "all"))
        functional, timed, checked = (seconds_per_launch(warpglass, kernel, *run) / yardstick for run in runs)
        print(f"{kernel:24}{functional:12.2f}{timed:8.1f}{checked:26.1f}", flush=True)


def print_epoch(warpglass: str, yardstick: float, folder: Path) -> None:
    record = folder / "run.json"
    usage = measure([warpglass, *EPOCH.split(), "--json", str(record)])
    accuracy = json.loads(record.read_text())["training"]["test_accuracy"]
    print(
        f"Fashion-MNIST epoch of the MLP, two threads: {usage.wall_seconds / yardstick:.0f} "
        f"({usage.wall_seconds:.1f} s), peak memory {usage.peak_mib:.0f} MiB, test accuracy {accuracy:.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpglass", default=str(HERE.parent.parent / "build/bin/warpglass"), metavar="PROGRAM")
    parser.add_argument("--only", choices=("kernels", "epoch"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        yardstick = yardstick_seconds(Path(folder))
        print(f"yardstick: {1000 * yardstick:.1f} ms", flush=True)
        if arguments.only != "epoch":
            print_kernels(arguments.warpglass, yardstick)
        if arguments.only != "kernels":
            print_epoch(arguments.warpglass, yardstick, Path(folder))


if __name__ == "__main__":
    main()
