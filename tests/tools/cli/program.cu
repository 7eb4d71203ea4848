// Launches a kernel twice. Its argument says how it ends after that.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void fill(int* x) { x[threadIdx.x * 8] = 1; }

int main(int argc, char** argv) {
  const auto is = [&](const char* ending) { return argc > 1 && std::strcmp(argv[1], ending) == 0; };
  int* x = nullptr;
  cudaMalloc(&x, 1024);
  for (int i = 0; i < 2; ++i) fill<<<1, 32>>>(x);
  if (is("fault")) fill<<<1, 64>>>(x);
  if (is("abort")) std::abort();
  if (is("kill")) std::raise(SIGKILL);
  while (is("print") && std::puts("line") >= 0) continue;
  if (is("wait")) std::fputs("waiting\n", stderr);
  while (is("wait") || is("print")) pause();
  cudaFree(x);
}
