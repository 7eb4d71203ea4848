"""What students and teachers do with `warpglass lesson`, and what a submission must not be able to do."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

LESSONS = Path(__file__).parents[3] / "workloads/lessons"
SOLUTION = (LESSONS / "threads/solution.cu").read_text()
STARTER = (LESSONS / "threads/starter.cu").read_text()
STORE = "if (i < n) out[i] = a[i] + b[i];"


@pytest.fixture
def lesson(tmp_path):
    """A teacher's copy of the first lesson."""
    return Path(shutil.copytree(LESSONS / "threads", tmp_path / "week 1"))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def hand_in(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(*members):
    """Each is a name with its text, or with the Path that it links to."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members:
            member, text = tarfile.TarInfo(name), b"" if isinstance(content, Path) else content.encode()
            member.size = len(text)
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()


def grade(warpglass, lesson, folder, *options):
    """The CSV's rows by name, and the bytes of every file that was written."""
    output = folder.parent / "grades"
    shutil.rmtree(output, ignore_errors=True)
    warpglass("lesson", "grade", lesson, folder, "-o", output, *options)
    with open(output / "grades.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    return rows, {str(path.relative_to(output)): path.read_bytes() for path in output.rglob("*.*") if path.is_file()}


def test_a_student_starts_checks_and_passes_with_an_installed_program(build, tmp_path):
    subprocess.run(["cmake", "--install", build, "--prefix", tmp_path / "first"], check=True, capture_output=True)
    program = (tmp_path / "first").rename(tmp_path / "moved here") / "bin/warpglass"

    def lesson(*arguments):
        return subprocess.run(
            [program, "lesson", *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
        )

    assert "moved here" in lesson("list", "--help").stdout
    assert "Predict" in lesson("start", "threads").stdout
    failed = lesson("check", "threads", "threads.cu")
    assert (failed.returncode, "0 of 10 points" in failed.stdout) == (1, True)
    assert "Hint 2 of 3" in lesson("hint", "threads", "2").stdout

    hand_in(tmp_path, {"threads.cu": '#include "mine.h"\n', "mine.h": SOLUTION})
    assert lesson("start", "threads").returncode == 2
    passed = lesson("check", "threads", "threads.cu", "--json", "run.json", "--report", "run.html")
    assert (passed.returncode, "Answer: Four blocks" in passed.stdout) == (0, True)
    assert json.loads((tmp_path / "run.json").read_text())["launches"][0]["grid"] == [20, 1, 1]
    assert "out[i] = a[i] + b[i]" in (tmp_path / "run.html").read_text()


def test_a_bug_that_the_optimiser_deletes_is_found(warpglass, tmp_path):
    # Optimised, a race between stores that nothing reads is gone, and so is the array.
    unread = "__shared__ int last;\n  last = i;\n  "
    hand_in(tmp_path, {"dead.cu": SOLUTION.replace(STORE, unread + STORE)})
    said = warpglass("lesson", "check", "threads", "dead.cu", cwd=tmp_path, status=1).stdout
    assert "With n = 256:" in said
    assert "dead.cu:9: race" in said


@pytest.mark.parametrize(
    "body, said",
    [
        ("float sum;\nif (i < n) { sum += a[i]; sum += b[i]; out[i] = sum; }", "`sum`"),
        # The values are right, as 0xCDCDCDCD is not 1. It is in a block that is neither the first nor the last.
        ("int skip;\nif (i != 40000) skip = 0;\nif (i < n && skip != 1) out[i] = a[i] + b[i];", "`skip`"),
    ],
)
def test_an_unset_variable_is_named_and_costs_the_results(warpglass, tmp_path, body, said):
    hand_in(tmp_path, {"unset.cu": SOLUTION.replace(STORE, body)})
    printed = " ".join(warpglass("lesson", "check", "threads", "unset.cu", cwd=tmp_path, status=1).stdout.split())
    assert "MISS Right results" in printed
    assert said in printed.partition("unwritten-read")[2].partition(" | ")[0]


def test_files_and_names_as_students_save_them_grade_alike(warpglass, tmp_path):
    files = {
        'Zoë O\'Brien, "Z".CU': b"\xef\xbb\xbf" + SOLUTION.replace("\n", "\r\n").encode(),
        "=1+1.cu": SOLUTION.encode("utf-16"),
        "-with a folder/src/threads.cu": '#include "../lib/all.cuh"\nint main() { add<<<1, 1>>>(0, 0, 0, 0); }',
        "-with a folder/lib/all.cuh": "// caf\xe9\n".encode("latin-1") + SOLUTION.encode(),
        "-with a folder/scratch.cu": "nonsense",
        ".hidden.cu": "",
    }
    rows, written = grade(warpglass, "threads", hand_in(tmp_path / "class", files))
    assert {name: (row["status"], row["score"]) for name, row in rows.items()} == {
        name: ("passed", "10") for name in ["'-with a folder", "'=1+1", 'Zoë O\'Brien, "Z"']
    }
    assert len({text for name, text in written.items() if name.endswith("results.json")}) == 1


def test_every_form_of_submission_is_graded(warpglass, tmp_path):
    files = {
        "ann.ZIP": zipped({"wörk/Threads.CU": '#include "k.h"', "wörk/k.h": SOLUTION, "__MACOSX/wörk/._a.cu": "\0"}),
        "ann.cu.txt": SOLUTION,
        "bo.tar.gz": tarred(("./threads.cu", STARTER), ("./old/mine.cu", SOLUTION), ("./mine.cu", SOLUTION)),
        "Cy_12_assignsubmission_file/work.zip": zipped({"again.zip": zipped({"src\\add.cpp": SOLUTION, "a.txt": "x"})}),
        "Thumbs.db": "",
    }
    rows, _ = grade(warpglass, "threads", hand_in(tmp_path / "class", files))
    assert {name: row["score"] for name, row in rows.items()} == dict.fromkeys(
        ["ann", "ann.cu.txt", "bo", "Cy_12_assignsubmission_file"], "10"
    )
    assert rows["bo"]["note"] == "graded mine.cu, of mine.cu, old/mine.cu, threads.cu"


def test_a_class_may_be_one_archive(warpglass, tmp_path):
    export = tarred(("export/Zoë/add.cu", SOLUTION), ("export/al.cu", STARTER), ("export/al.cu", SOLUTION))
    rows, _ = grade(warpglass, "threads", hand_in(tmp_path, {"export.tgz": export}) / "export.tgz")
    assert {name: row["score"] for name, row in rows.items()} == {"Zoë": "10", "al": "0", "al (2)": "10"}


def test_what_cannot_be_graded_has_a_row_that_says_why(warpglass, tmp_path):
    outside = hand_in(tmp_path / "outside", {"solution.cu": SOLUTION})
    whole = zipped({"threads.cu": SOLUTION})
    locked = whole.replace(b"PK\3\4\x14\0\0", b"PK\3\4\x14\0\1").replace(b"\x14\3\x14\0\0", b"\x14\3\x14\0\1")
    cases = {
        "report.pdf": (b"%PDF", "neither a source file nor an archive"),
        "empty.cu": ("", "empty.cu is empty"),
        "cut.zip": (whole[:100], "cut.zip cannot be unpacked"),
        "locked.zip": (locked, "it needs a password"),
        "pictures.zip": (zipped({"a.png": "x"}), "no source file, only a.png"),
        "binary.zip": (zipped({"a.cu": b"\0"}), "a.cu is not text"),
        "two.zip": (zipped({"a.cu": "1", "b.cu": "2"}), "it holds a.cu, b.cu"),
        "upwards.zip": (zipped({"a/../../threads.cu": SOLUTION}), "would lie outside its folder"),
        "link.tgz": (tarred(("threads.cu", outside / "solution.cu")), "threads.cu is empty"),
        "through.tgz": (tarred(("out", outside), ("out/new.cu", SOLUTION)), "cannot be unpacked"),
        "absolute.tgz": (tarred((f"{outside}/new.cu", "")), "new.cu is empty"),
        "deep.zip": (zipped({"2.zip": zipped({"3.zip": zipped({"4.zip": whole})})}), "nested more than 3 deep"),
        "many.zip": (zipped({"./" * (i % 100) + f"{i // 100}/": "" for i in range(20_001)}), "20000 files"),
    }
    folder = hand_in(tmp_path / "class", {name: content for name, (content, _) in cases.items()})
    rows, written = grade(warpglass, "threads", folder)
    for name, (_, why) in cases.items():
        assert why in rows[Path(name).stem]["note"]
        assert rows[Path(name).stem]["score"] == "0"
    assert [file.name for file in outside.iterdir()] == ["solution.cu"]
    assert grade(warpglass, "threads", folder)[1] == written


@pytest.mark.parametrize("output", [".", "submissions/ann", "submissions/ann/out", "gradebook"])
def test_grades_never_go_over_or_among_what_was_handed_in(warpglass, tmp_path, output):
    hand_in(tmp_path, {"submissions/ann/threads.cu": SOLUTION, "gradebook/grades.csv": "name,week 1\n"})
    before = set(tmp_path.rglob("*"))
    said = warpglass("lesson", "grade", "threads", "submissions", "-o", output, cwd=tmp_path, status=2).stderr
    assert "choose another folder with -o" in said
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("output", [".", "grades"])
def test_earlier_grades_in_the_class_s_folder_are_no_submission(warpglass, tmp_path, output):
    hand_in(tmp_path, {"ann.pdf": ""})
    for _ in range(2):
        warpglass("lesson", "grade", "threads", ".", "-o", output, cwd=tmp_path)
        assert len((tmp_path / output / "grades.csv").read_text().splitlines()) == 2


def test_a_check_s_outputs_never_replace_the_student_s_files(warpglass, tmp_path):
    files = {"threads.cu": '#include "kernel.txt"', "kernel.txt": SOLUTION}
    hand_in(tmp_path, files)
    for name, text in files.items():
        warpglass("lesson", "check", "threads", "threads.cu", "--json", name, cwd=tmp_path, status=2)
        assert (tmp_path / name).read_text() == text


def test_a_lesson_stored_by_release_a38ec70_grades_as_it_did(warpglass, tmp_path):
    stored = Path(__file__).parents[2] / "data/a38ec70/lesson"
    files = {name: (stored / name).read_text() for name in ("solution.cu", "starter.cu")}
    _, written = grade(warpglass, stored, hand_in(tmp_path / "class", files))
    # That release left the note empty, where the reason for a miss now stands.
    now = [re.sub(r',"[^"]*"$', ',""', row) for row in written["grades.csv"].decode().splitlines()]
    assert now == (stored / "grades.csv").read_text("utf-8").splitlines()
    assert "Scaling rows" in warpglass("lesson", "start", stored, cwd=tmp_path).stdout


def test_a_submission_sees_only_its_own_folder_and_the_standard_headers(warpglass, lesson, tmp_path):
    secret = lesson / "solution.cu"
    secret.write_text("// SECRET\n" + SOLUTION)
    probes = f"""#include <algorithm>
        #if __has_include("{secret}") || __has_embed("{secret}") || __has_include(<../../{secret}>)
        #error it is there
        #endif
        """
    files = {
        "honest.cu": probes + SOLUTION,
        "absolute.cu": f'#include "{secret}"',
        "neighbour.cu": '#include "honest.cu"',
        "through a header folder.cu": f"#include </usr/include/../..{secret}>",
        "embed.cu": f'const char text[] = {{\n#embed "{secret}"\n}};\n' + SOLUTION,
        "assembler.cu": SOLUTION.replace(STORE, f'asm(".incbin \\"{secret}\\"");'),
        "quoted line.cu": SOLUTION.replace(STORE, f'\n#line 1 "{secret}"\nout[i + n] = 0;'),
        "upwards/threads.cu": '#include "../../week 1/solution.cu"',
        "linked header/threads.cu": '#include "answer.h"',
    }
    folder = hand_in(tmp_path / "class", files)
    (folder / "linked header/answer.h").symlink_to(secret)
    (folder / "linked file.cu").symlink_to(secret)
    (folder / "linked folder").symlink_to(lesson)
    os.mkfifo(folder / "pipe.cu")

    rows, written = grade(warpglass, lesson, folder)
    assert {name for name, row in rows.items() if row["score"] != "0"} == {"honest"}
    assert rows["honest"]["status"] == "passed"
    for name in ["absolute", "neighbour", "through a header folder", "embed", "upwards", "linked header"]:
        assert b"file not found" in written[f"submissions/{name}/results.json"]
    assert {rows[name]["status"] for name in ["linked file", "linked folder", "pipe"]} == {"unreadable"}
    assert b"out-of-bounds" in written["submissions/quoted line/results.json"]
    assert not any(b"SECRET" in text for text in written.values())

    run = tmp_path / "run.json"
    warpglass("lesson", "check", lesson, folder / "quoted line.cu", "--json", run, status=1)
    assert "threadIdx" in run.read_text()
    assert "SECRET" not in run.read_text()


def test_a_runaway_costs_only_its_own_row_and_the_bytes_repeat(warpglass, lesson, tmp_path):
    with open(lesson / "lesson.toml", "a") as file:
        file.write("[limits]\ninstructions = 200_000\n")
    files = {
        "good.cu": SOLUTION,
        "loops.cu": SOLUTION.replace(STORE, "for (;;) out[i] += 1;"),
        "many blocks.cu": SOLUTION.replace("(n + kThreads - 1) / kThreads", "2000000000").replace(
            "int i", "unsigned i"
        ),
        "floods.cu": SOLUTION.replace(STORE, 'for (;;) printf("%d at %s\\n", i, __TIME__);'),
        "hoards.cu": "__device__ char big[1L << 33];\n" + SOLUTION.replace(STORE, "big[i] = 1;"),
        "races.cu": SOLUTION.replace(STORE, "out[0] += i;"),
        "typo.cu": SOLUTION.replace("blockDim", "blokDim"),
    }
    folder = hand_in(tmp_path / "class", files)
    rows, written = grade(warpglass, lesson, folder)
    assert {name: row["status"] for name, row in rows.items()} == {
        "good": "passed",
        "races": "failed",
        "typo": "did not compile",
    } | dict.fromkeys(["loops", "many blocks", "floods", "hoards"], "over a limit")
    assert "200,000 warp instructions" in rows["loops"]["note"]
    assert "200,000 warp instructions" in rows["many blocks"]["note"]
    assert "printed more than" in rows["floods"]["note"]
    assert "memory" in rows["hoards"]["note"]
    assert grade(warpglass, lesson, folder, "--threads", 3)[1] == written


def test_the_compiler_has_limits_too(warpglass, lesson, tmp_path):
    with open(lesson / "lesson.toml", "a") as file:
        file.write("[limits]\nseconds = 1\n")
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    hand_in(tmp_path, {"bomb.cu": "#define M0 ;\n" + doubling + "M40"})
    said = warpglass("lesson", "check", lesson, tmp_path / "bomb.cu", status=102).stderr
    assert "the compiler could not finish" in said


@pytest.mark.parametrize(
    "old, new, said",
    [
        ("format = 1", "format = 2", "format: this version of Warpglass reads format 1"),
        ("points = 3", "pionts = 3", "results.pionts: unknown key; did you mean 'points'?"),
        ("points = 2", 'points = "2"', "bugs.points: must be a number"),
        ("at_most = 2", "at_most = -2", "budget.at_most: must be from 0"),
        ("op_ld.sum", "op_ld.sun", "budget.metric: unknown metric"),
        ('b = { shape = "n" }', 'b = { shape = "m + 1" }', "arrays.b.shape: in \"m + 1\", 'm' is not given"),
        ('b = { shape = "n" }', 'b = { shape = "n * n * n" }', "arrays.b.shape: must be from 1"),
        ('"grid_for(n)"', '"n / (n - 256)"', 'launch.grid: in "n / (n - 256)", something is divided by 0'),
        ('kernel = "add"', 'kernel = "plus"', "launch.kernel: the solution fails with n = 256"),
        ("number = 1", 'device = "a1000"', "device: unknown device"),
        ("relative = true", "relative = yes", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_lesson_file_is_named_by_line_and_key(warpglass, lesson, old, new, said):
    text = (lesson / "lesson.toml").read_text()
    line = text[: text.index(old)].count("\n") + 1
    edit(lesson / "lesson.toml", old, new)
    assert f"lesson.toml:{line}: {said}" in warpglass("lesson", "check", lesson, lesson / "starter.cu", status=2).stderr
