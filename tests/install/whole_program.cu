// What a course's host code uses: the C++ library, threads, OpenMP, exceptions, cuBLAS and Thrust.
#include <cublas_v2.h>
#include <omp.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <algorithm>
#include <complex>
#include <filesystem>
#include <iostream>
#include <random>
#include <thread>

__global__ void clamp(float* values) {
  values[threadIdx.x] = std::min(values[threadIdx.x], std::abs(std::complex<float>(3, 0).real()));
}

int main() {
  thrust::device_vector<float> values(8, 5.0F);
  float* const data = thrust::raw_pointer_cast(values.data());
  std::thread([&] { clamp<<<1, 4>>>(data); }).join();
  std::cout << "sum " << thrust::reduce(values.begin(), values.end()) << '\n';

  cublasHandle_t handle;
  cublasCreate(&handle);
  float dot = 0;
  cublasSdot(handle, 8, data, 1, data, 1, &dot);
  cublasDestroy(handle);
  std::cout << "dot " << dot << '\n';

  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  ++threads;
  std::cout << "threads " << threads << '\n';

  std::mt19937 random;
  random.discard(9999);
  std::cout << "random " << random() << '\n';
  try {
    return static_cast<int>(std::filesystem::file_size("/nowhere"));
  } catch (const std::exception&) {
    std::cout << "caught\n";
  }
}
