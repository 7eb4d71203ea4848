import http.client
import json
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

LESSONS = Path(__file__).resolve().parents[3] / "workloads/lessons"


class Server:
    """`warpglass serve`, on a free port of this machine."""

    def __init__(self, build, folder, *options):
        self.folder = folder
        self.command = [build / "bin/warpglass", "serve", *map(str, options)]
        self.port = 0
        self.start()

    def start(self, *options, **popen):
        command = [*self.command, "--port", str(self.port), *options]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, **popen)
        self.link = self.process.stdout.readline().strip()
        self.url, self.teacher = self.link.split("#token=")
        self.port = self.port or urlsplit(self.url).port

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        return self.process.wait()

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def call(self, token, name, body=None, status=200, **arguments):
        """The answer, or the message of a refusal."""
        body = json.dumps(arguments) if body is None else body
        response = self.request("POST", f"/api/{name}", body, Authorization=f"Bearer {token}")
        assert response.status == status, response.body
        return json.loads(response.body) if status == 200 else response.body.decode()

    def students(self):
        return {student["name"]: student for student in self.call(self.teacher, "class")["students"]}

    def enrol(self, *names):
        """Their tokens."""
        self.call(self.teacher, "enrol", "\n".join(names).encode())
        return [self.students()[name]["token"] for name in names]

    def wait(self, token, attempt):
        while "place" in (answer := self.call(token, "attempt", id=attempt)):
            time.sleep(0.12)
        return answer

    def check(self, token, source, lesson="threads"):
        return self.wait(token, self.call(token, "check", lesson=lesson, source=source))

    def run(self, token, source, lesson="threads", device=""):
        return self.wait(token, self.call(token, "run", lesson=lesson, source=source, device=device))


@pytest.fixture
def serve(build, tmp_path):
    """Starts a server of two lessons, which are copies in `tmp_path / "course"`."""
    for name in ("threads", "reduction"):
        shutil.copytree(LESSONS / name, tmp_path / "course" / name)
    servers = []

    def start(*options):
        servers.append(Server(build, tmp_path, "course", *options))
        return servers[-1]

    yield start
    for each in servers:
        each.stop()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(scope="session")
def right():
    """An answer to the lesson `threads`."""
    return """__device__ dim3 block_for(int n) { return dim3(128); }
__device__ dim3 grid_for(int n) { return dim3((n + 127) / 128); }
__global__ void add(float* out, const float* a, const float* b, int n) {
int i = blockIdx.x * blockDim.x + threadIdx.x;
if (i < n) out[i] = a[i] + b[i];
}
"""


@pytest.fixture(scope="session")
def unguarded(right):
    """Overruns its arrays at line 5."""
    return right.replace("if (i < n) ", "")
