import pickle

import numpy as np
import pytest

import warpglass as wg

SOURCE = r"""#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void reverse(float* x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[threadIdx.x];
  if (blockDim.x != 64) __syncthreads();
  x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
extern "C" __global__ void greet(size_t n, bool loud) { printf("%llu %d\n", (unsigned long long)n, loud); }
__global__ void spin(volatile int* flag) { while (*flag == 0) {} }
struct Matrix { int rows, columns; double* values; short scale[2]; };
struct Particle { float x; long long id; Particle* next; };
__global__ void shapes(Matrix m, float4* quads, int (*rows)[3], Particle* particles, __half* h, __nv_bfloat16 b, void* any) {
  m.values[m.rows * m.columns - 1] = m.scale[1];
  quads[1].w = rows[1][2];
  particles[1].id = any == nullptr;
  h[0] = __float2half(__bfloat162float(b));
}
template <class T> __global__ void fill(T* out, T value) { out[threadIdx.x] = value; }
template __global__ void fill<int>(int*, int);
template __global__ void fill<double>(double*, double);
"""


@pytest.fixture(scope="module")
def program():
    return wg.compile(SOURCE, "test.cu")


@pytest.fixture(autouse=True)
def device():
    with wg.Device("tiny") as device:
        yield device


def floats(count):
    return np.arange(count, dtype=np.float32)


@pytest.mark.parametrize("kind", [np.array, wg.tensor])
@pytest.mark.parametrize("form", ["cuda", "ptx", "file", "pickle"])
def test_saxpy_runs_on_arrays_and_tensors(program, kind, form, tmp_path):
    (tmp_path / "saved.PTX").write_text("\ufeff" + program.ptx.replace("\n", "\r\n"))
    forms = {"ptx": program.ptx, "file": str(tmp_path / "saved.PTX")}
    same = wg.compile(forms[form]) if form in forms else program
    kernel = pickle.loads(pickle.dumps(same["saxpy"])) if form == "pickle" else same["saxpy"]
    x, y = kind(floats(100)), kind(np.ones(100, np.float32))
    launch = kernel[4, 32](100, 2, x, y)
    np.testing.assert_array_equal(np.asarray(y), 2 * floats(100) + 1)
    # 100 floats are 12.5 sectors of 32 bytes.
    assert launch.metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"] == 13
    assert (launch.grid, launch.timing) == ((4, 1, 1), "simulated")


def test_strided_and_repeated_arrays_get_what_the_kernel_wrote(program):
    whole = floats(8)
    program["saxpy"][1, 4](4, 10, y=whole[::-2], x=floats(4))
    assert whole.tolist() == [0, 31, 2, 23, 4, 15, 6, 7]
    twice = floats(4)
    program["saxpy"][1, 4](4, 1, twice, twice)
    assert twice.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda x: (4, 1.0, x), "takes 4 arguments, not 3: nothing is given for 'y'"),
        (lambda x: (4, 1.0, x, x, x), r"saxpy\(int n, float a, const float\* x, float\* y\) takes 4 arguments, not 5"),
        (lambda x: (4.0, 1.0, x, x), "'n' .* needs an integer, not 4.0"),
        (lambda x: (2**31, 1.0, x, x), "'n' .* from -2147483648 to 2147483647"),
        (lambda x: (4, x, x, x), r"'a' .* needs a number, not an array of float32 with shape \(4,\)"),
        (lambda x: (4, 10**400, x, x), "'a' .* needs a number"),
        (lambda x: (4, 1.0, x.astype(float), x), "'x' .* needs an array of float32, not an array of float64"),
        (lambda x: (4, 1.0, x, wg.zeros(4)), "'y' .* needs an array of float32, not a tensor of float64"),
        (lambda x: (4, 1.0, [1.0], x), "'x' .* needs a tensor or a NumPy array, not a list"),
        (lambda x: (4, 1.0, 12345, x), "'x' .* needs a tensor or a NumPy array, not 12345"),
        (lambda x: (4, 1.0, x, wg.tensor(x).view(2, 2).T), "'y' .* needs a contiguous tensor"),
        (lambda x: (4, 1.0, x, wg.tensor(x, backend="cpu")), "'y' .* in host memory"),
        (lambda x: (4, 1.0, wg.tensor(x), wg.tensor(x, backend=wg.Device())), "'x' and 'y' are on different devices"),
        (lambda x: (4, 1.0, x, np.broadcast_to(x[0], 4)), "parameter 'y', whose array is read-only"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(program, arguments, message):
    with pytest.raises(wg.ArgumentError, match=message):
        program["saxpy"][1, 4](*arguments(floats(4)))


def test_ptx_keeps_the_types_that_its_names_hold(program):
    kernels = wg.compile(program.ptx)
    with pytest.raises(TypeError, match=r"param_2' \(const float\*\) needs an array of float32"):
        kernels["saxpy"][1, 4](4, 1.0, np.zeros(4), floats(4))
    with pytest.raises(TypeError, match="'greet_param_0' .* needs an integer"):
        kernels["greet"][1, 1](1.5, True)


@pytest.mark.parametrize(
    "config", [(0, 1), (1, (1, 1, 1, 1)), (1.5, 1), (-1, 1), (2**32, 1), 5, (1, 4096), (1, 1, 10**9)]
)
def test_an_impossible_launch_is_refused(program, config):
    with pytest.raises(wg.InputError):
        program["greet"][config](1, True)


@pytest.mark.parametrize("kind", [np.array, wg.tensor])
def test_one_element_too_few_is_a_finding_that_names_the_parameter(program, device, kind):
    with device.profile() as run, pytest.raises(wg.KernelError, match=r"parameter 'y', .* shape \(99,\)") as raised:
        program["saxpy"][4, 32](100, 1, kind(floats(100)), kind(floats(99)))
    finding = pickle.loads(pickle.dumps(raised.value)).finding
    assert (finding.kind, finding.file, finding.line) == ("out-of-bounds", "test.cu", 6)
    assert (finding.block, finding.thread) == ((3, 0, 0), (3, 0, 0))
    assert "6 | if (i < n) y[i] += a * x[i];" in str(raised.value)
    assert [found.kind for found in run.findings] == ["out-of-bounds"]


def test_shared_memory_is_given_at_launch_and_a_race_in_it_raises(program):
    x = floats(96)
    program["reverse"][1, 96, 96 * 4](x)
    np.testing.assert_array_equal(x, floats(96)[::-1])
    with pytest.raises(wg.KernelError) as raised:
        program["reverse"][1, 64, 0, 64 * 4](x)
    race = next(finding for finding in raised.value.findings if "race" in finding.kind)
    assert {race.line, race.other.line} == {10, 12}


def test_a_hang_raises_and_the_device_goes_on(program, capsys):
    with pytest.raises(wg.LimitError) as raised:
        program["spin"][1, 1](np.zeros(1, np.int32))
    assert raised.value.finding.kind == "hang"
    program["greet"][1, 1](2**40, True)
    assert capsys.readouterr().out == f"{2**40} 1\n"


def test_structs_vectors_and_narrow_floats(program):
    values, quads, rows, half = np.zeros(6), floats(8), np.arange(6, dtype=np.int32).reshape(2, 3), np.zeros(1, "f2")
    particles = np.zeros(2, np.dtype([("x", "f4"), ("id", "i8"), ("next", "u8")], align=True))
    good = {
        "m": (2, 3, values, (5, -7)),
        "quads": quads,
        "rows": rows,
        "particles": particles,
        "h": half,
        "b": 1.5,
        "any": None,
    }
    program["shapes"][1, 1](**good)
    assert (values[5], quads[7], particles["id"][1], half[0]) == (-7, 5, 1, 1.5)
    for change, message in [
        ({"m": (2, 3, quads, (5, 7))}, r"'m.values' \(double\*\) needs an array of float64"),
        ({"m": (2, 3)}, "'m' .* needs a tuple or dict of rows, columns, values, scale"),
        ({"quads": floats(7)}, "'quads' .* needs a whole number of float4"),
        ({"rows": rows.reshape(3, 2)}, r"'rows' .* needs a shape that ends in \(3,\)"),
        ({"particles": np.zeros(2, "f4, i8, u8")}, "'particles'"),
    ]:
        with pytest.raises(wg.ArgumentError, match=message):
            program["shapes"][1, 1](**good | change)


def test_templates_go_by_their_source_names(program):
    out = np.zeros(3, np.int32)
    program["fill< int >"][1, 3](out, -4)
    assert out.tolist() == [-4] * 3
    with pytest.raises(KeyError, match="several kernels named fill; it has .*fill<double>"):
        program["fill"]


def test_a_kernel_in_a_function_is_labelled_and_differentiated(program, device):
    def tripled(x):
        out = wg.zeros_like(x)
        program["saxpy"][1, x.size](x.size, 3, x, out)
        return out

    class Triple(wg.Function):
        forward = backward = staticmethod(lambda ctx, x: tripled(x))

    x = wg.tensor(floats(4), requires_grad=True)
    with device.profile() as run:
        Triple.apply(x).sum().backward()
    assert x.grad.tolist() == [3] * 4
    labels = [(launch.op, launch.phase) for launch in run.launches if launch.kernel == "saxpy"]
    assert labels == [("Triple", "forward"), ("Triple", "backward")]


def test_bad_source_raises_with_its_line_and_a_missing_compiler_says_what_to_install(monkeypatch):
    with pytest.raises(wg.CompileError, match="broken.cu:2:.*undeclared"):
        wg.compile("__global__ void broken() {\n  nothing = 1;\n}")
    with pytest.raises(wg.CompileError, match="module.ptx:2"):
        wg.compile(".version 8.0\n.nonsense")
    monkeypatch.setenv("WARPGLASS_CLANG", "/nowhere/clang++")
    with pytest.raises(wg.InputError, match="apt install clang-19"):
        wg.compile(SOURCE)


def test_backward_refuses_a_tensor_that_a_kernel_has_changed_and_no_other():
    copy = wg.compile("__global__ void copy(double* to, double* from) { to[threadIdx.x] = from[threadIdx.x]; }")["copy"]
    x = wg.tensor([1, 2], requires_grad=True)
    square = x * x
    copy[1, 2](wg.empty(2), x)  # Not const, but only read.
    square.backward()
    assert x.grad.tolist() == [2, 4]
    copy[1, 1](x.detach()[1:].data, np.array([7.0]))
    with pytest.raises(wg.InputError, match="mul needs a tensor of shape .* kernel has changed"):
        square.backward()
    (x * x).backward()
    assert x.grad.tolist() == [4, 18]


def test_an_op_that_reads_an_empty_tensor_warns_at_the_users_line():
    wg.ones(3)  # Its memory is used again.
    for read in (lambda x: x.add_(1), wg.Tensor.sum, wg.Tensor.tolist):
        with pytest.warns(wg.KernelWarning, match="unwritten-read") as caught:
            read(wg.empty(3))
        assert [warning.filename for warning in caught] == [__file__]


def test_a_mask_is_an_array_of_bool():
    flip = wg.compile("__global__ void flip(bool* mask) { mask[threadIdx.x] = !mask[threadIdx.x]; }")["flip"]
    mask = wg.arange(3) == 1
    flip[1, 3](mask)
    assert mask.tolist() == [True, False, True]


def test_a_launch_that_raises_leaves_its_arrays_as_they_were(program):
    x = np.arange(64, dtype=np.float32)
    with pytest.raises(wg.KernelError, match="race"):
        program["reverse"][1, 64, 256](x)
    assert x.tolist() == list(range(64))


def test_a_kernel_sees_the_architecture_of_the_device_that_runs_it():
    kernel = wg.compile("__global__ void which(int* out) { *out = __CUDA_ARCH__; }")["which"]
    for name, expected in [("a100", 800), ("t4", 750)]:
        out = np.zeros(1, np.int32)
        with wg.Device(name):
            kernel[1, 1](out)
        assert out[0] == expected
