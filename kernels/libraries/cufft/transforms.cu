// cuFFT on one device. A transform is gathered into dense complex numbers, takes one pass of
// Stockham's FFT for each factor of each length, and is scattered to its place. Any length works, but a large prime
// factor costs as much as a plain DFT. Every pass goes through global memory, where NVIDIA's keeps a line on the chip.
#include <cufftXt.h>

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

namespace {

struct Plan {
  Shape shape{};
  Array input{}, output{};
  cufftType type{};
  cudaStream_t stream = nullptr;
};

const char* name_of(cufftResult status) {
  return status == CUFFT_INVALID_PLAN   ? "CUFFT_INVALID_PLAN"
         : status == CUFFT_INVALID_TYPE ? "CUFFT_INVALID_TYPE"
         : status == CUFFT_INVALID_SIZE ? "CUFFT_INVALID_SIZE"
                                        : "CUFFT_INVALID_VALUE";
}

// A type's bits say whether it is of doubles, and whether its input or its output is real.
bool is_double(cufftType type) { return (type & 0x40) != 0; }
bool reads_reals(cufftType type) { return (type & 2) != 0; }
bool writes_reals(cufftType type) { return (type & 4) != 0; }

/// A handle is a number, so the plans are kept here. One call runs at a time.
std::mutex mutex;
std::map<int, Plan>& plans = *new std::map<int, Plan>;  // Outlives the program's destructors.
int last_handle = 0;

template <class Body>
cufftResult api(const Body& body, const char* name = __builtin_FUNCTION(),
                const void* site = __builtin_return_address(0)) {
  const std::scoped_lock lock(mutex);
  return status_of<cufftResult>(body, {name_of, CUFFT_ALLOC_FAILED, CUFFT_EXEC_FAILED}, name, site);
}

Plan& plan_of(int handle) {
  require(plans.count(handle) != 0, CUFFT_INVALID_PLAN, "the plan was never created, or has been destroyed");
  return plans[handle];
}

/// With no `room`, the array is dense, and `stride` and `distance` do not count.
template <class Index>
Array array_of(const Shape& shape, int rank, bool is_real, bool is_half, const Index* room, long long stride,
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

/// The lengths of an array's dimensions in memory, or null if it is dense; then the steps between its elements and
/// between its transforms.
template <class Index>
struct Layout {
  const Index* room;
  long long stride, distance;
};

template <class Index>
void make(Plan& plan, int rank, const Index* lengths, Layout<Index> input, Layout<Index> output, cufftType type,
          long long batch) {
  const cufftType types[] = {CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  require(std::count(std::begin(types), std::end(types), type) != 0, CUFFT_INVALID_TYPE, int{type}, " is not a type");
  require(rank >= 1 && rank <= kDimensions && batch >= 1 && *std::min_element(lengths, lengths + rank) >= 1,
          CUFFT_INVALID_SIZE, "the rank is not 1, 2 or 3, or a length or the batch is below 1");
  double count = batch;
  for (int d = 0; d < rank; ++d) count *= lengths[d];
  refuse_unless(count <= INT_MAX, "a cuFFT plan of 2^31 elements");
  plan.shape = {{}, static_cast<unsigned>(count)};
  for (int d = 0; d < rank; ++d) plan.shape.lengths[d] = Divisor(lengths[rank - 1 - d]);
  const bool from_real = reads_reals(type), to_real = writes_reals(type);
  plan.input = array_of(plan.shape, rank, from_real, to_real, input.room, input.stride, input.distance);
  plan.output = array_of(plan.shape, rank, to_real, from_real, output.room, output.stride, output.distance);
  plan.type = type;
}

void create(int* handle, int rank, const int* lengths, cufftType type, int batch, Layout<int> input = {},
            Layout<int> output = {}) {
  Plan plan;
  make(plan, rank, lengths, input, output, type, batch);
  plans[*handle = ++last_handle] = plan;
}

void execute(int handle, cufftType type, const void* input, void* output, int direction = 0) {
  const Plan& plan = plan_of(handle);
  require(plan.shape.count > 0, CUFFT_INVALID_PLAN, "the plan was never made");
  require(type == plan.type, CUFFT_INVALID_TYPE, "the plan is for another type of transform");
  const bool has_reals = reads_reals(type) || writes_reals(type);
  refuse_unless(input != output || !has_reals, "cuFFT's transform of real numbers in place");
  if (has_reals) direction = reads_reals(type) ? CUFFT_FORWARD : CUFFT_INVERSE;
  require(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE, CUFFT_INVALID_VALUE, direction,
          " is not a direction");
  (is_double(type) ? transform<double> : transform<float>)(plan, input, output, direction);
}

}  // namespace
}  // namespace cufft

using namespace cufft;

extern "C" {

cufftResult cufftGetVersion(int* version) {
  return api([&] { *version = CUFFT_VERSION; });
}

cufftResult cufftPlan1d(int* handle, int length, cufftType type, int batch) {
  return api([&] { create(handle, 1, &length, type, batch); });
}

cufftResult cufftPlan2d(int* handle, int outer, int inner, cufftType type) {
  const int lengths[] = {outer, inner};
  return api([&] { create(handle, 2, lengths, type, 1); });
}

cufftResult cufftPlan3d(int* handle, int outer, int middle, int inner, cufftType type) {
  const int lengths[] = {outer, middle, inner};
  return api([&] { create(handle, 3, lengths, type, 1); });
}

cufftResult cufftPlanMany(int* handle, int rank, int* lengths, int* input_room, int input_stride, int input_distance,
                          int* output_room, int output_stride, int output_distance, cufftType type, int batch) {
  return api([&] {
    create(handle, rank, lengths, type, batch, {input_room, input_stride, input_distance},
           {output_room, output_stride, output_distance});
  });
}

cufftResult cufftCreate(int* handle) {
  return api([&] { plans[*handle = ++last_handle] = {}; });
}

cufftResult cufftDestroy(int handle) {
  return api([&] {
    plan_of(handle);
    plans.erase(handle);
  });
}

cufftResult cufftSetStream(int handle, cudaStream_t stream) {
  return api([&] { plan_of(handle).stream = stream; });
}

// A plan asks for no work area: scratch memory comes from cudaMallocAsync.
cufftResult cufftSetAutoAllocation(int handle, int) {
  return api([&] { plan_of(handle); });
}

cufftResult cufftSetWorkArea(int handle, void*) {
  return api([&] { plan_of(handle); });
}

cufftResult cufftXtMakePlanMany(int handle, int rank, long long* lengths, long long* input_room, long long input_stride,
                                long long input_distance, cudaDataType input_type, long long* output_room,
                                long long output_stride, long long output_distance, cudaDataType output_type,
                                long long batch, size_t* work_bytes, cudaDataType compute) {
  return api([&] {
    refuse_unless(compute == CUDA_C_32F || compute == CUDA_C_64F, "cufftXtMakePlanMany of 16-bit numbers");
    const int single = input_type != compute ? CUFFT_R2C : output_type != compute ? CUFFT_C2R : CUFFT_C2C;
    const auto type = static_cast<cufftType>(single + (compute == CUDA_C_64F ? CUFFT_Z2Z - CUFFT_C2C : 0));
    make<long long>(plan_of(handle), rank, lengths, {input_room, input_stride, input_distance},
                    {output_room, output_stride, output_distance}, type, batch);
    *work_bytes = 0;
  });
}

cufftResult cufftXtExec(int handle, void* input, void* output, int direction) {
  return api([&] { execute(handle, plan_of(handle).type, input, output, direction); });
}

cufftResult cufftExecC2C(int handle, cufftComplex* input, cufftComplex* output, int direction) {
  return api([&] { execute(handle, CUFFT_C2C, input, output, direction); });
}

cufftResult cufftExecR2C(int handle, cufftReal* input, cufftComplex* output) {
  return api([&] { execute(handle, CUFFT_R2C, input, output); });
}

cufftResult cufftExecC2R(int handle, cufftComplex* input, cufftReal* output) {
  return api([&] { execute(handle, CUFFT_C2R, input, output); });
}

cufftResult cufftExecZ2Z(int handle, cufftDoubleComplex* input, cufftDoubleComplex* output, int direction) {
  return api([&] { execute(handle, CUFFT_Z2Z, input, output, direction); });
}

cufftResult cufftExecD2Z(int handle, cufftDoubleReal* input, cufftDoubleComplex* output) {
  return api([&] { execute(handle, CUFFT_D2Z, input, output); });
}

cufftResult cufftExecZ2D(int handle, cufftDoubleComplex* input, cufftDoubleReal* output) {
  return api([&] { execute(handle, CUFFT_Z2D, input, output); });
}

}  // extern "C"
