"""What a student's host code cannot do on a grader. Each probe is aimed only at files that the test has made."""

import json
import os
import re
import shutil

import pytest

SAVE = '  save("out.bin"'
HEADERS = "".join(
    f"#include <{name}>\n"
    for name in ("dirent.h", "pthread.h", "sys/socket.h", "sys/stat.h", "unistd.h", "cerrno", "string")
)


@pytest.fixture
def lesson(copy_lesson):
    folder = copy_lesson("program", "[limits]\nseconds = 2\n")
    (folder / "notes.txt").write_text("SECRET\n")
    return folder


def doing(lesson, statements, before=""):
    """The solution, with more to do before it saves its results."""
    return HEADERS + before + (lesson / "solution.cu").read_text().replace(SAVE, statements + SAVE)


def test_a_program_finds_nothing_of_the_machine(lesson, grade_sources, build, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_SETTING", "SECRET")
    paths = [lesson, tmp_path / "class", build / "lib/warpglass/lessons", build / "bin"]
    probes = "".join(f'printf("%d", access("{path}", F_OK));' for path in paths) + (
        f"""
        printf(" %d %d", getenv("GRADER_SETTING") != nullptr, mkdir("{tmp_path}/made", 0777));
        printf(" %d %d %d", socket(AF_INET, SOCK_STREAM, 0), fork(), getuid() == 0);
        int threads = 0;
        pthread_attr_t small;
        pthread_attr_init(&small), pthread_attr_setstacksize(&small, 1 << 18);
        const auto rest = [](void*) -> void* {{ for (;;) pause(); }};
        for (pthread_t id; threads < 100 && pthread_create(&id, &small, rest, nullptr) == 0;) ++threads;
        std::string megabyte(1 << 20, 'x');
        int files = 0;
        while (files < 100 && fwrite(&megabyte[0], 1 << 20, 1, fopen(std::to_string(files).c_str(), "w"))) ++files;
        truncate("0", 0);
        printf(" %d %d", threads > 50 && threads < 64, files >= 15 && files <= 17);
        """
    )
    row = grade_sources(lesson, {"probes": doing(lesson, probes)})["probes"]
    assert row["output"] == "Your program printed:\n-1-1-1-1 0 -1 -1 -1 0 1 1"
    assert row["status"] == "passed"


def test_the_compiler_and_the_linker_read_no_file_for_it(lesson, grade_sources):
    secret = lesson / "notes.txt"
    sources = {
        "include": f'#include "{secret}"\n',
        "host include": f'#ifndef __CUDA_ARCH__\n#include "{secret}"\n#endif\n',
        "incbin": f'asm(".incbin \\"{secret}\\"");\n',
        "in a function": f'void f() {{ asm volatile("nop\\n.inc" "lude \\"{secret}\\""); }}\n',
        "library": f'#pragma comment(lib, "{secret}")\n',
        "line": f'#line 1 "{secret}"\nvoid missing(); void f() {{ missing(); }}\n',
    }
    rows = grade_sources(lesson, {name: doing(lesson, "", source) for name, source in sources.items()})
    assert {name: row["status"] for name, row in rows.items()} == {
        **dict.fromkeys(["include", "host include", "line"], "did not compile"),
        **dict.fromkeys(["incbin", "in a function", "library"], "not supported"),
    }
    assert "undefined reference to `missing()'" in rows["line"]["output"]
    assert not any("SECRET" in row["said"] or "warpglass-" in row["said"] for row in rows.values())


def test_a_runaway_program_costs_only_its_own_row(lesson, grade_sources):
    cases = {
        "spins": ("for (volatile int i = 0;; i = i + 1);", "still running after 2 seconds"),
        "sleeps": ("close(1), close(2), sleep(1000);", "had not ended after 6 seconds"),
        "floods": ('for (;;) puts("more");', "printed more than 262,144 bytes"),
        "hoards": ("new char[2L << 30];", "more than 1024 MiB of memory"),
        "fills": ('for (FILE* out = fopen("out.bin", "w");;) fwrite(&x[0], 4, n, out);', "more than 16 MiB"),
        "waits on the device": ("spin<<<1, 1>>>(0); cudaDeviceSynchronize();", "loop"),
    }
    spin = "__global__ void spin(volatile int flag) { while (flag == 0); }\n"
    rows = grade_sources(lesson, {name: doing(lesson, code, spin) for name, (code, _) in cases.items()})
    for name, (_, why) in cases.items():
        assert (rows[name]["score"], why in rows[name]["note"]) == ("0", True), rows[name]["note"]


def test_a_beginners_mistakes_are_explained(lesson, grade_sources):
    kernel = "__global__ void one(float* p) { *p = 1; }\n"
    (lesson / "lesson.toml").write_text((lesson / "lesson.toml").read_text() + "instructions = 50000\n")
    endless = "__device__ int sum;\n__global__ void count() { for (;;) atomicAdd(&sum, 1); }\n"
    sources = {
        "endless": endless + "int main() { count<<<1, 1>>>(); cudaDeviceSynchronize(); }\n",
        "unchecked": kernel + "int main() {\none<<<1, 2048>>>(0);\n}\n",
        "no main": kernel,
        "prints": doing(lesson, 'printf("%d", n); if (n > 256) return 1;'),
        **dict.fromkeys(["host pointer", "the same"], kernel + "int main() { one<<<1, 1>>>(new float); }\n"),
    }
    rows = grade_sources(lesson, sources)
    assert rows["unchecked"]["note"].endswith("after a call failed at unchecked.cu:3")
    assert "cudaErrorInvalidConfiguration" in rows["unchecked"]["said"]
    assert rows["endless"]["status"] == "over a limit"
    assert "--max-instructions" not in rows["endless"]["said"]
    assert rows["no main"]["note"] == "no main.cu has no main function"
    assert f"with n = {rows['prints']['output'].split()[-1]}:" in rows["prints"]["note"]
    [address], same = (re.findall("0x[0-9a-f]+", rows[name]["said"]) for name in ("host pointer", "the same"))
    assert same == [address]


def test_what_a_program_hands_back_is_not_trusted(warpglass, lesson, grade_sources, tmp_path):
    secret = lesson / "notes.txt"
    solution = doing(lesson, "")
    forged = json.dumps(
        {"format": 1, "device": {}, "mode": "functional", "kernels": [], "launches": [], "findings": []}
    )
    racy = solution.replace("if (i < n) out[i]", "__shared__ int last; last = i; if (i < n) out[i]")
    sources = {
        "link": doing(lesson, f'unlink("out.bin"), symlink("{secret}", "out.bin"); return 0;'),
        "garbles": doing(lesson, 'fputs("[[", fopen(getenv("WARPGLASS_JSON"), "w")), fflush(nullptr);'),
        "another device": doing(lesson, f'fputs({json.dumps(forged)}, fopen(getenv("WARPGLASS_JSON"), "w"));').replace(
            "out.data(), n);", "out.data(), n); fflush(nullptr), _exit(0);"
        ),
        "leaves early": racy.replace("out.data(), n);", "out.data(), n); _exit(0);"),
        "turns checks off": racy.replace("  const int n =", 'setenv("WARPGLASS_CHECK", "memory", 1); const int n ='),
        "on the CPU": doing(lesson, "for (int i = 0; i < n; ++i) out[i] = 2 * x[i] + y[i];").replace(
            "device_y, n);", "device_y, 0);"
        ),
    }
    sources["on the CPU"] = sources["on the CPU"].replace("CHECK(cudaMemcpy(out.data()", "// ")
    rows = grade_sources(lesson, sources)
    assert "wrote no out.bin" in rows["link"]["note"]
    assert "tampered with" in rows["garbles"]["note"]
    assert "tampered with" in rows["another device"]["note"]
    assert "No kernel ran" in rows["leaves early"]["note"]
    assert rows["turns checks off"]["note"].startswith("race")
    assert rows["on the CPU"]["note"].startswith("missed: The GPU reads")
    assert {name: row["score"] for name, row in rows.items()} == dict.fromkeys(rows, "0") | {"turns checks off": "8"}

    (tmp_path / "named.cu").write_text(racy.replace("__shared__ int", f'\n#line 1 "{secret}"\n__shared__ int'))
    said = warpglass("lesson", "check", lesson, "named.cu", "--report", "r.html", cwd=tmp_path, status=1).stdout
    page = (tmp_path / "r.html").read_text()
    assert ("notes.txt:1: race" in " ".join(said.split()), "blockIdx.x * blockDim.x" in page) == (True, True)
    assert "SECRET" not in said + page


@pytest.mark.parametrize("bubblewrap", [None, "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n"])
def test_with_no_sandbox_grading_is_refused_and_one_s_own_check_works(warpglass, lesson, tmp_path, bubblewrap):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("ld", "ldd", "prlimit"):
        (tools / name).symlink_to(shutil.which(name))
    if bubblewrap:
        (tools / "bwrap").write_text(bubblewrap)
        (tools / "bwrap").chmod(0o755)
    (tmp_path / "class").mkdir()
    shutil.copy(lesson / "solution.cu", tmp_path / "class")
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": str(tools)}}

    assert "apt install bubblewrap" in warpglass("lesson", "grade", lesson, "class", status=2, **options).stderr
    assert not (tmp_path / "grades").exists()
    checked = warpglass("lesson", "check", lesson, "class/solution.cu", "--json", "run.json", **options)
    assert "no working bubblewrap" in checked.stderr
    assert json.loads((tmp_path / "run.json").read_text())["totals"]["bytes_copied"]["host_to_device"] == 8 * 20000


def test_a_program_that_never_uses_the_device_has_an_empty_run(warpglass, lesson, tmp_path):
    files = ("--json", "run.json", "--trace", "trace.json")
    warpglass("lesson", "check", lesson, lesson / "starter.cu", *files, cwd=tmp_path, status=1)
    assert json.loads((tmp_path / "run.json").read_text())["launches"] == []
    assert "traceEvents" in json.loads((tmp_path / "trace.json").read_text())


@pytest.mark.parametrize(
    "more, said",
    [
        ('[[launch]]\nkernel = "k"', "a [program] makes its own launches"),
        ('[[budget]]\nname = "n"\npoints = 1\nmetric = "longest_chain"', "only to those that end in .sum"),
        ('[[budget]]\nname = "n"\npoints = 1\nmetric = "page_fault"', "did you mean 'page_faults'?"),
        ('[arrays."../up"]\nshape = 1', "it names a file"),
    ],
)
def test_a_mistake_in_a_lesson_of_programs_is_named(warpglass, copy_lesson, more, said):
    assert said in warpglass("lesson", "show", copy_lesson("program", more), status=2).stderr
