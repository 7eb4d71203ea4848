#!/usr/bin/env python3
"""A class presses Check together, while one more student keeps loading pages. docs/serve.md has the figures."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LESSONS = Path(__file__).resolve().parents[2] / "workloads/lessons"
ENDLESS = "for (volatile int forever = 0; forever >= 0; forever = (forever + 1) % 99) {}"


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        request = urllib.request.Request(self.url + path, body, {"Authorization": f"Bearer {self.token}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return bytes(response.read())

    def call(self, name: str, **arguments: object) -> Any:
        return json.loads(self.fetch(f"api/{name}", json.dumps(arguments).encode()))

    def check(self, lesson: str, source: str, pause: float = 1) -> tuple[float, str]:
        start = time.perf_counter()
        attempt = self.call("check", lesson=lesson, source=source)
        while "place" in (answer := self.call("attempt", id=attempt)):
            time.sleep(pause)
        return time.perf_counter() - start, answer["status"]

    def load_page(self, lesson: str) -> float:
        """Every file that a browser would fetch, one after another, and the two calls."""
        start = time.perf_counter()
        paths = re.findall(r'(?:src|href)="([^":]+)"', self.fetch("").decode())
        for path in paths:
            for imported in re.findall(r"from '(\..+)';", self.fetch(path).decode()):
                module = str(Path("/", path, "..", imported).resolve())[1:]
                paths += [] if module in paths else [module]
        self.call("lesson", lesson=lesson, person=self.call("course")["id"])
        return time.perf_counter() - start


def measure(teacher: Client, lesson: str, students: int, endless: int) -> None:
    teacher.fetch("api/enrol", "\n".join(f"student{number}" for number in range(students)).encode())
    clients = [Client(teacher.url, student["token"]) for student in teacher.call("class")["students"]]
    solution = (LESSONS / lesson / "solution.cu").read_text()
    looping = re.sub(r"(__global__[^{]*\{)", rf"\1 {ENDLESS}", solution)
    # No two are the same, so that no cache could answer one from another.
    sources = [f"{looping if number < endless else solution}// {number}\n" for number in range(students)]
    with ThreadPoolExecutor(students) as pool:
        checks = [pool.submit(client.check, lesson, source) for client, source in zip(clients, sources, strict=True)]
        loads = []
        while not all(check.done() for check in checks):
            loads.append(teacher.load_page(lesson))
            time.sleep(1)
    waits = [check.result()[0] for check in checks]
    alone = min(teacher.check(lesson, solution, pause=0.1)[0] for _ in range(3))
    print(f"{lesson}: {dict(Counter(check.result()[1] for check in checks))}")
    print(
        f"  a check alone: {alone:.1f} s; the last answer: {max(waits):.0f} s, or {max(waits) / alone:.0f} times that"
    )
    print(f"  a page: {statistics.median(loads):.2f} s in the median, and {max(loads):.2f} s at worst")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="+")
    parser.add_argument("--warpglass", default="build/bin/warpglass")
    parser.add_argument("--students", type=int, default=150)
    parser.add_argument("--endless", type=int, default=0, help="how many of them, first in the queue, never finish")
    options = parser.parse_args()
    for lesson in options.lessons:
        with tempfile.TemporaryDirectory() as folder:
            command = [options.warpglass, "serve", "--port", "0", "--data", f"{folder}/class.sqlite"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
                try:
                    assert server.stdout
                    teacher = Client(*server.stdout.readline().strip().split("#token="))
                    measure(teacher, lesson, options.students, options.endless)
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()
