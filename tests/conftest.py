import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("WARPGLASS_BUILD", "build")

# The Python package is the one in the build folder, for the processes that tests start too.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))


@pytest.fixture(scope="session")
def build():
    """The build folder under test: $WARPGLASS_BUILD, or build/."""
    return BUILD


@pytest.fixture(scope="session")
def warpglass(build):
    """Runs the program, and fails unless it ends with `status`."""

    def run(*arguments, status=0, **options):
        command = [build / "bin/warpglass", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == status, result.stderr
        return result

    return run


class Programs:
    """A folder of programs that know nothing of Warpglass."""

    def __init__(self, warpglass, folder, environment, interpreter):
        self.warpglass, self.folder, self.environment, self.interpreter = warpglass, folder, environment, interpreter

    def command(self, *arguments, status=0, **variables):
        return self.warpglass(*arguments, status=status, cwd=self.folder, env=self.environment | variables)

    def python(self, *arguments, options=(), status=0, **variables):
        """What the program printed, with the run as `.run`. `options` are those of `warpglass run`."""
        (self.folder / "run.json").unlink(missing_ok=True)
        command = ["run", self.interpreter, "--json", "run.json", *options, "--", *arguments]
        result = self.command(*command, status=status, **variables)
        result.run = json.loads((self.folder / "run.json").read_text())
        result.launches = {kernel["name"]: kernel["launches"] for kernel in result.run["kernels"]}
        result.bugs = result.run["findings"]
        return result

    def place(self, file, comment):
        """The file and number of the line that ends with this comment."""
        lines = (self.folder / file).read_text().splitlines()
        return file, next(number for number, line in enumerate(lines, 1) if line.endswith(f" {comment}"))

    @staticmethod
    def race_places(bugs):
        [race] = [bug for bug in bugs if "race" in bug["kind"]]
        return {(Path(side["file"]).name, side["line"]) for side in (race, race["other"])}


@pytest.fixture(scope="session")
def copy_programs(warpglass, tmp_path_factory):
    """Makes `Programs` of a copy of a folder, with empty caches."""

    def copy(source, interpreter):
        folder = tmp_path_factory.mktemp(source.parent.name)
        if source.exists():
            shutil.copytree(source, folder, dirs_exist_ok=True)
        caches = ("WARPGLASS_CACHE", "XDG_CACHE_HOME", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")
        return Programs(warpglass, folder, os.environ | {name: str(folder / name) for name in caches}, interpreter)

    return copy


@pytest.fixture(scope="session")
def browser():
    """Debian's Chromium, or else Playwright's own, headless. It can reach files and loopback, and no other host."""
    debians = Path("/usr/bin/chromium")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        yield playwright.chromium.launch(
            executable_path=debians if debians.exists() else None, args=[only_loopback, "--no-proxy-server"]
        )


@pytest.fixture
def page(browser):
    """A tab of 1280 x 720."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()
