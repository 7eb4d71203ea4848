// One program holds many scenarios, so that the tests compile little. Its argument names the one to run.
#pragma once

#include <initializer_list>

struct Scenario {
  const char* name;
  void (*run)();
};

#define SCENARIO(name) \
  Scenario { #name, name }

inline int run_scenario(char** argv, std::initializer_list<Scenario> scenarios) {
  for (const Scenario& scenario : scenarios) {
    if (strcmp(argv[1], scenario.name) != 0) continue;
    scenario.run();
    return 0;
  }
  return 64;
}

/// Zeroed managed memory, freed at the end of its scope.
template <class T>
struct Managed {
  explicit Managed(size_t count = 1) { cudaMallocManaged(&data, count * sizeof(T)); }
  Managed(const Managed&) = delete;
  ~Managed() { cudaFree(data); }
  operator T*() const {
    cudaDeviceSynchronize();
    return data;
  }
  T* data = nullptr;
};

inline void show(cudaError_t error) { printf("%d ", error); }
