#!/usr/bin/env python3
"""Compares forecasts of whole PyTorch steps with their times on hardware. docs/forecast.md quotes it.

The CSV has the columns board, model, tokens, batch, pass and ms.
"""

import argparse
import csv
import statistics
from pathlib import Path

from gemm_times import device_options
from harness import HERE, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", type=Path)
    parser.add_argument("pytorch", type=Path, help="a folder from `warpglass setup pytorch`")
    parser.add_argument("--warpglass", default=str(HERE.parent.parent / "build/bin/warpglass"), metavar="PROGRAM")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="rows that have every word, such as v100")
    options = parser.parse_args()

    errors = []
    for row in csv.DictReader(options.csv.read_text().splitlines()):
        if not set(options.only) <= set(row.values()):
            continue
        step = [row[column] for column in ("model", "tokens", "batch", "pass")]
        command = [options.warpglass, "run", str(options.pytorch / "bin/python"), "--mode", "forecast"]
        usage = measure([*command, *device_options(row["board"]), "--", str(HERE / "model_step.py"), *step])
        ms, peak_bytes = map(float, usage.output.split())
        errors.append(ms / float(row["ms"]) - 1)
        print(
            f"{row['board']:<14}{' '.join(step):<30}{row['ms']:>7} ms, forecast{ms:7.1f}{errors[-1]:+7.1%}"
            f"{peak_bytes / 1e9:6.1f} GB; took {usage.wall_seconds:.0f} s, {usage.cpu_seconds:.0f} s of CPU"
            f" and {usage.peak_mib:.0f} MiB",
            flush=True,
        )
    print(f"mean error {statistics.mean(map(abs, errors)):.1%}, signed {statistics.mean(errors):+.1%}")


if __name__ == "__main__":
    main()
