"""Files that release a38ec70 stored open whole."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

STORED = Path(__file__).parents[2] / "data/a38ec70"


@pytest.fixture
def stored(folder):
    shutil.copytree(STORED, folder.path, dirs_exist_ok=True)
    return folder


def arrays_of(checkpoint):
    """The bytes of each array in a safetensors file."""
    contents = checkpoint.read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    header = json.loads(contents[8:start])
    del header["__metadata__"]
    return {name: contents[start:][slice(*entry["data_offsets"])] for name, entry in header.items()}


@pytest.mark.parametrize(("model", "name", "steps"), [("mlp", "pets", 10), ("sentiment", "reviews", 5)])
def test_a_checkpoint_resumes_to_the_bits_that_the_release_got(stored, model, name, steps):
    train = f"warpglass train {model} --backend reference --save c --json run.json"
    assert "of format 1" in stored.shell(f"{train} --resume {name}-{steps}.safetensors --steps 2")
    stored.shell(f"{train} --resume c --steps {steps - 2}")
    assert arrays_of(stored / f"{name}-{2 * steps}.safetensors").items() <= arrays_of(stored / "c").items()
    assert stored.json()["training"]["test_examples"] > 0


def test_a_checkpoint_is_not_tested_on_a_table_that_has_grown(stored):
    def append(first, count):
        with (stored / "pets.csv").open("a") as table:
            table.writelines(f"{i},0.5,{i}.5,cat\n" for i in range(first, first + count))

    append(61, 1)
    training = stored.train("mlp --resume pets-10.safetensors --steps 1 --save c")
    assert "test_accuracy" not in training
    assert "none is tested" in training["warnings"][-1]
    assert stored.train("mlp --resume c --steps 0")["test_examples"] == 0
    append(62, 100)
    assert stored.train("mlp --resume c --steps 0")["test_examples"] > 0


def test_a_device_keeps_every_figure(stored):
    stored.shell("warpglass devices device.toml --json device.json")
    figures = tomllib.loads((stored / "device.toml").read_text())
    del figures["format"]
    assert figures.items() <= stored.json("device.json").items()


def test_a_run_reaches_the_page_and_the_diff(stored):
    run = stored.json()
    stored.shell("warpglass report run.json")
    drawn = json.loads(re.search(r'id="run">(.*?)</script>', (stored / "run.html").read_text(), re.DOTALL)[1])
    for member in run.keys() - {"kernels", "launches"}:
        assert drawn[member] == run[member]
    kernel = run["kernels"][0]
    assert dict(zip(drawn["metric_names"]["kernels"], drawn["kernels"][0]["metrics"])) == kernel["metrics"]
    assert len(drawn["kernels"][0]["lines"]) == len(kernel["lines"])
    assert "t4, sampled mode" in stored.shell("warpglass diff run.json run.json >&2")
