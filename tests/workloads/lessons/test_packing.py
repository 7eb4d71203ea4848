"""Assignments: a lesson that is handed out without its solution, and graded with hidden sizes."""

import pytest

STORE = "if (i < n) out[i] = a[i] + b[i];"
HIDDEN = "sizes = [{ n = 300 }, { n = 7919 }]\n"


@pytest.fixture
def lesson(copy_lesson):
    folder = copy_lesson("threads")
    (folder / "hidden.toml").write_text(HIDDEN)
    return folder


@pytest.mark.parametrize("name", ["coalescing", "tensor-cores", "managed-memory"])
def test_a_packed_lesson_gives_the_same_verdicts(warpglass, copy_lesson, grade_sources, tmp_path, name):
    lesson = copy_lesson(name)
    sources = {file: (lesson / f"{file}.cu").read_text() for file in ("solution", "starter")}
    warpglass("lesson", "pack", lesson, "-o", tmp_path / "handout")
    rows = grade_sources(tmp_path / "handout", sources)
    assert (rows["solution"]["status"], rows["starter"]["status"]) == ("passed", "failed")
    assert rows == grade_sources(lesson, sources)


def test_a_pack_holds_no_secret_and_checks_on_other_devices(warpglass, lesson, tmp_path):
    (lesson / "old solution.cu").write_text(STORE)
    handout = tmp_path / "week 1/threads"
    for _ in range(2):
        assert "adds 2 hidden sizes" in warpglass("lesson", "pack", lesson, "-o", handout).stdout
    files = {file.name: file.read_bytes() for file in handout.iterdir()}
    assert set(files) == {"lesson.toml", "lesson.md", "starter.cu", "expected.cbor"}
    assert not any(b"7919" in text for text in files.values())
    assert len(files["expected.cbor"]) < 4 * (256 + 1000 + 1 + 66000 + 5000) + 2000  # No room for the hidden outputs.

    def check(folder, *options, status=0):
        return warpglass("lesson", "check", folder, lesson / "solution.cu", *options, status=status)

    assert check(handout, "--device", "t4").stdout == check(lesson, "--device", "t4").stdout
    assert "no figures for --device a100 --set sm_count=3" in check(handout, "--set", "sm_count=3", status=2).stderr
    (handout / "lesson.toml").write_text("seed = 5\n" + files["lesson.toml"].decode())
    assert "changed since it was packed" in check(handout, status=2).stderr
    (handout / "expected.cbor").write_bytes(files["expected.cbor"][:500])
    assert "expected.cbor is damaged" in check(handout, status=2).stderr


def test_packing_refuses_what_would_give_the_solution_away(warpglass, lesson, tmp_path):
    assert "neither empty nor a packed lesson" in warpglass("lesson", "pack", lesson, "-o", lesson, status=2).stderr
    (lesson / "starter.cu").write_text((lesson / "solution.cu").read_text())
    assert "same as the solution" in warpglass("lesson", "pack", lesson, "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_grading_adds_the_hidden_sizes_and_shows_nothing_of_them(warpglass, lesson, grade_sources, tmp_path):
    solution = (lesson / "solution.cu").read_text()
    bodies = {
        "right": STORE,
        "prints": STORE + 'if (i == 0 && n == 7919) printf("n is %d", n);',
        "wrong": STORE + "if (n == 7919 && i == 7918) out[i] = n;",
        "overruns": STORE + "if (n == 7919) out[n] = 0;",
        "races": STORE + "__shared__ int last; if (n == 7919) last = i;",
        "rounds down": STORE.replace("i < n", "i < n / 256 * 256"),
        "typo": "\nout[j] = 0;",
    }
    rows = grade_sources(lesson, {name: solution.replace(STORE, body) for name, body in bodies.items()})
    assert {name: (row["score"], row["note"]) for name, row in rows.items()} == {
        "right": ("10", ""),
        "prints": ("10", ""),
        "wrong": ("0", "wrong results at hidden size 2"),
        "overruns": ("0", "a bug at hidden size 2; wrong results at hidden size 2"),
        "races": ("8", "a bug at hidden size 2"),
        "rounds down": ("0", "wrong results with n = 1000: 232 of the 1,000 elements of out are off"),
        "typo": ("0", "typo.cu did not compile: line 9: use of undeclared identifier 'j'"),
    }
    assert not any(size in row["said"] for row in rows.values() for size in ("7919", "7,919", "7918"))

    warpglass("lesson", "check", lesson, tmp_path / "class/wrong.cu")
    said = warpglass("lesson", "check", lesson, tmp_path / "class/wrong.cu", "--hidden", status=1).stdout
    assert "out[7918] is 7919" in " ".join(said.split())  # It is wrapped, after a path of any length.


def test_a_program_can_say_nothing_of_a_hidden_size(copy_lesson, grade_sources):
    lesson = copy_lesson("program")
    (lesson / "hidden.toml").write_text(HIDDEN)
    tells = 'if (n == 7919) { printf("%d", n); fprintf(stderr, "%d", n); return n % 100; }\n  save('
    row = grade_sources(lesson, {"tells": (lesson / "solution.cu").read_text().replace("  save(", tells)})["tells"]
    assert (row["note"], row["output"]) == ("wrong results at hidden size 2", "")
    assert "19" not in row["said"]
