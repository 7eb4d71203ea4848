"""The test accuracy of `train` is one that new rows would get. Noise can be learnt by heart, but not predicted."""

import random

import pytest

CHANCE = 0.75  # Guessing gets this many of 40 rows right once in a thousand times.
MEMORISE = "mlp --data t.csv --steps 150 --batch 200"


def noise(count=200, seed=0):
    generator = random.Random(seed)
    return [[f"{generator.gauss(0, 1):.4f}" for _ in range(12)] + ["ab"[2 * i // count]] for i in range(count)]


def separable(count=200, share=0.5, seed=0):
    """The first column decides the class. The second is noise on another scale."""
    generator = random.Random(seed)
    kinds = [generator.random() < share for _ in range(count)]
    return [[generator.gauss(8 * kind, 1), generator.gauss(500, 90), "ab"[kind]] for kind in kinds]


def save(folder, rows, header=None, name="t.csv", separator=","):
    lines = [separator.join(map(str, row)) for row in ([header] if header else []) + rows]
    (folder / name).write_text("\n".join(lines) + "\n")


def said(training):
    return "\n".join(training["warnings"])


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda rows: rows + noise(1, seed=1), id="appended"),
        pytest.param(lambda rows: rows[::-1], id="reversed"),
        pytest.param(lambda rows: rows[7:], id="removed"),
        pytest.param(lambda rows: rows + rows, id="doubled"),
        pytest.param(
            lambda rows: [[f"{cell}0" for cell in row[:-1]] + [row[-1].upper()] for row in rows], id="respelt"
        ),
    ],
)
def test_a_row_that_was_trained_on_is_never_tested_on(folder, change):
    save(folder, noise())
    first = folder.train(f"{MEMORISE} --save c")
    assert first["losses"][-1] < 0.05
    assert (first["train_examples"], first["test_examples"]) == (160, 40)
    save(folder, change(noise()))
    resumed = folder.train("mlp --resume c --steps 1")
    assert resumed["test_examples"] >= 35
    assert resumed["test_accuracy"] < CHANCE


def test_rows_are_remembered_while_they_are_out_of_the_file(folder):
    for rows, resume in ((noise(), ""), (noise(seed=1), "--resume c")):
        save(folder, rows)
        folder.train(f"mlp --data t.csv --steps 1 --save c {resume}")
    save(folder, noise() + noise(seed=1) + noise(seed=1))
    assert folder.train("mlp --resume c --steps 0")["test_examples"] == 40 + 2 * 40


def test_copies_of_a_row_stay_on_one_side(folder):
    save(folder, noise() * 3)
    training = folder.train(MEMORISE)
    assert training["test_examples"] == 120
    assert training["test_accuracy"] < CHANCE


def test_a_truth_table_is_learnt_whole_and_says_what_its_test_means(folder):
    save(folder, [[a, b, a ^ b] for a in (0, 1) for b in (0, 1)] * 25)
    training = folder.train(MEMORISE)
    assert training["test_accuracy"] == 1
    assert "the test repeats examples that are trained on" in said(training)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Id", lambda i: i + 1),
        ("Unnamed: 0", lambda i: i),
        ("", lambda i: i),
        ("PassengerId", lambda i: i * i),
        ("Sample code number", lambda i: 1000025 + 37 * i),
        ("patient_id", lambda i: f"P{i // 2:04}"),
        ("whatever", lambda i: 5000 - i - i // 3),
        (None, lambda i: 1000 + 10 * i),
    ],
)
def test_a_column_that_identifies_rows_is_left_out(folder, name, cell):
    header = None if name is None else [name, *"abcdefghijkl", "kind"]
    save(folder, [[cell(i), *row] for i, row in enumerate(noise())], header)
    training = folder.train(MEMORISE)
    assert training["test_accuracy"] < CHANCE
    assert "column 1" in said(training)
    assert "left out" in said(training)


def test_measurements_are_not_taken_for_identifiers(folder):
    rows = [[i % 24, i % 3, 20 + i * 7 % 15, i * 37 % 200, 1.5 * i, "ab"[i % 2]] for i in range(200)]
    save(folder, rows, ["hour", "region_id", "body mass index", "rank", "width", "kind"])
    assert folder.train("mlp --data t.csv --steps 0")["warnings"] == []


def test_a_count_that_is_the_only_input_is_kept(folder):
    save(folder, [[i, "ab"[i // 50]] for i in range(100)], ["x", "kind"])
    assert "there is no other input" in said(folder.train("mlp --data t.csv --steps 0"))


def test_features_chooses_the_columns(folder):
    save(folder, [[i, "red", row[-1]] for i, row in enumerate(noise())], ["Id", "colour", "kind"])
    assert folder.train(f"{MEMORISE} --features id")["test_accuracy"] > 0.9
    folder.refuses("warpglass train mlp --data t.csv --features 1,kind", "both the label and an input")


def test_a_checkpoint_keeps_the_names_and_scaling_of_columns(folder):
    save(folder, separable(), ["x", "y", "kind"])
    first = folder.train("mlp --data t.csv --label 3 --steps 30 --save c")
    assert first["test_accuracy"] == 1
    save(folder, [[kind, y, 0.5, x] for x, y, kind in separable()], ["Kind", "Y", "extra", "X"])
    moved = folder.train("mlp --resume c --steps 0")
    assert moved["test_loss"] == first["test_loss"]
    assert "column 3 (extra) is left out" in said(moved)
    for share in (0.95, 0):
        save(folder, separable(share=share, seed=1), ["x", "y", "kind"])
        assert folder.train("mlp --resume c --steps 0")["test_accuracy"] == 1
    save(folder, [[y, x, kind] for x, y, kind in separable()])
    assert "is it another column" in said(folder.train("mlp --resume c --steps 0"))
    save(folder, separable(), ["x", "z", "kind"])
    folder.refuses("warpglass train mlp --resume c", "has no column 'y'")


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(("tenth", "sixtieth"), [('"{}', '{}"'), ('"{}', '"{}'), ('"{}', "{}")])
def test_stray_quotes_swallow_no_rows(folder, separator, tenth, sixtieth):
    texts = [{10: tenth, 60: sixtieth}.get(i, "{}").format(f"film number {i}") for i in range(100)]
    save(folder, [[text, ("bad", "good")[i // 50]] for i, text in enumerate(texts)], separator=separator)
    training = folder.train("sentiment --data t.csv --steps 0")
    assert training["train_examples"] + training["test_examples"] == 100


def test_a_quoted_cell_may_still_hold_lines_with_commas(folder):
    rows = [[f"film number {i}", ("bad", "good")[i % 2]] for i in range(99)]
    save(folder, [*rows, ['"long, slow\nand dull, sadly\nthe end"', "bad"]])
    training = folder.train("sentiment --data t.csv --steps 0")
    assert training["train_examples"] + training["test_examples"] == 100


@pytest.mark.parametrize("step", [1, 0.25])
def test_seconds_of_one_minute_are_told_apart(folder, step):
    save(folder, [[1_700_000_000 + i * step, "ab"[i * step >= 30]] for i in range(int(60 / step))], ["time", "kind"])
    assert folder.train(MEMORISE)["test_accuracy"] > 0.9


def test_missing_cells_and_labels_are_counted(folder):
    rows = separable()
    for row, mark in zip(rows, ["?", "NA", "", "n/a", "NaN", "null", "-", "None", "#N/A"]):
        row[1] = mark
    rows[50][2], rows[60][2] = "?", ""
    save(folder, rows)
    training = folder.train("mlp --data t.csv --steps 30")
    assert training["test_accuracy"] == 1
    assert training["train_examples"] + training["test_examples"] == 198
    assert "9 cells are missing" in said(training)
    assert "2 rows have no label, and are left out; the first is at line 51" in said(training)


def test_labels_in_another_encoding_resume(folder):
    (folder / "t.csv").write_text("".join(f"{i * i}.5,caf{'éè'[i % 2]}\n" for i in range(20)), encoding="latin-1")
    first = folder.train("mlp --data t.csv --steps 2 --save c")
    assert folder.train("mlp --resume c --steps 0")["test_loss"] == first["test_loss"]


@pytest.mark.parametrize(
    ("change", "least", "most"),
    [
        pytest.param(lambda lines: lines + [line[::-1] for line in lines], 60, 62, id="grown"),
        pytest.param(lambda lines: lines[:-50], 0, 0, id="cut"),
        pytest.param(lambda lines: [" ".join(lines[100:] + lines[:100])], 0, 0, id="rotated"),
        pytest.param(lambda lines: lines[::-1], 0, 1, id="reversed"),
    ],
)
def test_a_passage_that_was_trained_on_is_never_tested_on(folder, change, least, most):
    generator = random.Random(0)
    lines = ["".join(generator.choices("abcdefgh", k=49)) for _ in range(200)]
    joint = " " if len(change(lines)) == 1 else "\n"
    (folder / "t.txt").write_text(joint.join(lines))
    assert folder.train("gpt --data t.txt --steps 1 --save c")["test_examples"] == 31  # A tenth of 10,000, in 32s.
    (folder / "t.txt").write_text(joint.join(change(lines)))
    resumed = folder.train("gpt --resume c --steps 0")
    assert least <= resumed["test_examples"] <= most
    assert ("test_accuracy" in resumed) == (resumed["test_examples"] > 0)


def test_rows_that_were_saved_again_with_other_rounding_are_pointed_out(warpglass, tmp_path):
    def table(digits):
        return "".join(f"{row / 7:.{digits}f},{row * 37 % 101 / 3:.{digits}f},{'ab'[row % 2]}\n" for row in range(100))

    (tmp_path / "long.csv").write_text(table(6))
    (tmp_path / "short.csv").write_text(table(2))
    train = ["train", "mlp", "--backend", "cpu", "--steps", 1]
    warpglass(*train, "--data", "long.csv", "--save", "saved", cwd=tmp_path)
    assert "other rounding" not in warpglass(*train, "--resume", "saved", cwd=tmp_path).stderr
    resumed = warpglass(*train, "--resume", "saved", "--data", "short.csv", cwd=tmp_path)
    assert "other rounding" in " ".join(resumed.stderr.split())
