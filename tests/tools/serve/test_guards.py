"""Who may have what, and what is refused."""

import json
import os
import re
import socket
import sqlite3
import zlib
from pathlib import Path

import pytest

STUDENT_CALLS = ["course", "lesson", "save", "check", "run", "attempt", "compare"]
TEACHER_CALLS = ["class", "mistakes", "enrol", "withdraw", "renew", "links.csv", "grades.csv", "scores.csv"]


def listening_addresses(port):
    """As the kernel lists them, in hexadecimal."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [row[1].split(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]


def test_it_listens_on_loopback_unless_told_otherwise(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=[0-9a-f]{32}", server.link)
    assert listening_addresses(server.port) == ["0100007F"]
    assert (server.folder / "warpglass-class.sqlite").stat().st_mode & 0o077 == 0


def test_every_call_needs_a_token_and_some_the_teachers(server):
    [ann] = server.enrol("Ann")
    for name in STUDENT_CALLS + TEACHER_CALLS:
        for token in ("", "0" * 32, ann[:-1], "' OR 1 --"):
            server.call(token, name, status=401)
    for name in TEACHER_CALLS:
        server.call(ann, name, status=403)


def test_another_host_or_origin_is_refused(server):
    def status(**headers):
        return server.request("POST", "/api/course", Authorization=f"Bearer {server.teacher}", **headers).status

    assert status(Host="localhost:9000", Origin="http://localhost:9000") == 200  # Through a tunnel.
    assert status(Host="[::1]:9000") == 200
    for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1", ""):
        assert status(Host=host) == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1", ""):
        assert status(Origin=origin) == 403
    assert server.request("GET", "/", Host="example.org").status == 403

    server.stop()
    server.start("--url", "https://GPU.example.edu:443/cuda")
    assert server.link.startswith("https://GPU.example.edu:443/cuda/#token=")
    assert status(Host="gpu.example.edu", Origin="https://gpu.example.edu") == 200
    assert status(Origin="https://gpu.example.edu") == 200  # From a proxy that passes on its own Host.
    assert status(Origin="https://example.edu") == 403


def test_a_student_sees_no_other_work_no_solution_and_no_file(server, right):
    ann, bob = server.enrol("Ann", "Bob")
    solution = server.folder / "course/threads/solution.cu"
    before = server.call(bob, "lesson", lesson="threads", person=server.students()["Bob"]["id"])
    assert before["answer"] == ""
    assert max(solution.read_text().splitlines(), key=len) not in json.dumps(before)

    anns = server.check(ann, right)
    assert server.call(server.teacher, "attempt", id=anns["id"])["source"] == right
    server.call(bob, "attempt", id=anns["id"], status=404)
    server.call(bob, "compare", a=anns["id"], b=anns["id"], status=404)
    server.call(bob, "lesson", lesson="threads", person=server.students()["Ann"]["id"], status=403)
    server.call(bob, "save", lesson="threads", person=server.students()["Ann"]["id"], source="", revision=0, status=403)
    assert server.call(bob, "course")["grades"] == []

    for lesson in ("threads", "playground"):
        assert server.run(bob, f'#include "{solution}"', lesson)["status"] == "did not compile"
    server.call(bob, "run", lesson="threads", source=right, device=str(solution), status=400)
    server.call(bob, "lesson", lesson="../course/threads", person=2, status=404)
    for path in ("/../playground/starter.cu", "/warpglass-class.sqlite", f"/{solution}", f"/reports/{anns['id']}"):
        assert server.request("GET", path).status == 404

    report = server.request("GET", f"/reports/{anns['report']}")
    assert b"threads.cu" in zlib.decompress(report.body)
    assert re.match("sandbox (?!.*allow-same-origin)", report.headers["Content-Security-Policy"])


def test_a_program_cannot_open_the_servers_files(server):
    files = ", ".join(f'"{server.folder / name}"' for name in ("warpglass-class.sqlite", "course/threads/solution.cu"))
    source = f"""#include <cstdio>
    int main() {{ for (const char* name : {{{files}}}) printf("%d", fopen(name, "r") != nullptr); }}"""
    source = "#include <initializer_list>\n" + source
    assert server.run(server.teacher, source, "playground")["verdict"]["printed"] == "00"


def test_a_broken_solution_is_not_quoted_to_students(serve, tmp_path, right):
    (tmp_path / "course/threads/solution.cu").write_text("the secret line")
    server = serve()
    answer = server.check(*server.enrol("Ann"), right)
    assert answer["status"] == "crashed"
    assert "secret" not in json.dumps(answer)


def test_without_a_sandbox_programs_are_refused_and_only_the_teacher_is_told_why(server, right):
    bubblewrap = server.folder / "bin/bwrap"
    bubblewrap.parent.mkdir()
    bubblewrap.write_text("#!/bin/sh\nexit 1\n")
    bubblewrap.chmod(0o755)
    server.stop()
    server.start(env={**os.environ, "PATH": f"{bubblewrap.parent}:{os.environ['PATH']}"})
    [ann] = server.enrol("Ann")
    program = {"lesson": "playground", "source": "int main() {}", "device": ""}
    assert "apt install bubblewrap" in server.call(server.teacher, "run", status=403, **program)
    assert "bubblewrap" not in server.call(ann, "run", status=403, **program)
    assert server.check(ann, right)["status"] == "passed"


def test_a_link_can_be_replaced_or_withdrawn(server):
    [old] = server.enrol("Ann")
    person = server.students()["Ann"]["id"]
    server.call(old, "save", lesson="threads", person=person, source="mine", revision=0)
    server.call(server.teacher, "renew", person=person)
    server.call(old, "course", status=401)
    new = server.students()["Ann"]["token"]
    server.call(server.teacher, "withdraw", person=person)
    server.call(new, "course", status=401)
    assert server.enrol("Ann") == [new]
    assert server.call(new, "lesson", lesson="threads", person=person)["draft"]["source"] == "mine"

    teacher = server.teacher
    server.stop()
    server.start("--new-link")
    server.call(teacher, "course", status=401)


def test_oversized_and_malformed_requests_are_refused(server):
    assert "256 KiB" in server.call(server.teacher, "check", lesson="threads", source="x" * 300_000, status=413)
    assert server.request("POST", "/api/check", iter([b"x" * 1000] * 300)).status == 413  # In chunks.
    assert server.request("GET", "/", Cookie="x" * 40_000).status == 413
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"POST /api/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")  # Before any of the body.
    for body in (b"", b"[]", b"[" * 200_000, b'{"lesson": 3}', b'{"lesson": "threads", "source": "\xff"}'):
        server.call(server.teacher, "check", body, status=400)
    server.call(server.teacher, "check", lesson="threads", source=" \n", status=400)
    server.call(server.teacher, "attempt", id=-1, status=400)


def test_too_frequent_requests_are_refused_to_their_sender_only(server):
    ann, bob = server.enrol("Ann", "Bob")
    statuses = (server.request("POST", "/api/course", Authorization=f"Bearer {ann}").status for _ in range(5000))
    assert 429 in statuses
    server.call(bob, "course")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--url", "gpu.example.edu"], "--url must be like"),
        (["--roster", "missing.csv"], "missing.csv"),
        (["--data", "notes.txt"], "not a database"),
        (["--data", "other.sqlite"], "another program's database"),
        (["--data", "no/such/folder"], "cannot write"),
        (["notes.txt"], "holds no folder with a lesson.toml"),
    ],
)
def test_bad_options_are_named_and_change_no_file(warpglass, tmp_path, options, message):
    (tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with sqlite3.connect(tmp_path / "other.sqlite") as other:
        other.execute("CREATE TABLE mine (x)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert message in warpglass("serve", "--port", 0, *options, status=2, cwd=tmp_path, timeout=60).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_second_server_may_share_neither_port_nor_file(warpglass, server):
    def refusal(port):
        return warpglass("serve", "course", "--port", port, status=2, cwd=server.folder, timeout=60).stderr

    assert "Choose another with --port" in refusal(server.port)
    assert "another server" in refusal(0)
    server.stop()
    server.start()
    assert "another server" in refusal(0)
