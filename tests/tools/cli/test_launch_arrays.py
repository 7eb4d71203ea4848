"""`launch` gives a kernel only arrays of its own types, and changes its inputs only if all goes well."""

import numpy as np
import pytest

KERNELS = """
#include <cuda_fp16.h>
typedef double real;
struct Point { float x, y; };
extern "C" __global__ void plain(const real* from, int* to, long n) { to[threadIdx.x] = from[threadIdx.x] + n; }
extern "C" __global__ void copy(const float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
extern "C" __global__ void gather(const long* at, float* x) { x[threadIdx.x] = x[(int)at[threadIdx.x]] * 2; }
template <class T> __global__ void twice(T* __restrict__ x) { x[threadIdx.x] *= 2; }
template __global__ void twice<unsigned short>(unsigned short*);
__global__ void vectors(float4* x, __half2* h, unsigned char (*rows)[4]) { x->y = rows[0][1]; *h = __hadd2(*h, *h); }
__global__ void points(Point* p) { p->x += p->y; }
__global__ void racy(int* x, int* y) { x[0] += threadIdx.x; y[threadIdx.x] = 7; }
"""

# As Triton and newer versions of LLVM write it: no load, store or parameter has a type.
UNTYPED = """
.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .b64 x, .param .b32 factor) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  ld.param.b64 %rd1, [x];
  ld.param.b32 %r1, [factor];
  ld.global.b32 %r2, [%rd1];
  mul.f32 %r3, %r2, %r1;
  st.global.b32 [%rd1], %r3;
  ret;
}
"""


@pytest.fixture(scope="module")
def kernels(warpglass, tmp_path_factory):
    place = tmp_path_factory.mktemp("kernels")
    (place / "k.cu").write_text(KERNELS)
    (place / "untyped.ptx").write_text(UNTYPED)
    warpglass("cc", "-ptx", "k.cu", cwd=place)
    return place


def launch(folder, file, kernel, arguments):
    """The command, with a file of 32 ones for each argument that is the name of a dtype."""
    words = arguments.split()
    for place, word in enumerate(words):
        if word.isalnum() and not word.isdigit():
            np.save(folder / f"{place}.npy", np.ones(32, word))
            words[place] = f"{place}.npy"
    return f"warpglass launch {file} '{kernel}' --grid 1 --block 1 {' '.join(words)}"


def test_saxpy_refuses_float64(folder):
    complaint = "2.npy holds float64, but for argument 3 of saxpy (float const* x) the kernel takes float32"
    folder.refuses(launch(folder, "saxpy.cu", "saxpy", "1 2 float64 float64"), complaint)


@pytest.mark.parametrize(
    ("file", "kernel", "right", "wrong", "complaint"),
    [
        ("k.cu", "plain", "float64 int32 1", "float64 uint32 1", "(int* to) the kernel takes int32"),
        ("k.cu", "plain", "float64 int32 1", "float64 int32 int64", "argument 3 of plain is a number"),
        ("k.cu", "copy", "float32 float32", "int32 float32", "(float const* from)"),
        ("k.ptx", "twice<unsigned short>", "uint16", "int64", "(unsigned short*) the kernel takes uint16"),
        ("k.ptx", "vectors", "complex64 float16 uint8", "float64 float16 uint8", "takes float32"),
        ("k.ptx", "vectors", "float32 float16 uint8", "float32 float32 uint8", "takes float16"),
        ("k.ptx", "vectors", "float32 float16 uint8", "float32 float16 int64", "takes uint8"),
        ("k.ptx", "points", "uint8", "float64", "(Point*) the kernel uses its elements as .f32"),
        (
            "k.ptx",
            "plain",
            "float64 int32 1",
            "float32 int32 1",
            "(plain_param_0) the kernel uses its elements as .f64",
        ),
        ("k.ptx", "plain", "float64 int32 1", "float64 float32 1", "as 32-bit integers"),
        ("k.ptx", "plain", "float64 int32 1", "float64 int64 1", "as 32-bit integers"),
        ("k.ptx", "gather", "int64 float32", "float64 float32", "argument 1 of gather"),
        ("k.ptx", "copy", "float32 float32", "float64 float64", "argument 1 of copy"),
        ("untyped.ptx", "scale", "float32 2", "int32 2", "(x) the kernel uses its elements as .f32"),
    ],
)
def test_an_array_must_have_the_parameters_type(folder, kernels, file, kernel, right, wrong, complaint):
    folder.shell(launch(folder, kernels / file, kernel, right))
    folder.refuses(launch(folder, kernels / file, kernel, wrong), complaint)


def test_a_whole_number_for_an_untyped_float_is_a_float(folder, kernels):
    folder.shell(launch(folder, kernels / "untyped.ptx", "scale", "float32 3"))
    assert np.load(folder / "0.npy")[0] == 3


def test_a_launch_with_a_race_leaves_its_inputs(folder, kernels):
    said = folder.shell(launch(folder, kernels / "k.ptx", "racy", "int32 int32:64:y.npy") + " --block 64", status=101)
    assert "left as they were" in said
    assert np.load(folder / "0.npy").tolist() == [1] * 32
    assert np.load(folder / "y.npy").tolist() == [7] * 64


def test_a_launch_whose_output_fails_leaves_its_inputs(folder):
    folder.refuses(launch(folder, "saxpy.cu", "saxpy", "1 2 float32 float32") + " --json /dev/full", "No space left")


def test_one_file_is_one_array_however_it_is_spelled(folder):
    folder.shell(launch(folder, "saxpy.cu", "saxpy", "1 2 float32 ./2.npy"))
    assert np.load(folder / "2.npy")[:2].tolist() == [3, 1]
    folder.refuses(launch(folder, "saxpy.cu", "saxpy", "1 2 float32 float32:32:2.npy"), "would both write")
    folder.refuses(launch(folder, "saxpy.cu", "saxpy", "1 2 2.npy:3.npy float32"), "3.npy, which is an input")
