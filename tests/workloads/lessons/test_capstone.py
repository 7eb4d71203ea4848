"""Training on kernels of one's own."""

import json
from pathlib import Path

import pytest

WORKLOADS = Path(__file__).parents[3] / "workloads"
OPS = ["map", "zip", "reduce", "matmul"]


def train(warpglass, folder, model, *options):
    said = warpglass("train", model, "--steps", 3, "--json", "run.json", *options, cwd=folder).stderr
    return json.loads((folder / "run.json").read_text()), said


def test_the_four_starters_train_as_the_reference_backend_does(warpglass, tmp_path):
    for op in OPS:
        warpglass("lesson", "start", f"my_{op}", cwd=tmp_path)
    # The convolutions bring batches of matrices, broadcasts of many dimensions and transposed operands.
    run, said = train(warpglass, tmp_path, "cnn", "--mode=functional", *(f"--kernel={op}=my_{op}.cu" for op in OPS))
    expected, _ = train(warpglass, tmp_path, "cnn", "--backend=reference")
    assert run["training"]["losses"] == pytest.approx(expected["training"]["losses"], rel=1e-4)
    files = {line["file"] for kernel in run["kernels"] for line in kernel["lines"]}
    assert files >= {f"my_{op}.cu" for op in OPS}
    assert not files & {"zip.cu", "matmul.cu"}
    for op in OPS:
        assert f"my_{op}.cu against the built-in kernel" in said


def test_the_lesson_s_matmul_trains_and_is_set_beside_the_built_in_one(warpglass, tmp_path):
    run, said = train(warpglass, tmp_path, "mlp", f"--kernel=matmul={WORKLOADS}/lessons/matmul/solution.cu")
    calls = run["training"]["own_kernels"][0]["calls"]
    assert "Your matmul, in time" in said
    # The first layer: 128 examples of 2 numbers, to 128. Each block's tiles hold 16 x 2 and 2 x 16 floats, which a
    # warp loads as 1 sector of a, and the first warp as 4 of b; and a block stores 16 x 16 floats, which are 32.
    first = next(call for call in calls if call["call"] == "rows = 128, columns = 128, depth = 2")
    assert first["own"]["sectors"] == 64 * (8 + 4 + 32)
    assert first["own"]["kernel_ns"] > 0 and first["built_in"]["kernel_ns"] > 0


@pytest.mark.parametrize(
    "op, old, new, status, said",
    [
        ("reduce", "Op::kIdentity;", "0;", 1, "With max, outer = 1, length = 1, inner = 1"),
        # Lazy ones, which do for the default network.
        ("map", "Op::apply(in[i])", "fmaxf(in[i], 0)", 1, "With exp, n = 1"),
        ("zip", "a[row * a_row + column * a_column]", "a[i]", 101, "With sub, rows = 5, columns = 36"),
        ("matmul", "k < depth", "k < min(depth, 784)", 1, "depth = 1000"),
        ("matmul", "if (row >= rows || column >= columns) return;", "", 101, "out-of-bounds"),
    ],
)
def test_a_wrong_kernel_is_stopped_before_it_trains(warpglass, tmp_path, op, old, new, status, said):
    (tmp_path / "mine.cu").write_text((WORKLOADS / f"capstone/my_{op}.cu").read_text().replace(old, new))
    stderr = warpglass("train", "mlp", f"--kernel={op}=mine.cu", cwd=tmp_path, status=status).stderr
    assert said in stderr
    assert "step" not in stderr
