// The host's side of CUDA. Tests find a line by the comment at its end.
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "scenarios.h"

__global__ void add(int* x, int amount) { x[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

void unchecked() {
  int *device, host[8] = {};
  cudaMalloc(&device, 16);                                         // leaks
  cudaMemcpy(device, host, sizeof(host), cudaMemcpyHostToDevice);  // copies too much
  for (int i = 0; i < 3; ++i) add<<<1, 2048>>>(device, 1);         // launches too many
}

void checked() {
  int *device, host[4] = {};
  if (cudaMalloc(&device, 1ull << 50) != cudaSuccess) printf("full ");
  show(cudaMalloc(&device, 16));
  show(cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice));
  show(cudaFree(host));
  show(cudaFree(device));
  show(cudaFree(device));
  show(cudaSetDevice(1));
  show(cudaStreamDestroy((cudaStream_t)host));
  add<<<0, 1>>>(nullptr, 0);
  show(cudaPeekAtLastError());
  printf("%s ", cudaGetErrorName(cudaGetLastError()));
  show(cudaGetLastError());
}

[[gnu::noinline]] cudaError_t passes_it_on() { return cudaSetDevice(2); }
[[gnu::noinline]] cudaError_t also_passes_it_on() { return cudaSetDevice(3); }  // its caller drops it
[[gnu::noinline]] void drops_it() { cudaSetDevice(4); }                         // dropped last

void spellings() {
  int* device;
  cudaError_t braced{cudaMalloc(&device, 1ull << 50)};
  const bool failed = cudaErrorInvalidDevice
                      // A comment, then another.
                      /* ; */
                      == cudaSetDevice(1);
  printf("%d %d %d", braced, failed, passes_it_on());
  also_passes_it_on();
  drops_it();
  fflush(stdout), cudaSetDevice(5);  // after a comma
  if (failed) (cudaSetDevice(6));    // in parentheses
}

__device__ __noinline__ int descend(int levels) {
  volatile int frame[4];
  frame[levels & 3] = 1;
  return levels == 0 ? 0 : descend(levels - 1) + frame[levels & 3];
}
__global__ void recurse(int levels) { printf("%d ", descend(levels)); }

void stack_limit() {
  size_t bytes = 0;
  recurse<<<1, 1>>>(20);
  show(cudaDeviceSynchronize());
  cudaDeviceSetLimit(cudaLimitStackSize, 256 << 10);
  recurse<<<1, 1>>>(5000);
  show(cudaDeviceSynchronize());
  show(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  cudaDeviceReset();
  cudaDeviceGetLimit(&bytes, cudaLimitStackSize);
  printf("%zu ", bytes);
  recurse<<<1, 1>>>(65);  // 65 frames of at least 16 bytes.
  printf("%d", cudaDeviceSynchronize() != cudaSuccess);
}

void global_owner() { static Managed<int> freed_after_main; }

void properties() {
  cudaDeviceProp p;
  int sms = 0, blocks = 0;
  cudaGetDeviceProperties(&p, 0);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0);
  printf("%d.%d %d %d %zu %.0f", p.major, p.minor, sms, blocks, p.sharedMemPerBlock,
         2e-6 * p.memoryClockRate * p.memoryBusWidth / 8);
}

void pitched() {
  int rows[3][2] = {{1, 2}, {3, 4}, {5, 6}}, column[3] = {}, *device;
  size_t pitch;
  cudaMallocPitch(&device, &pitch, sizeof(rows[0]), 3);
  cudaMemcpy2D(device, pitch, rows, sizeof(rows[0]), sizeof(rows[0]), 3, cudaMemcpyHostToDevice);
  cudaMemset2D(device + 1, pitch, 0, sizeof(int), 1);
  cudaMemcpy2D(column, sizeof(int), device + 1, pitch, sizeof(int), 3, cudaMemcpyDefault);
  printf("%d %d %d", column[0], column[1], column[2]);
  cudaFree(device);
}

struct Transfer {
  static constexpr size_t kBytes = 1 << 20;
  Transfer() {
    cudaMallocHost(&host, kBytes);
    cudaMalloc(&device, kBytes);
    cudaMemset(device, 0, kBytes);
    cudaStreamCreate(&stream);
  }
  void up(cudaStream_t on) const { cudaMemcpyAsync(device, host, kBytes, cudaMemcpyHostToDevice, on); }
  void down(cudaStream_t on) const { cudaMemcpyAsync(host, device, kBytes, cudaMemcpyDeviceToHost, on); }
  char *host, *device;
  cudaStream_t stream;
};

template <class Action>
float milliseconds_of(Action action) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  action();
  cudaEventRecord(stop);
  while (cudaEventQuery(stop) == cudaErrorNotReady) continue;
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds;
}

void overlap() {
  const Transfer a, b;
  printf("%.0f ", milliseconds_of([&] { a.up(a.stream), b.down(a.stream); }));
  printf("%.0f ", milliseconds_of([&] { a.up(a.stream), b.down(b.stream); }));
  printf("%.0f ", milliseconds_of([&] { a.up(a.stream), b.up(b.stream); }));
  printf("%.0f ", milliseconds_of([&] { a.up(a.stream), b.down(0); }));
  printf("%d", milliseconds_of([] { usleep(20000); }) >= 20);
  cudaDeviceReset();
}

/// Between two events the host does nothing, but must wait for its core behind many others.
void busy_machine() {
  const Transfer transfer;
  cpu_set_t core{};
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
  std::atomic<bool> done = false;
  std::vector<std::thread> others(24);
  for (std::thread& other : others) {
    other = std::thread([&] {
      while (!done) continue;
    });
  }
  printf("%.0f", milliseconds_of([&] { sched_yield(), sched_yield(), sched_yield(), transfer.up(0); }));
  done = true;
  for (std::thread& other : others) other.join();
  cudaDeviceReset();
}

/// For a device whose copies take minutes, so that real time cannot be mistaken for simulated time.
void timers() {
  const Transfer transfer;
  timeval before, after;
  gettimeofday(&before, nullptr);
  const auto chrono_start = std::chrono::steady_clock::now();
  const clock_t clock_start = clock();
  for (int i = 0; i < 600; ++i) transfer.up(0);
  const auto minutes = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - chrono_start).count() / 60;
  };
  printf("%.0f ", minutes());
  cudaDeviceSynchronize();
  gettimeofday(&after, nullptr);
  printf("%.0f %.0f %.0f", minutes(), (after.tv_sec - before.tv_sec) / 60.0,
         (clock() - clock_start) / 60.0 / CLOCKS_PER_SEC);
  cudaDeviceReset();
}

void graph() {
  Managed<int> x;
  cudaStream_t stream;
  cudaGraph_t captured, outer;
  cudaGraphNode_t first, second;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(x.data, 5);
  cudaStreamEndCapture(stream, &captured);
  printf("%d ", x[0]);
  const cudaHostNodeParams doubling{[](void* value) { *(int*)value *= 2; }, x.data};
  cudaGraphCreate(&outer, 0);
  cudaGraphAddHostNode(&second, outer, nullptr, 0, &doubling);
  cudaGraphAddChildGraphNode(&first, outer, nullptr, 0, captured);
  cudaGraphAddDependencies(outer, &first, &second, 1);
  cudaGraphInstantiate(&executable, outer, nullptr, nullptr, 0);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, stream);
  printf("%d", x[0]);
}

void launch_once() {
  Managed<int> x;
  add<<<1, 1>>>(x, 1);
}

void external_events() {
  char *host, *device;
  cudaStream_t stream;
  cudaEvent_t start, end;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  float ms = 0;
  cudaMallocHost(&host, 1 << 20), cudaMalloc(&device, 1 << 20);
  cudaStreamCreate(&stream), cudaEventCreate(&start), cudaEventCreate(&end);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal);
  cudaMemcpyAsync(device, host, 1 << 20, cudaMemcpyHostToDevice, stream);
  cudaEventRecordWithFlags(end, stream, cudaEventRecordExternal);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream), cudaStreamSynchronize(stream);
  show(cudaEventElapsedTime(&ms, start, end));
  printf("%.0f", ms);
  cudaFreeHost(host), cudaFree(device);
}

void own_status() { launch_once(), exit(7); }
void aborts() { launch_once(), abort(); }

void interrupted_on_host() {
  launch_once();
  kill(getpid(), SIGINT);
  sleep(60);
}

__global__ void count_forever(volatile unsigned long long* counter) {
  while (true) *counter = *counter + 1;  // counts
}

void interrupted_in_kernel() {
  static Managed<unsigned long long> counter;
  signal(SIGALRM,
         [](int) { *(volatile unsigned long long*)counter.data > 0 ? kill(getpid(), SIGINT) : ualarm(10000, 0); });
  ualarm(10000, 0);
  count_forever<<<1, 1>>>(counter.data);
}

void host_reads_device_memory() {
  volatile int* device;
  cudaMalloc((void**)&device, 4);
  printf("%d", *device);
}

int main(int, char** argv) {
  return run_scenario(
      argv, {SCENARIO(unchecked), SCENARIO(checked), SCENARIO(global_owner), SCENARIO(properties), SCENARIO(pitched),
             SCENARIO(spellings), SCENARIO(stack_limit), SCENARIO(external_events), SCENARIO(overlap),
             SCENARIO(busy_machine), SCENARIO(timers), SCENARIO(graph), SCENARIO(own_status), SCENARIO(aborts),
             SCENARIO(interrupted_on_host), SCENARIO(interrupted_in_kernel), SCENARIO(host_reads_device_memory)});
}
