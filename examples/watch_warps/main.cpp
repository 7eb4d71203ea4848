// Launches one kernel and prints each instruction with the lanes that executed it, so that divergence can be seen.
#include <warpglass/simt.h>

#include <iostream>

namespace simt = warpglass::simt;

// One step of the Collatz sequence: even numbers are halved, and odd ones go to 3n + 1.
constexpr std::string_view kPtx = R"(
.version 7.8
.target sm_80
.address_size 64
.visible .entry collatz(.param .u64 numbers) {
  .reg .pred %odd;
  .reg .b32 %i, %n, %low;
  .reg .b64 %address;
  ld.param.u64 %address, [numbers];
  mov.u32 %i, %tid.x;
  mad.wide.u32 %address, %i, 4, %address;
  ld.global.u32 %n, [%address];
  and.b32 %low, %n, 1;
  setp.eq.u32 %odd, %low, 1;
  @%odd bra ODD;
  shr.u32 %n, %n, 1;
  bra DONE;
ODD:
  mad.lo.u32 %n, %n, 3, 1;
DONE:
  st.global.u32 [%address], %n;
  ret;
})";

int main() {
  const simt::Device device({.device = "a100", .mode = simt::Mode::Timed});
  const simt::Kernel kernel = device.load_ptx(kPtx).kernel("collatz");
  const simt::Buffer numbers = device.upload(std::vector<unsigned>{1, 2, 3, 4, 6, 8, 9, 11});

  device.observe([](const simt::WarpInstruction& instruction) {
    for (int lane = 0; lane < 8; ++lane) std::cout << ((instruction.lanes >> lane & 1) != 0 ? '#' : '.');
    std::cout << "  " << instruction.text << '\n';
  });
  const simt::LaunchResult result = device.launch(kernel, {.grid = {1}, .block = {8}}, {numbers});

  std::cout << "result:";
  for (const unsigned number : numbers.to_vector<unsigned>()) std::cout << ' ' << number;
  std::cout << "\ntime: " << result.metrics.at("gpu__time_duration.sum") << " ns\n";
}
