#include <cublas_v2.h>

#include <algorithm>

#include "products.h"

cublasHandle_t handle;

template <class F, class Gemm>
bool multiplies(Gemm gemm, const Problem<F>& p) {
  const OnDevice<F> a(p.a), b(p.b), c(p.c);
  CHECK(gemm(handle, p.ta, p.tb, p.m, p.n, p.k, &p.alpha, a, p.lda, b, p.ldb, &p.beta, c, p.ldc) == 0);
  return c.read() == p.expected();
}

void gemm() {
  for (const auto ta : {N, T}) {
    for (const auto tb : {N, T}) {
      CHECK(multiplies<float>(cublasSgemm, {ta, tb, 36, 40, 20, 0, 1, 0}));
      CHECK(multiplies<float>(cublasSgemm, {ta, tb, 33, 7, 19, 3, 2, -3}));
      CHECK(multiplies<float>(cublasSgemm, {ta, tb, 1, 1, 4, 0, 1, 0}));
      CHECK(multiplies<float>(cublasSgemm, {ta, tb, 4, 4, 1, 0, 1, 1}));
      CHECK(multiplies<double>(cublasDgemm, {ta, tb, 8, 35, 17, 4, -1, 1}));
    }
  }
  for (const int pad : {0, 1}) {  // Few tiles of a great depth, which is split.
    CHECK(multiplies<float>(cublasSgemm, {T, N, 8, 5, 1000, pad, 2, -3}));
    CHECK(multiplies<double>(cublasDgemm, {N, T, 8, 5, 300, pad, 2, -3}));
  }
  CHECK(multiplies<float>(cublasSgemm, {N, N, 5, 5, 0, 1, 1, 2}));
  CHECK(multiplies<float>(cublasSgemm, {N, N, 5, 5, 5, 0, 0, 2}));
  Problem<float> unset{N, N, 5, 5, 5, 0, 2, 0};
  std::fill(unset.c.begin(), unset.c.end(), NAN);
  CHECK(multiplies(cublasSgemm, unset));
}

void large_tiles() {
  CHECK(multiplies<float>(cublasSgemm, {N, T, 1028, 1031, 3, 0, 1, 0}));
  CHECK(multiplies<float>(cublasSgemm, {T, N, 1790, 1789, 2, 0, 1, 0}));
  CHECK(multiplies<float>(cublasSgemm, {N, N, 8201, 10, 19, 0, 1, 0}));
  CHECK(multiplies<float>(cublasSgemm, {T, T, 10, 8201, 19, 0, 1, 0}));
}

void batches() {
  for (const int pad : {0, 1, 4}) {
    const Problem<float> p{T, N, 12, 8, 16, pad, 1, 0, 3};
    const OnDevice<float> a(p.a), b(p.b), c(p.c), again(p.c);
    cublasSgemmStridedBatched(handle, T, N, 12, 8, 16, &kOne, a, p.lda, p.sa, b, p.ldb, p.sb, &kZero, c, p.ldc, p.sc,
                              3);
    CHECK(c.read() == p.expected());
    const auto starts = [](float* first, int step) { return vector<float*>{first, first + step, first + 2 * step}; };
    const OnDevice<float*> as(starts(a, p.sa)), bs(starts(b, p.sb)), cs(starts(again, p.sc));
    cublasSgemmBatched(handle, T, N, 12, 8, 16, &kOne, as, p.lda, bs, p.ldb, &kZero, cs, p.ldc, 3);
    CHECK(again.read() == p.expected());
    const OnDevice<float> backwards(p.c);
    cublasSgemmStridedBatched(handle, T, N, 12, 8, 16, &kOne, a + 2 * p.sa, p.lda, -p.sa, b + 2 * p.sb, p.ldb, -p.sb,
                              &kZero, backwards + 2 * p.sc, p.ldc, -p.sc, 3);
    CHECK(backwards.read() == p.expected());
  }
  const Problem<float> deep{N, N, 8, 4, 400, 4, 2, 1, 2};
  const OnDevice<float> a(deep.a), b(deep.b), c(deep.c);
  cublasSgemmStridedBatched(handle, N, N, 8, 4, 400, &kTwo, a, deep.lda, deep.sa, b, deep.ldb, deep.sb, &kOne, c,
                            deep.ldc, deep.sc, 2);
  CHECK(c.read() == deep.expected());
}

void sixteen_bits() {
  const Problem<float> p{N, T, 9, 6, 5, 1, 2, 1, 2};
  for (const cudaDataType type : {CUDA_R_16F, CUDA_R_16BF}) {
    const OnDevice<unsigned short> a(narrowed(p.a, type)), b(narrowed(p.b, type)), c(narrowed(p.c, type));
    const OnDevice<float> wide(p.c);
    const auto multiply = [&](void* out, cudaDataType out_type, auto compute) {
      return cublasGemmStridedBatchedEx(handle, N, T, 9, 6, 5, &kTwo, a, type, p.lda, p.sa, b, type, p.ldb, p.sb, &kOne,
                                        out, out_type, p.ldc, p.sc, 2, compute, CUBLAS_GEMM_DEFAULT);
    };
    CHECK(multiply(wide, CUDA_R_32F, CUBLAS_COMPUTE_32F) == 0 && wide.read() == p.expected());
    CHECK(multiply(c, type, CUDA_R_32F) == 0 && c.read() == narrowed(p.expected(), type));
  }
  const Problem<float> q{N, N, 4, 3, 5, 0, 2, 1};
  const OnDevice<unsigned short> a(narrowed(q.a, CUDA_R_16F)), b(narrowed(q.b, CUDA_R_16F)),
      c(narrowed(q.c, CUDA_R_16F));
  const vector<unsigned short> scales = narrowed({2, 1}, CUDA_R_16F);
  cublasGemmEx(handle, N, N, 4, 3, 5, &scales[0], a, CUDA_R_16F, 4, b, CUDA_R_16F, 5, &scales[1], c, CUDA_R_16F, 4,
               CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  CHECK(c.read() == narrowed(q.expected(), CUDA_R_16F));

  // The same, from lists of pointers and with alpha and beta on the device.
  const OnDevice<unsigned short> again(narrowed(q.c, CUDA_R_16F)), factors(scales);
  const OnDevice<void*> lists(vector<void*>{a, b, again});
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasGemmBatchedEx(handle, N, N, 4, 3, 5, factors, lists, CUDA_R_16F, 4, lists + 1, CUDA_R_16F, 5, factors + 1,
                      lists + 2, CUDA_R_16F, 4, 1, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT);
  CHECK(again.read() == c.read());
}

void tensor_cores() {
  for (const auto ta : {N, T}) {
    for (const auto tb : {N, T}) {
      for (const Problem<float>& p : {Problem<float>{ta, tb, 72, 40, 48, 8, 2, -3}, {ta, tb, 9, 67, 201, 1, 1, 1}}) {
        const auto multiply = [&](const void* a, const void* b, cudaDataType type, cublasComputeType_t compute) {
          const OnDevice<float> c(p.c);
          cublasGemmEx(handle, ta, tb, p.m, p.n, p.k, &p.alpha, a, type, p.lda, b, type, p.ldb, &p.beta, c, CUDA_R_32F,
                       p.ldc, compute, CUBLAS_GEMM_DEFAULT);
          return c.read() == p.expected();
        };
        const OnDevice<float> a(p.a), b(p.b);
        const OnDevice<unsigned short> narrow_a(narrowed(p.a, CUDA_R_16BF)), narrow_b(narrowed(p.b, CUDA_R_16BF));
        CHECK(multiply(a, b, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32));
        CHECK(multiply(a, b, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16BF));
        CHECK(multiply(narrow_a, narrow_b, CUDA_R_16BF, CUBLAS_COMPUTE_32F));
      }
    }
  }
}

void one_launch() { CHECK(multiplies<float>(cublasSgemm, {T, N, 33, 7, 19, 3, 2, -3})); }

void matrices() {
  for (const auto trans : {N, T}) {
    const Problem<double> p{trans, N, 70, 1, 45, 2, 2, -3};
    const OnDevice<double> a(p.a), x(p.b), y(p.c);
    cublasDgemv(handle, trans, trans == N ? 70 : 45, trans == N ? 45 : 70, &p.alpha, a, p.lda, x, 1, &p.beta, y, 1);
    CHECK(y.read() == p.expected());
  }
  const OnDevice<float> a({1, 2, 3, 4, 5, 6}), c({10, 20, 30, 40, 50, 60});
  cublasSgeam(handle, T, N, 3, 2, &kTwo, a, 2, &kOne, c, 3, c, 3);
  CHECK(c.read() == vector<float>{12, 26, 40, 44, 58, 72});
  cublasSgeam(handle, T, N, 3, 2, &kOne, a, 2, &kZero, nullptr, 3, c, 3);
  CHECK(c.read() == vector<float>{1, 3, 5, 2, 4, 6});
}

void vectors() {
  const int n = 3001;
  vector<float> x = whole_numbers<float>(2 * n), y = whole_numbers<float>(n);
  x[2 * 1500] = x[2 * 2900] = -9;
  const OnDevice<float> dx(x), dy(y);
  float dot = 0, asum = 0, squares = 0, result = -1;
  for (int i = 0; i < n; ++i) dot += x[2 * i] * y[n - 1 - i], asum += fabs(x[2 * i]), squares += y[i] * y[i];
  int position = -1;
  CHECK(cublasSdot(handle, n, dx, 2, dy, -1, &result) == 0 && result == dot);
  CHECK(cublasSasum(handle, n, dx, 2, &result) == 0 && result == asum);
  CHECK(cublasSnrm2(handle, n, dy, 1, &result) == 0 && result == sqrtf(squares));
  CHECK(cublasIsamax(handle, n, dx, 2, &position) == 0 && position == 1501);
  CHECK(cublasIsamin(handle, n, dy, 1, &position) == 0 && position == std::find(y.begin(), y.end(), 0) - y.begin() + 1);
  CHECK(cublasIsamax(handle, 0, dx, 1, &position) == 0 && position == 0);
  CHECK(cublasSasum(handle, n, dx, -1, &result) == 0 && result == 0);
  double norm = 0;
  CHECK(cublasDnrm2(handle, 2, OnDevice<double>({3e200, -4e200}), 1, &norm) == 0 && fabs(norm / 5e200 - 1) < 1e-15);

  cublasSaxpy(handle, n, &kTwo, dx, 2, dy, 1);
  cublasSscal(handle, n, &kMinusThree, dy, 1);
  cublasScopy(handle, n, dy, 1, dx + 1, -2);
  for (int i = 0; i < n; ++i) x[2 * (n - 1 - i) + 1] = y[i] = -3 * (2 * x[2 * i] + y[i]);
  CHECK(dy.read() == y && dx.read() == x);
}

void copies_and_modes() {
  const vector<float> host{1, 2, 3, 4, 5, 6};
  vector<float> back(6);
  const OnDevice<float> x(back), scalars({10, 0});
  cublasSetVector(3, sizeof(float), host.data(), 2, x, 1);
  cublasSetMatrix(1, 2, sizeof(float), host.data() + 1, 4, x + 3, 2);
  cublasGetMatrix(2, 3, sizeof(float), x, 2, back.data(), 2);
  CHECK(back == vector<float>{1, 3, 5, 2, 0, 6});

  cudaStream_t stream, reported;
  cudaStreamCreate(&stream);
  CHECK(cublasSetStream(handle, stream) == 0 && cublasGetStream(handle, &reported) == 0 && reported == stream);
  cublasMath_t mode;
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  CHECK(cublasGetMathMode(handle, &mode) == 0 && mode == CUBLAS_TF32_TENSOR_OP_MATH);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasSscal(handle, 6, scalars, x, 1);
  cublasSasum(handle, 6, x, 1, scalars + 1);
  cublasGetVector(1, sizeof(float), scalars + 1, 1, back.data(), 1);
  CHECK(back[0] == 170);
}

void special_values() {
  const vector<int> patterns{-1, 0x7F800001, 1, INT_MIN};  // Two NaNs, a subnormal number and -0.
  const OnDevice<int> bits(patterns), copy{vector<int>(4)};
  const auto as_floats = [](int* data) { return reinterpret_cast<float*>(data); };
  cublasScopy(handle, 4, as_floats(bits), 1, as_floats(copy), -1);
  CHECK(copy.read() == vector<int>(patterns.rbegin(), patterns.rend()));

  // A side whose factor is 0 is not read, and a result that cannot change is not written.
  float *y = as_floats(bits), *unwritten;
  cudaMalloc(&unwritten, 4 * sizeof(float));
  cublasSaxpy(handle, 4, &kZero, unwritten, 1, y, 1);
  cublasSgemv(handle, N, 4, 1, &kZero, unwritten, 4, unwritten, 1, &kOne, y, 1);
  cublasSgemm(handle, N, N, 2, 2, 2, &kZero, unwritten, 2, unwritten, 2, &kOne, y, 2);
  CHECK(bits.read() == patterns);
  const OnDevice<float> ones({1, 1, 1, 1});
  cublasSgemm(handle, N, N, 2, 2, 2, &kTwo, ones, 2, ones, 2, &kZero, y, 2);
  CHECK(bits.read() == vector<int>(4, 0x40800000));
  cudaFree(unwritten);

  const OnDevice<float> scaled({NAN, INFINITY, -3});
  cublasSscal(handle, 3, &kZero, scaled, 1);
  const vector<float> products = scaled.read();
  CHECK(isnan(products[0]) && isnan(products[1]) && products[2] == 0 && std::signbit(products[2]));
}

void reduced_precision() {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  // Half precision and TF32 keep 10 bits of a fraction, and bfloat16 keeps 7. Only half precision ends at 65,504.
  const vector<float> exact{1 + 0x1p-7f + 0x1p-10f + 0x1p-20f, 0x1p20f};
  const vector<float> half{1 + 0x1p-7f + 0x1p-10f, INFINITY};
  const vector<float> tf32 = major < 8 ? exact : vector<float>{half[0], 0x1p20f};
  const vector<float> bfloat = major < 8 ? exact : vector<float>{1 + 0x1p-7f, 0x1p20f};
  const OnDevice<float> a(exact), b({1}), c({0, 0});
  const auto product = [&](cublasComputeType_t compute) {
    cublasGemmEx(handle, N, N, 2, 1, 1, &kOne, a, CUDA_R_32F, 2, b, CUDA_R_32F, 1, &kZero, c, CUDA_R_32F, 2, compute,
                 CUBLAS_GEMM_DEFAULT);
    return c.read();
  };
  CHECK(product(CUBLAS_COMPUTE_32F) == exact);
  CHECK(product(CUBLAS_COMPUTE_32F_FAST_16F) == half);
  CHECK(product(CUBLAS_COMPUTE_32F_FAST_16BF) == bfloat);
  CHECK(product(CUBLAS_COMPUTE_32F_FAST_TF32) == tf32);
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  CHECK(product(CUBLAS_COMPUTE_32F_PEDANTIC) == exact);
  cublasSgemm(handle, N, N, 2, 1, 1, &kOne, a, 2, b, 1, &kZero, c, 2);
  CHECK(c.read() == tf32);
}

void errors() {
  const OnDevice<float> x(vector<float>(16));
  const auto invalid = CUBLAS_STATUS_INVALID_VALUE;
  CHECK(cublasSgemm(nullptr, N, N, 4, 4, 4, &kOne, x, 4, x, 4, &kOne, x, 4) == CUBLAS_STATUS_NOT_INITIALIZED);
  CHECK(cublasSgemm(handle, N, N, -1, 4, 4, &kOne, x, 4, x, 4, &kOne, x, 4) == invalid);
  CHECK(cublasSgemm(handle, N, T, 2, 4, 2, &kOne, x, 2, x, 2, &kOne, x, 2) == invalid);
  CHECK(cublasSgemm(handle, N, N, 4, 4, 4, nullptr, x, 4, x, 4, &kOne, x, 4) == invalid);
  CHECK(cublasSgemm(handle, N, N, 0, 4, 4, &kOne, x, 1, x, 4, &kOne, x, 1) == CUBLAS_STATUS_SUCCESS);
  CHECK(cublasSgemv(handle, N, 4, 4, &kOne, x, 4, x, 0, &kOne, x, 1) == invalid);
  CHECK(cublasSgeam(handle, T, N, 4, 4, &kOne, x, 4, &kZero, x, 4, x, 4) == invalid);
  CHECK(cublasSetVector(4, 4, &kOne, 0, x, 1) == invalid);
  CHECK(cublasSscal(handle, 4, x, x, 1) == invalid);
  CHECK(cudaGetLastError() == cudaSuccess);
}

/// x is whole, and so is everything on the way to it.
void solvers() {
  const vector<float> x{1, -2, 3, 4};
  const OnDevice<float> lower({2, 3, NAN, 4});  // By columns. The other triangle is not read.
  const auto solves = [&](cublasSideMode_t side, cublasOperation_t op, const vector<float>& half_product) {
    const OnDevice<float> b(half_product);
    cublasStrsm(handle, side, CUBLAS_FILL_MODE_LOWER, op, CUBLAS_DIAG_NON_UNIT, 2, 2, &kTwo, lower, 2, b, 2);
    return b.read() == x;
  };
  CHECK(solves(CUBLAS_SIDE_LEFT, N, {1, -2.5, 3, 12.5}));
  CHECK(solves(CUBLAS_SIDE_LEFT, T, {-2, -4, 9, 8}));
  CHECK(solves(CUBLAS_SIDE_RIGHT, N, {5.5, 4, 6, 8}));
  CHECK(solves(CUBLAS_SIDE_RIGHT, T, {1, -2, 7.5, 5}));

  const OnDevice<float> regular({1, 2, 3, 2}), singular({1, 2, 2, 4}), b({-5, -2, 15, 14});
  const OnDevice<float*> matrices({regular, singular}), sides(vector<float*>{b});
  const OnDevice<int> pivots(vector<int>(4)), infos(vector<int>(2));
  cublasSgetrfBatched(handle, 2, matrices, 2, pivots, infos, 2);
  CHECK(regular.read() == vector<float>{2, 0.5, 2, 2});
  CHECK(pivots.read() == vector<int>{2, 2, 2, 2} && infos.read() == vector<int>{0, 2});
  int info = -1;
  cublasSgetrsBatched(handle, N, 2, 2, matrices, 2, pivots, sides, 2, &info, 1);
  CHECK(info == 0 && b.read() == x);
}

void unchecked() {
  const OnDevice<float> x(vector<float>(16));
  cublasSgemm(handle, N, N, 4, 2, 2, &kOne, x, 2, x, 2, &kZero, x, 4);
}

int main(int, char** argv) {
  CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  run_scenario(argv[1], {{"gemm", gemm},
                         {"large_tiles", large_tiles},
                         {"batches", batches},
                         {"tensor_cores", tensor_cores},
                         {"one_launch", one_launch},
                         {"sixteen_bits", sixteen_bits},
                         {"matrices", matrices},
                         {"vectors", vectors},
                         {"copies_and_modes", copies_and_modes},
                         {"special_values", special_values},
                         {"reduced_precision", reduced_precision},
                         {"solvers", solvers},
                         {"errors", errors},
                         {"unchecked", unchecked}});
  return cublasDestroy(handle);
}
