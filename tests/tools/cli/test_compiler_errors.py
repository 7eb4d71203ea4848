"""An error in a program is told at the program's own lines, whichever way it was compiled."""

import re

import pytest

import warpglass as wg

MISSING_AMPERSAND = """__global__ void count(int* bins) {
  atomicAdd(bins[threadIdx.x], 1);
}
int main() {}
"""
HINT = "no known conversion from 'int' to 'int *' for 1st argument; take the address of the argument with &"


def places(message):
    return re.findall(r"^(.*):(\d+):\d+: (error|note): ", message, re.MULTILINE)


@pytest.mark.parametrize("command", ["warpglass run a.cu", 'eval "$(warpglass env)"; nvcc -c a.cu'])
def test_a_missing_ampersand_takes_five_lines(folder, command):
    (folder / "a.cu").write_text(MISSING_AMPERSAND)
    said = folder.shell(command, status=100)
    assert places(said) == [("a.cu", "2", "error"), ("a.cu", "2", "note")]
    assert said.endswith(HINT + "\n") and len(said.splitlines()) == 5


def test_python_and_lessons_say_the_same(folder):
    with pytest.raises(wg.CompileError, match=re.escape(HINT)) as error:
        wg.compile(MISSING_AMPERSAND)
    assert "__WG" not in str(error.value)
    (folder / "a.cu").write_text(MISSING_AMPERSAND)
    said = folder.shell("warpglass lesson check threads a.cu >&2", status=100)
    assert HINT in said and "__WG" not in said


def test_each_mistake_keeps_its_line_and_its_reason(folder):
    (folder / "own.h").write_text("void twice(int* x);\n")
    (folder / "a.cpp").write_text("""#include <algorithm>
#include <cuda_runtime.h>
#include "own.h"
struct Point {};
void f(float* device, Point* points) {
  cudaMalloc(device, 4);
  cudaMemcpy(device, points, cudaMemcpyHostToDevice);
  twice(device);
  std::sort(points, points + 2);
}
""")
    said = folder.shell("warpglass cc -c a.cpp", status=100)
    assert {file for file, _, _ in places(said)} == {"a.cpp", "./own.h"}
    assert [line for _, line, level in places(said) if level == "error"] == ["6", "7", "8", "9"]
    assert "from 'float *' to 'void **' for 1st argument; take the address of the argument with &" in said
    assert "it is declared as cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes," in said
    assert "a.cpp:9:8: error: invalid operands to binary expression ('Point' and 'Point')" in said
    assert "runtime_overloads.h" in folder.shell("WARPGLASS_FULL_ERRORS=1 warpglass cc -c a.cpp", status=100)


def test_a_warning_within_the_standard_library_is_left_out(folder):
    (folder / "a.cpp").write_text("#include <algorithm>\nvoid f(int* x) { std::stable_sort(x, x + 2); }\n")
    assert folder.shell("warpglass cc -c a.cpp") == ""


def test_overloads_that_differ_in_one_type_are_one_note(folder):
    (folder / "a.cu").write_text("__global__ void k(float* best) { atomicMax(best, 1.0f); }\n")
    said = folder.shell("warpglass cc -ptx a.cu", status=100)
    assert "from 'float *' to 'int *', 'unsigned int *', 'long long *' or 'unsigned long long *' for 1st" in said
