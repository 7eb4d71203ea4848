// Each program runs the scenario that its argument names, prints the checks that fail, and then "done".
#pragma once

#include <cstdio>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#define CHECK(...) ((__VA_ARGS__) ? 0 : std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__))

inline int run_scenario(const std::string& name, std::initializer_list<std::pair<const char*, void (*)()>> scenarios) {
  for (const auto& [its_name, scenario] : scenarios) {
    if (name != its_name) continue;
    scenario();
    std::puts("done");
  }
  return 0;
}

/// Whole numbers from -limit to limit. Sums and products of small ones are exact in any order.
template <class T>
std::vector<T> whole_numbers(size_t count, int limit = 4) {
  static std::mt19937 engine(1);
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<int>(engine() % (2 * limit + 1)) - limit;
  return numbers;
}

template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : count_(values.size()) {
    cudaMalloc(&data_, count_ * sizeof(T));
    cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(data_); }

  operator T*() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};
