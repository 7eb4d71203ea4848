#include <warpglass/tensor.h>

#include <iostream>

int main() {
  const warpglass::Tensor x = warpglass::tensor<float>({1, 2, 3}, {3}, warpglass::cpu_backend());
  const double squares = (x * x).sum().item();
  std::cout << squares << '\n';
  return squares == 1 + 4 + 9 ? 0 : 1;
}
