#!/usr/bin/env python3
"""Fails if a source file of the product compiles only with its folder, as it does in the given unity build."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def commands(build: Path) -> Iterator[list[str]]:
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if "/Unity/" not in unit["file"]:
            continue
        words = shlex.split(unit["command"])
        sources = map(Path, re.findall(r'#include "(.+)"', Path(unit["file"]).read_text()))
        for source in sources:
            if not source.is_relative_to(build) and not source.is_relative_to(ROOT / "tests"):
                yield [*words[: words.index("-o")], "-fsyntax-only", str(source)]


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        statuses = list(pool.map(subprocess.call, commands(Path(sys.argv[1]).resolve())))
    print(f"{statuses.count(0)} of {len(statuses)} files compile alone")
    sys.exit(not statuses or any(statuses))
