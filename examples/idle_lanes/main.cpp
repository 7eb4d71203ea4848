// An instrument that says how full the warps were on each source line.
#include <warpglass/simt.h>

#include <bit>
#include <iostream>

namespace simt = warpglass::simt;

struct IdleLanes : simt::Instrument {
  [[nodiscard]] bool follows_block(std::uint64_t /*block*/) const override { return true; }
  void executing(const simt::WarpOp& op) override {
    if (op.accesses_memory() && op.lanes != 0) idle[op.where().line] += std::popcount(~op.lanes);
  }
  void launch_ended(simt::Launch& launch) override {
    for (const auto& [line, lanes] : idle) std::cout << kernel_name(launch) << ':' << line << " idle " << lanes << '\n';
    idle.clear();
  }
  std::map<int, int> idle;
};

int main() {
  const simt::Device device;
  device.add_instrument(std::make_shared<IdleLanes>());
  const std::string ptx = simt::compile_cuda(R"(__global__ void thirds(int* all, int* some) {
    all[threadIdx.x] = 1;
    if (threadIdx.x % 3 == 0) some[threadIdx.x] = 1;
  })");
  device.launch(device.load_ptx(ptx).kernel("thirds"), {.block = {64}}, {device.allocate(256), device.allocate(256)});
}
