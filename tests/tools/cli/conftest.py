import json
import os
import subprocess
from pathlib import Path

import pytest

SAXPY = """
__global__ void saxpy(int n, float a, const float* x, float* y) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}
"""


class Folder:
    """A scratch folder in which shell commands run, with the `warpglass` of this build first on the PATH."""

    def __init__(self, path: Path, build: Path) -> None:
        self.path = path
        self.environment = os.environ | {"PATH": f"{build / 'bin'}:{os.environ['PATH']}"}

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def shell(self, command: str, status: int = 0) -> str:
        """Returns its standard error."""
        with self.start(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            said: str = process.communicate()[1]
        assert process.returncode == status, said
        return said

    def start(self, command: str, **options) -> subprocess.Popen:
        options = {"stdin": subprocess.DEVNULL, "text": True, "errors": "replace"} | options
        return subprocess.Popen(command, shell=True, cwd=self.path, env=self.environment, **options)

    def json(self, name: str = "run.json") -> dict:
        return json.loads((self / name).read_text())

    def contents(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.path.rglob("*") if file.is_file()}

    def refuses(self, command: str, complaint: str) -> None:
        """Checks that the command ends with status 2, and changes no file."""
        before = self.contents()
        assert complaint in self.shell(command, status=2)
        assert self.contents() == before

    def train(self, arguments: str) -> dict:
        """Returns what the JSON has under "training"."""
        self.shell(f"warpglass train --backend cpu --threads 1 --json run.json {arguments}")
        return self.json()["training"]


@pytest.fixture
def folder(tmp_path, build):
    (tmp_path / "saxpy.cu").write_text(SAXPY)
    return Folder(tmp_path, build)


@pytest.fixture(scope="session")
def program(warpglass, tmp_path_factory):
    """program.cu, built."""
    path = tmp_path_factory.mktemp("program") / "program"
    warpglass("cc", Path(__file__).with_name("program.cu"), "-o", path)
    return path
