#include <warpglass/simt.h>

int main() {
  const warpglass::simt::KernelError error(warpglass::ErrorKind::Fault, {.kind = "out-of-bounds"});
  return std::string_view(error.what()).find("out-of-bounds") == std::string_view::npos ? 1 : 0;
}
