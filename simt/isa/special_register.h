#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpglass::simt::isa {

/// The special registers that differ between the threads of a launch.
// clang-format off
enum class SpecialRegister : std::uint8_t {
  TidX, TidY, TidZ, CtaidX, CtaidY, CtaidZ, LaneId, WarpId, SmId,
  LanemaskEq, LanemaskLe, LanemaskLt, LanemaskGe, LanemaskGt,
};
inline constexpr auto kSpecialRegisterNames = std::to_array<std::string_view>({
  "%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z", "%laneid", "%warpid", "%smid",
  "%lanemask_eq", "%lanemask_le", "%lanemask_lt", "%lanemask_ge", "%lanemask_gt",
});

/// Those that do not. As in hardware they head the constant bank, and the kernel's parameters follow.
inline constexpr auto kLaunchConstantNames = std::to_array<std::string_view>({
  "%ntid.x", "%ntid.y", "%ntid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
  "%dynamic_smem_size", "%total_smem_size", "%nsmid", "%nwarpid", "%envreg1", "%envreg2",
});
// clang-format on
inline constexpr std::uint32_t kFirstParameterByte = 4 * kLaunchConstantNames.size();
static_assert(kFirstParameterByte % 16 == 0, "parameters keep their alignment");

}  // namespace warpglass::simt::isa
