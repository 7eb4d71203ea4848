"""`warpglass setup pytorch`, with a script in place of the installer. tools/check runs it with a real one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PINS = Path(__file__).parents[3] / "tools/setup/pytorch.txt"
PACKAGES = "lib/python3.13/site-packages"
INSTALLER = f"""#!/bin/sh
echo "${{0##*/}} $CONDA_OVERRIDE_CUDA $*" >>"$LOG"
echo progress
[ "$END" = 0 ] || exit "$END"
record="$4/{PACKAGES}/torch-2.10.0.dist-info"
{shutil.which("mkdir")} -p "$record" && echo conda >"$record/INSTALLER"
"""


class Machine:
    def __init__(self, warpglass, folder):
        self.warpglass, self.folder = warpglass, folder
        (folder / "bin").mkdir()
        (folder / "log").touch()

    def install(self, name):
        (self.folder / "bin" / name).write_text(INSTALLER)
        (self.folder / "bin" / name).chmod(0o755)

    def set_up(self, name, status=0, installer_status=0):
        variables = {"PATH": str(self.folder / "bin"), "LOG": str(self.folder / "log"), "END": str(installer_status)}
        return self.warpglass("setup", "pytorch", name, status=status, cwd=self.folder, env=variables)

    def calls(self):
        return (self.folder / "log").read_text().splitlines()


@pytest.fixture
def machine(warpglass, tmp_path):
    return Machine(warpglass, tmp_path)


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_it_gives_the_size_then_the_progress_then_the_command(machine, installer):
    machine.install(installer)
    result = machine.set_up("my torch")
    assert result.stderr.index("GB to download") < result.stderr.index("progress")
    assert f"warpglass run '{machine.folder}/my torch/bin/python' -- " in result.stdout
    [call] = machine.calls()
    assert call.startswith(f"{installer} 12.9 install") and "--channel conda-forge --no-deps" in call
    assert "my%20torch" in (machine.folder / "my torch/pip.conf").read_text()
    assert machine.set_up("my torch").stdout == result.stdout
    assert machine.calls() == [call]


def test_every_build_is_pinned_and_none_is_nvidias():
    pins = dict(line.split("=", 1) for line in PINS.read_text().splitlines() if not line.startswith("#"))
    assert all(pin.count("=") == 1 for pin in pins.values())
    assert {"pytorch", "pip", "ninja"} <= pins.keys()
    assert not [name for name in pins if name.startswith(("cuda-", "libcu", "libnv", "nccl"))]


@pytest.mark.parametrize(("installer_status", "status"), [(1, 2), (130, 130)])
def test_it_goes_on_after_an_interruption_and_keeps_what_was_added(machine, installer_status, status):
    machine.install("conda")
    assert "run this again" in machine.set_up("env", status, installer_status).stderr
    (machine.folder / "env/notes.txt").write_text("mine")
    machine.set_up("env")
    assert ["--force-reinstall" in call for call in machine.calls()] == [False, True]
    assert (machine.folder / "env/notes.txt").read_text() == "mine"


def test_it_restores_a_pytorch_that_pip_has_replaced(machine):
    machine.install("mamba")
    machine.set_up("env")
    (machine.folder / "env" / PACKAGES / "torch-2.10.0.dist-info/INSTALLER").write_text("pip\n")
    machine.set_up("env")
    assert len(machine.calls()) == 2


def test_it_leaves_other_folders_and_files_alone(machine):
    machine.install("micromamba")
    (machine.folder / "other/conda-meta").mkdir(parents=True)
    assert "holds other files" in machine.set_up("other", status=2).stderr
    assert "not a folder" in machine.set_up("log", status=2).stderr
    assert [path.name for path in (machine.folder / "other").rglob("*")] == ["conda-meta"]
    assert machine.calls() == []


def test_with_no_installer_it_says_what_to_install(machine):
    assert "micromamba, mamba or conda" in machine.set_up("env", status=2).stderr
    assert not (machine.folder / "env").exists()


def test_without_the_simulator_importing_torch_says_what_to_run(machine):
    machine.install("conda")
    machine.set_up("env")
    packages = machine.folder / "env" / PACKAGES
    (packages / "torch").mkdir()
    (packages / "torch/__init__.py").write_text("from . import version\n")
    (packages / "torch/version.py").touch()
    program = f"import site; site.addsitedir({str(packages)!r}); import torch"
    result = subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, text=True, check=False)
    assert "ImportError" in result.stderr and "warpglass run" in result.stderr
