// What the libraries share. They are ordinary CUDA programs, which reach the device through the runtime API.
#pragma once

#include <library_types.h>

#include <mutex>
#include <set>
#include <string>

#include "simt/cuda/runtime/library_api.h"

namespace library {

constexpr int kBlock = 256;

inline unsigned divided_up(long long count, int each) { return (count + each - 1) / each; }

inline int size_of(cudaDataType type) { return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2; }

/// Ends a call of a library with this status.
struct Failure {
  int status;
  std::string cause;
};

/// A call of the runtime failed, and the runtime has recorded why.
struct RuntimeFailure {
  cudaError_t code;
};

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw RuntimeFailure{code};
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0, value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

template <class... Parts>
void require(bool holds, int status, const Parts&... cause) {
  if (holds) return;
  const auto text_of = [](const auto& part) -> std::string {
    if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
      return std::to_string(part);
    } else {
      return part;
    }
  };
  throw Failure{status, (text_of(cause) + ...)};
}

/// The name by which programs know a function whose symbol may end in "_v2". It lasts as long as the program.
inline const char* written_name(const std::string& symbol) {
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return names.insert(symbol.substr(0, symbol.find("_v2"))).first->c_str();
}

/// What a library's functions return. 0 is success.
template <class Status>
struct Statuses {
  const char* (*name_of)(Status);
  Status out_of_memory, runtime_failed;
};

/// Why this thread's latest failed call failed.
inline std::string& last_cause() {
  thread_local std::string cause;
  return cause;
}

/// Turns exceptions into a status. A library's `api` gives `name` and `site` as default arguments, which are evaluated
/// in its caller, and so describe the API function.
template <class Status, class Body>
Status status_of(const Body& body, const Statuses<Status>& statuses, const char* name, const void* site) try {
  body();
  return Status{};
} catch (const Failure& failure) {
  const auto status = static_cast<Status>(failure.status);
  last_cause() = failure.cause;
  __cudaLibraryFailure(written_name(name), site, statuses.name_of(status), failure.cause.c_str());
  return status;
} catch (const RuntimeFailure& failure) {
  last_cause() = cudaGetErrorString(failure.code);
  return failure.code == cudaErrorMemoryAllocation ? statuses.out_of_memory : statuses.runtime_failed;
}

inline void refuse_unless(bool is_supported, const std::string& what) {
  if (!is_supported) __cudaLibraryRefusal(what.c_str());
}

/// Unlike <<< >>>, returns this launch's own error and leaves the program's last one alone.
template <class... Arguments>
void launch_stub(const void* stub, dim3 grid, dim3 block, cudaStream_t stream, Arguments... arguments) {
  void* pointers[] = {&arguments...};
  __cudaLibraryKernel(stub);
  check(cudaLaunchKernel(stub, grid, block, pointers, 0, stream));
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
            std::common_type_t<Parameters>... arguments) {
  launch_stub(reinterpret_cast<const void*>(kernel), grid, block, stream, arguments...);
}

/// Device memory for the length of one call.
template <class T>
class Scratch {
 public:
  Scratch(size_t count, cudaStream_t stream) : stream_(stream) {
    if (count > 0) check(cudaMallocAsync(reinterpret_cast<void**>(&data_), count * sizeof(T), stream));
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) cudaFreeAsync(data_, stream_);
  }
  T* get() const { return data_; }

 private:
  T* data_ = nullptr;
  cudaStream_t stream_;
};

/// Copies results to the host, and waits for them.
template <class T>
void fetch(T* to, const T* from, size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

/// The objects behind a library's handles, so that one that was never created is an error and not a crash.
template <class T>
class Handles {
 public:
  static T* add(const T& object) {
    const std::scoped_lock lock(mutex_);
    return *live().insert(new T(object)).first;
  }

  static bool has(T* handle) {
    const std::scoped_lock lock(mutex_);
    return live().count(handle) != 0;
  }

  static T& at(T* handle, int status_if_unknown) {
    require(has(handle), status_if_unknown, "the handle was never created, or has been destroyed");
    return *handle;
  }

  static void remove(T* handle, int status_if_unknown) {
    at(handle, status_if_unknown);
    const std::scoped_lock lock(mutex_);
    live().erase(handle);
    delete handle;
  }

 private:
  static std::set<T*>& live() {
    static auto& objects = *new std::set<T*>;  // Outlives the program's destructors.
    return objects;
  }

  static inline std::mutex mutex_;
};

}  // namespace library
