#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/barrier>

#include "scenarios.h"

namespace cg = cooperative_groups;

/// Thread 101 reports.
__global__ void use_tiles(int* out) {
  const cg::thread_block block = cg::this_thread_block();
  const auto small = cg::tiled_partition<8>(block);
  const auto wide = cg::tiled_partition<64>(block);
  const cg::thread_group chosen = cg::tiled_partition(block, 4);
  const cg::coalesced_group odd = cg::binary_partition(cg::tiled_partition<32>(block), block.thread_rank() % 2);
  const int rank = block.thread_rank();
  const int values[] = {int(small.thread_rank()),
                        int(small.meta_group_rank()),
                        int(chosen.thread_rank()),
                        cg::reduce(small, rank, cg::plus<int>()),
                        cg::exclusive_scan(small, rank),
                        int(small.ballot(rank % 4 == 0)),
                        cg::reduce(wide, rank, cg::greater<int>()),
                        cg::inclusive_scan(wide, 1),
                        wide.shfl(rank, 3),
                        int(odd.thread_rank()),
                        cg::reduce(odd, rank, cg::plus<int>())};
  cg::sync(chosen);
  if (rank == 101) memcpy(out, values, sizeof(values));
}

void tiles() {
  Managed<int> out(11);
  use_tiles<<<1, dim3(16, 8)>>>(out);
  for (int i = 0; i < 11; ++i) printf("%d ", out[i]);
}

/// Three times over, each thread takes the value of its twin in the next block.
__global__ void pass_around(int* x) {
  const cg::grid_group grid = cg::this_grid();
  int value = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    x[grid.thread_rank()] = value;
    grid.sync();
    value = x[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
  }
  x[grid.thread_rank()] = value;
}

void grid() {
  Managed<int> x(4 * 64);
  void* arguments[] = {&x.data};
  show(cudaLaunchCooperativeKernel(pass_around, 1000000, 64, arguments));
  show(cudaLaunchCooperativeKernel(pass_around, 4, 64, arguments));
  cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributeCooperative},
                                       {cudaLaunchAttributeProgrammaticStreamSerialization}};
  attributes[0].val.cooperative = 1;
  const cudaLaunchConfig_t config{4, 64, 0, nullptr, attributes, 2};
  show(cudaLaunchKernelExC(&config, (const void*)pass_around, arguments));
  printf("%d %d", x[0], x[255]);
}

void grid_without_cooperation() {
  Managed<int> x(4 * 64);
  pass_around<<<4, 64>>>(x);
}

__global__ void reverse(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> written;
  __shared__ int staged[64];
  if (threadIdx.x == 0) init(&written, 64);
  __syncthreads();
  staged[threadIdx.x] = threadIdx.x;
  written.arrive_and_wait();
  out[threadIdx.x] = staged[63 - threadIdx.x];
}

void split_barrier() {
  Managed<int> out(64);
  reverse<<<1, 64>>>(out);
  printf("%d %d", out[0], out[62]);
}

__global__ void fetch(cudaTextureObject_t texture, float x, float y) { printf("%g ", tex2D<float>(texture, x, y)); }
__global__ void overwrite(cudaSurfaceObject_t surface) { surf2Dwrite(9.f, surface, 0, 1); }

void textures() {
  const float texels[2][2] = {{1, 2}, {3, 4}};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 2, 2);
  cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, sizeof(texels), cudaMemcpyHostToDevice);
  const auto sample = [&](cudaTextureAddressMode mode, cudaTextureFilterMode filter, bool normalized, float x,
                          float y) {
    cudaTextureDesc sampling = {{mode, mode}, filter};
    sampling.normalizedCoords = normalized;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    fetch<<<1, 1>>>(texture, x, y);
    cudaDestroyTextureObject(texture);
  };
  sample(cudaAddressModeClamp, cudaFilterModePoint, false, 5, 0.9f);
  sample(cudaAddressModeBorder, cudaFilterModePoint, false, 5, 0);
  sample(cudaAddressModeWrap, cudaFilterModePoint, true, 1.25f, -0.25f);
  sample(cudaAddressModeMirror, cudaFilterModePoint, true, 1.25f, -0.25f);
  sample(cudaAddressModeClamp, cudaFilterModeLinear, false, 1, 0.75f);
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  overwrite<<<1, 1>>>(surface);
  sample(cudaAddressModeClamp, cudaFilterModePoint, false, 0, 1);
  cudaFreeArray(resource.res.array.array);
}

int main(int, char** argv) {
  return run_scenario(argv, {SCENARIO(tiles), SCENARIO(grid), SCENARIO(grid_without_cooperation),
                             SCENARIO(split_barrier), SCENARIO(textures)});
}
