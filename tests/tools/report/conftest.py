import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@dataclass
class Saved:
    """The files that one run wrote."""

    json_path: Path
    html_path: Path

    @property
    def json(self):
        return json.loads(self.json_path.read_text())

    def detail(self, kernel):
        return next(detail for detail in self.json["details"] if detail["kernel"] == kernel)

    def recording(self, kernel):
        return next(each for each in self.json["recordings"] if each["kernel"].startswith(kernel))

    def kernel(self, name):
        return next(kernel for kernel in self.json["kernels"] if kernel["name"] == name)


@pytest.fixture(scope="session")
def record(warpglass, tmp_path_factory):
    """Runs a command once with --json and --report, in this folder."""

    @cache
    def run(command, *arguments, status=0):
        folder = tmp_path_factory.mktemp("report")
        saved = Saved(folder / "run.json", folder / "run.html")
        words = command.split()
        warpglass(*words, "--json", saved.json_path, "--report", saved.html_path, *arguments, status=status, cwd=HERE)
        return saved

    return run


@pytest.fixture(scope="session")
def redraw(warpglass, tmp_path_factory):
    """Gives a run's JSON to `warpglass report`."""

    def draw(run):
        folder = tmp_path_factory.mktemp("report")
        saved = Saved(folder / "run.json", folder / "run.html")
        saved.json_path.write_text(json.dumps(run))
        warpglass("report", saved.json_path)
        return saved

    return draw


@pytest.fixture(scope="session")
def sample(record):
    return record("run", "kernels.cu", "--set", "sm_count=4")


@pytest.fixture(scope="session")
def crowded(record):
    return record("run", "many_kernels.cu", "--check", "memory")


@pytest.fixture(scope="session")
def line_of():
    """The number of the line of kernels.cu that ends with this comment."""
    lines = (HERE / "kernels.cu").read_text().splitlines()
    return lambda word: next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}"))


class Reader:
    """Opens pages, and keeps whatever they complain of or fetch."""

    VIEWS = ("run", "training", "step", "kernel", "source", "accesses", "branches", "cycles", "about")

    def __init__(self, page):
        self.page = page
        self.problems = []
        page.set_default_timeout(20_000)
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda request: request.is_navigation_request() or self.problems.append(request.url))

    def open(self, saved, view="run", kernel=None):
        self.page.goto(saved.html_path.as_uri())
        self.show(view, kernel)

    def exports(self):
        return self.page.evaluate_handle(
            "async () => ({...await import('common/route.js'), ...await import('common/model.js')})"
        )

    def show(self, view, kernel=None):
        self.page.evaluate(
            "([view, name, {go, kernelNamed}]) => go({view, ...(name && {kernel: kernelNamed(name).index})})",
            [view, kernel, self.exports()],
        )

    @property
    def text(self):
        return self.page.inner_text("main").replace("\xa0", " ")

    def tour(self, *names):
        """The text of every view of these kernels, or of the heaviest, with each list item and switch chosen in turn."""
        texts = self.page.evaluate(
            """([views, names, {go, kernelNamed}]) => names.flatMap((name) => views.flatMap((view) => {
              go({view, kernel: kernelNamed(name)?.index ?? 0});
              const main = document.querySelector('main');
              const controls = [...main.querySelectorAll('.choices li, .switcher button')].slice(0, 12);
              return [main.textContent, ...controls.map((control) => (control.click(), main.textContent))];
            }))""",
            [self.VIEWS, names or [""], self.exports()],
        )
        return "\n".join(texts)


@pytest.fixture
def reader(page):
    reader = Reader(page)
    yield reader
    assert reader.problems == []


@pytest.fixture(scope="session")
def right(record):
    return record("run", "steps.cu", "--threads", 2, "--", "right")


@pytest.fixture(scope="session")
def wrong(record):
    return record("run", "steps.cu", "--threads", 2, "--", "wrong", status=101)
