// The part of cuFFT that PyTorch calls. A transform is gathered into dense complex numbers, takes one pass of
// Stockham's FFT for each factor of each length, and is scattered to its place. Any length works, but a large prime
// factor costs as much as a plain DFT. Every pass goes through global memory, where NVIDIA's keeps a line on the chip.
#include <algorithm>
#include <map>

#include "kernels/common.cuh"
#include "kernels/libraries/library.cuh"

using namespace library;

namespace cufft {

constexpr int kDimensions = 3;

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T real, imaginary;
};

/// The program's input or output. Dimensions are innermost first, and those that a transform lacks have length 1.
struct Array {
  bool is_real;
  unsigned kept;  ///< Of the innermost dimension. The spectrum of real numbers is symmetric, so it keeps only half.
  long long strides[kDimensions + 1];  ///< The last is that of the batch.
};

struct Shape {
  Divisor lengths[kDimensions];
  unsigned count;
};

/// Where an element of the whole transform is. One that is not kept is the conjugate of its mirror image.
struct Location {
  __device__ Location(const Array& array, const Shape& shape, unsigned index) {
    for (int d = 0; d < kDimensions; ++d) {
      const unsigned coordinate = peel(index, shape.lengths[d]);
      if (d == 0) is_mirrored = coordinate >= array.kept;
      offset += (is_mirrored && coordinate > 0 ? shape.lengths[d].value - coordinate : coordinate) * array.strides[d];
    }
    offset += index * array.strides[kDimensions];
  }

  long long offset = 0;
  bool is_mirrored;
};

}  // namespace cufft

template <class T>
__global__ void fft_gather(cufft::Complex<T>* to, const void* from, cufft::Array array, cufft::Shape shape) {
  const unsigned i = thread_in_grid();
  if (i >= shape.count) return;
  const cufft::Location at(array, shape, i);
  const cufft::Complex<T> x = array.is_real ? cufft::Complex<T>{static_cast<const T*>(from)[at.offset], 0}
                                            : static_cast<const cufft::Complex<T>*>(from)[at.offset];
  to[i] = {x.real, at.is_mirrored ? -x.imaginary : x.imaginary};
}

template <class T>
__global__ void fft_scatter(void* to, const cufft::Complex<T>* from, cufft::Array array, cufft::Shape shape) {
  const unsigned i = thread_in_grid();
  if (i >= shape.count) return;
  const cufft::Location at(array, shape, i);
  if (array.is_real) {
    static_cast<T*>(to)[at.offset] = from[i].real;
  } else if (!at.is_mirrored) {
    static_cast<cufft::Complex<T>*>(to)[at.offset] = from[i];
  }
}

/// Joins `radix` transforms of length `done` into one of length `joined`. A line has `length` elements, which are
/// `inner` apart. A thread makes one element.
template <class T>
__global__ void fft_pass(cufft::Complex<T>* to, const cufft::Complex<T>* from, unsigned count, Divisor inner,
                         Divisor length, Divisor done, Divisor joined, unsigned radix, T direction) {
  unsigned line = thread_in_grid();
  if (line >= count) return;
  const unsigned within = peel(line, inner);
  unsigned transform = peel(line, length);
  const unsigned frequency = peel(transform, joined);
  unsigned rest = frequency;
  const unsigned first = line * length.value + transform * done.value + peel(rest, done), apart = length.value / radix;
  cufft::Complex<T> sum = from[first * inner.value + within];
  unsigned turn = 0;  // In whole steps, so that the angle is as exact for the last term as for the first.
  for (unsigned r = 1; r < radix; ++r) {
    turn += frequency;
    if (turn >= joined.value) turn -= joined.value;
    T sine, cosine;
    sincospi(direction * 2 * turn / joined.value, &sine, &cosine);
    const cufft::Complex<T> x = from[(first + r * apart) * inner.value + within];
    sum.real += x.real * cosine - x.imaginary * sine;
    sum.imaginary += x.real * sine + x.imaginary * cosine;
  }
  to[thread_in_grid()] = sum;
}

namespace cufft {

enum Status : int { kInvalidPlan = 1, kAllocationFailed, kInvalidValue = 4, kExecutionFailed = 6 };

namespace {

constexpr int kForward = -1, kInverse = 1;

struct Plan {
  Shape shape{};
  Array input{}, output{};
  bool is_double = false;
  cudaStream_t stream = nullptr;
};

const char* name_of(Status status) { return status == kInvalidPlan ? "CUFFT_INVALID_PLAN" : "CUFFT_INVALID_VALUE"; }

/// A handle is a number, so the plans are kept here. One call runs at a time.
std::mutex mutex;
std::map<int, Plan>& plans = *new std::map<int, Plan>;  // Outlives the program's destructors.
int last_handle = 0;

template <class Body>
Status api(const Body& body, const char* name = __builtin_FUNCTION(), const void* site = __builtin_return_address(0)) {
  const std::scoped_lock lock(mutex);
  return status_of<Status>(body, {name_of, kAllocationFailed, kExecutionFailed}, name, site);
}

Plan& plan_of(int handle) {
  require(plans.count(handle) != 0, kInvalidPlan, "the plan was never created, or has been destroyed");
  return plans[handle];
}

/// With no `room`, the array is dense, and `stride` and `distance` do not count.
Array array_of(const Shape& shape, int rank, bool is_real, bool is_half, const long long* room, long long stride,
               long long distance) {
  Array array{is_real, is_half ? shape.lengths[0].value / 2 + 1 : shape.lengths[0].value, {room ? stride : 1}};
  for (int d = 0; d < rank; ++d)
    array.strides[d + 1] = array.strides[d] * (room     ? room[rank - 1 - d]
                                               : d == 0 ? array.kept
                                                        : shape.lengths[d].value);
  array.strides[kDimensions] = room ? distance : array.strides[rank];
  return array;
}

unsigned next_radix(unsigned rest) {
  if (rest % 4 == 0) return 4;
  for (unsigned factor = 2; factor * factor <= rest; ++factor) {
    if (rest % factor == 0) return factor;
  }
  return rest;
}

template <class T>
void transform(const Plan& plan, const void* input, void* output, int direction) {
  const unsigned count = plan.shape.count, blocks = divided_up(count, kBlock);
  const Scratch<Complex<T>> scratch(2 * size_t{count}, plan.stream);
  Complex<T>*now = scratch.get(), *next = now + count;
  launch(fft_gather<T>, blocks, kBlock, plan.stream, now, input, plan.input, plan.shape);
  unsigned inner = 1;
  for (const Divisor& length : plan.shape.lengths) {
    for (unsigned done = 1, radix = 0; done < length.value; done *= radix) {
      radix = next_radix(length.value / done);
      launch(fft_pass<T>, blocks, kBlock, plan.stream, next, now, count, Divisor(inner), length, Divisor(done),
             Divisor(done * radix), radix, direction);
      std::swap(now, next);
    }
    inner *= length.value;
  }
  launch(fft_scatter<T>, blocks, kBlock, plan.stream, output, now, plan.output, plan.shape);
}

}  // namespace

extern "C" {

Status cufftCreate(int* handle) {
  return api([&] { plans[*handle = ++last_handle] = {}; });
}

Status cufftDestroy(int handle) {
  return api([&] {
    plan_of(handle);
    plans.erase(handle);
  });
}

Status cufftSetStream(int handle, cudaStream_t stream) {
  return api([&] { plan_of(handle).stream = stream; });
}

// A plan asks for no work area: scratch memory comes from cudaMallocAsync.
Status cufftSetAutoAllocation(int handle, int) {
  return api([&] { plan_of(handle); });
}

Status cufftSetWorkArea(int handle, void*) {
  return api([&] { plan_of(handle); });
}

Status cufftXtMakePlanMany(int handle, int rank, const long long* lengths, const long long* input_room,
                           long long input_stride, long long input_distance, cudaDataType input_type,
                           const long long* output_room, long long output_stride, long long output_distance,
                           cudaDataType output_type, long long batch, size_t* work_bytes, cudaDataType compute) {
  return api([&] {
    Plan& plan = plan_of(handle);
    refuse_unless(compute == CUDA_C_32F || compute == CUDA_C_64F, "cufftXtMakePlanMany of 16-bit numbers");
    require(rank >= 1 && rank <= kDimensions && batch >= 1 && *std::min_element(lengths, lengths + rank) >= 1,
            kInvalidValue, "the rank is not 1, 2 or 3, or a length or the batch is below 1");
    double count = batch;
    for (int d = 0; d < rank; ++d) count *= lengths[d];
    refuse_unless(count <= INT_MAX, "cufftXtMakePlanMany of 2^31 elements");
    plan.shape = {{}, static_cast<unsigned>(count)};
    for (int d = 0; d < rank; ++d) plan.shape.lengths[d] = Divisor(lengths[rank - 1 - d]);
    const bool from_real = input_type != compute, to_real = output_type != compute;
    plan.input = array_of(plan.shape, rank, from_real, to_real, input_room, input_stride, input_distance);
    plan.output = array_of(plan.shape, rank, to_real, from_real, output_room, output_stride, output_distance);
    plan.is_double = compute == CUDA_C_64F;
    *work_bytes = 0;
  });
}

Status cufftXtExec(int handle, const void* input, void* output, int direction) {
  return api([&] {
    const Plan& plan = plan_of(handle);
    require(plan.shape.count > 0, kInvalidPlan, "the plan was never made");
    refuse_unless(input != output || plan.input.is_real == plan.output.is_real, "cufftXtExec of real numbers in place");
    if (plan.input.is_real || plan.output.is_real) direction = plan.input.is_real ? kForward : kInverse;
    require(direction == kForward || direction == kInverse, kInvalidValue, direction, " is not a direction");
    (plan.is_double ? transform<double> : transform<float>)(plan, input, output, direction);
  });
}

}  // extern "C"
}  // namespace cufft
