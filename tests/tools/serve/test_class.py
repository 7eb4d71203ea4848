"""Rosters, the queue, grades, and what outlives a server."""

import csv
import io

import pytest

ENDLESS = "if (i < n) out[i] = a[i] + b[i];", "for (;;) atomicAdd(out, 1);"


def rows_of(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


ANN_AND_ZOE = ["Ann Lee (ann@example.edu)", "Zoë van Dam (zoe@example.edu)"]
TABLE = "Name,E-mail\nAnn Lee,ann@example.edu\nZoë van Dam,zoe@example.edu\n"
ROSTERS = [
    (b"Ann\nSid\nLast\n", ["Ann", "Last", "Sid"]),
    ((TABLE.replace(" ", "\xa0") + "Total,\n").encode(), ANN_AND_ZOE),
    (b"Ann Lee\nBo\nC. D. Eve\n", ["Ann Lee", "Bo", "C. D. Eve"]),
    (b"CS 101, autumn\n\nNAME\r\nAnn Lee\r\n\r\nBo Ng\r\n", ["Ann Lee", "Bo Ng"]),
    (b"Lee, Ann\nNg, Bo\n", ["Lee, Ann", "Ng, Bo"]),
    (b'"Ann Lee"\n"Bo Ng"\n', ["Ann Lee", "Bo Ng"]),
    (b"ann@example.edu\nbo@example.edu", ["ann@example.edu", "bo@example.edu"]),
    (TABLE.encode(), ANN_AND_ZOE),
    (TABLE.split("\n", 1)[1].encode(), ANN_AND_ZOE),
    (TABLE.replace(",", ";").encode("utf-8-sig"), ANN_AND_ZOE),
    (TABLE.replace(",", "\t").encode("utf-16"), ANN_AND_ZOE),
    (
        "Last name,First name,Email address,Groups\nLee,Ann,ann@example.edu,1\nvan Dam,Zoë,zoe@example.edu,\n".encode(),
        ANN_AND_ZOE,
    ),
    (
        b'Student,ID,Section\n    Points Possible,,\n"Lee, Ann",17,A\n"Lee, Ann",18,B\n',
        ["Lee, Ann (17)", "Lee, Ann (18)"],
    ),
]


def test_rosters_as_teachers_save_them(server):
    for number, (roster, names) in enumerate(ROSTERS):
        server.stop()
        server.start("--data", f"{number}.sqlite")
        assert server.call(server.teacher, "enrol", roster) == len(names), roster
        assert list(server.students()) == names


@pytest.mark.parametrize(
    ("roster", "message"),
    [(b"Ann\nBo\nANN\n", "roster:3: 'ann' is also on line 1"), (b"Name\n", "roster names no student")],
)
def test_an_unclear_roster_enrols_nobody(server, roster, message):
    assert message in server.call(server.teacher, "enrol", roster, status=400)
    assert server.students() == {}


def test_grades_are_those_of_lesson_grade(warpglass, server, tmp_path, right, unguarded):
    sources = {"=Ann": right, "Bob": unguarded, "Cy": "int x"}
    tokens = dict(zip([*sources, "Di"], server.enrol(*sources, "Di"), strict=True))
    for name, source in sources.items():
        server.check(tokens[name], source)
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "threads.cu").write_text(source)
    server.check(tokens["=Ann"], unguarded)  # A later miss takes nothing away,
    server.run(tokens["Bob"], right)  # and a run earns nothing.
    warpglass("lesson", "grade", "course/threads", "in", cwd=tmp_path)

    *handed_in, absent = rows_of(server.call(server.teacher, "grades.csv", lesson="threads"))
    assert handed_in == rows_of((tmp_path / "grades/grades.csv").read_text())
    assert absent[:3] == ["Di", "not handed in", "0"]
    scores = rows_of(server.call(server.teacher, "scores.csv"))
    assert scores == [
        ["name", "threads", "reduction"],
        *([row[0], row[2], ""] for row in handed_in[1:]),
        ["Di", "", ""],
    ]
    assert rows_of(server.call(server.teacher, "links.csv", url="u"))[1] == ["'=Ann", f"u#token={tokens['=Ann']}"]

    server.check(tokens["Bob"], right)
    names = {student["id"]: name for name, student in server.students().items()}
    mistakes = server.call(server.teacher, "mistakes", lesson="threads")
    assert {(names[each["person"]], each["mistake"], each["is_latest"]) for each in mistakes} == {
        ("=Ann", "out-of-bounds", 1),
        ("Bob", "out-of-bounds", 0),
        ("Cy", "did not compile", 1),
    }


def test_the_queue_gives_places_and_outlives_a_crash(serve, right):
    server = serve("--threads", 1)
    tokens = server.enrol("Ann", "Bob", "Cy", "Di", "Eve", "Fay")
    sources = [right.replace(*ENDLESS)] + [right] * 5
    attempts = [server.call(t, "check", lesson="threads", source=s) for t, s in zip(tokens, sources, strict=True)]
    assert "still waiting" in server.call(tokens[-1], "check", lesson="threads", source=right, status=429)
    assert 1 <= server.call(tokens[-1], "attempt", id=attempts[-1])["place"] <= 5

    server.process.kill()
    server.stop()
    server.start()
    statuses = [server.wait(token, attempt)["status"] for token, attempt in zip(tokens, attempts, strict=True)]
    assert statuses == ["over a limit"] + ["passed"] * 5


def test_who_has_just_used_a_core_waits_behind_who_has_not(serve, right):
    server = serve("--threads", 1)
    ann, *others = server.enrol("Ann", "Bob", "Cy", "Di", "Eve", "Fay")
    server.check(ann, right.replace(*ENDLESS))
    order = [*others[:-1], ann, others[-1]]
    *_, anns, fays = [server.call(token, "check", lesson="threads", source=right) for token in order]
    assert server.call(others[-1], "attempt", id=fays)["place"] < server.call(ann, "attempt", id=anns)["place"]


def test_a_stale_tab_cannot_overwrite_newer_work(server):
    def save(source, revision, status=200):
        draft = {"lesson": "threads", "person": 1, "source": source, "revision": revision}
        return server.call(server.teacher, "save", status=status, **draft)

    assert save("one", 0) == 1
    assert save("two", 1) == 2
    save("stale", 1, status=409)
    assert save("two", 1) == 2  # Sent again, after its answer was lost.


def test_a_changed_lesson_is_graded_again(server, right):
    [ann] = server.enrol("Ann")
    before = server.check(ann, right)
    server.stop()
    lesson = server.folder / "course/threads/lesson.toml"
    lesson.write_text(
        lesson.read_text() + '[[budget]]\nname = "One"\npoints = 5\nmetric = "threads_launched"\nat_most = 1\n'
    )
    server.start()
    server.wait(ann, before["id"] + 1)
    [grade] = server.call(ann, "course")["grades"]
    assert (grade["status"], grade["score"], grade["max_score"]) == ("failed", before["score"], before["score"] + 5)


def test_checks_that_met_a_broken_lesson_are_graded_once_it_is_mended(server, right, unguarded):
    solution = server.folder / "course/threads/solution.cu"
    mended = solution.read_text()
    solution.write_text("broken")
    [ann] = server.enrol("Ann")
    checks = [server.check(ann, source) for source in (right, unguarded)]
    assert [check["status"] for check in checks] == ["crashed"] * 2
    server.stop()
    solution.write_text(mended)
    server.start()
    assert [server.wait(ann, check["id"])["status"] for check in checks] == ["passed", "failed"]
    assert [grade["attempt"] for grade in server.call(ann, "course")["grades"]] == [checks[0]["id"]]


def test_the_playground_calls_no_failed_program_free_of_bugs(server):
    def run(body):
        return server.run(server.teacher, f"__global__ void k() {{}}\nint main() {{ {body} }}", "playground")

    assert run("k<<<1, 1024>>>();")["status"] == "passed"
    refused = run("k<<<1, 1025>>>();")
    assert refused["mistake"] == "api-error"
    [mark] = refused["verdict"]["marks"]
    assert mark["line"] == 2
    assert "finding" not in mark  # There is nothing to watch.
    assert run("k<<<1, 1025>>>(); return cudaGetLastError() != cudaSuccess;")["mistake"] == "failure"
