// A kernel's arguments, as they are typed: numbers, and arrays in .npy files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "simt/base/npy.h"
#include "simt/cuda/compiler/kernel_signature.h"
#include "simt/instruments/instrumented_gpu.h"

namespace warpglass::cli {

inline constexpr std::string_view kKernelArgumentsHelp = R"(Each argument is one of:
  -3, 0x10, 2.5          a number, of the parameter's type
  x.npy                  an array, written back to the file if the kernel changes it
  x.npy:y.npy            an array read from the first file and written to the second
  float32:64x64:y.npy    an array of zeros, written to the file
An array must have the type that its parameter points to. Inputs change only if the launch ends with status 0.)";

class KernelArguments {
 public:
  /// Copies the arrays to the device, and claims their files. Throws ErrorKind::Input unless the words suit the
  /// kernel's parameters.
  KernelArguments(simt::InstrumentedGpu& gpu, const simt::LoadedKernel& kernel,
                  const simt::cuda::KernelSignature& signature, std::span<const std::string> words);

  [[nodiscard]] std::span<const std::byte> parameters() const { return parameters_; }
  /// Copies the arrays that are results back from the device.
  void fetch_results(simt::InstrumentedGpu& gpu);
  /// Writes those that have a file of their own, and says so.
  void write_outputs() const;
  /// Writes the others back over their inputs, all of them or none, and says so.
  void update_inputs() const;
  /// Whether update_inputs has anything to write.
  [[nodiscard]] bool changes_inputs() const;

 private:
  struct Array {
    NpyArray values;
    std::string input;  ///< Empty for zeros.
    std::string output;
    bool is_in_place = false;
    bool is_result = false;
    simt::DeviceAddress address = 0;
  };

  static Array read_array(const std::string& word);
  simt::DeviceAddress upload(simt::InstrumentedGpu& gpu, Array array, std::string_view argument);

  std::vector<std::byte> parameters_;
  std::vector<Array> arrays_;
};

}  // namespace warpglass::cli
