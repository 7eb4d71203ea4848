// LU, Cholesky, QR and triangular solves, which cuBLAS and cuSOLVER share. These are the textbook's unblocked methods,
// with a block for each matrix: right for any size, and far slower than NVIDIA's for a large one.
#pragma once

#include "kernels/libraries/cublas/blas.cuh"

/// One matrix, or a list of pointers on the device to matrices that are laid out as `first`.
template <class T>
struct Matrices {
  View<T> first;
  T* const* list = nullptr;

  __device__ View<T> operator[](unsigned i) const {
    return {list ? list[i] : first.data, first.row_step, first.column_step};
  }
  Matrices transposed() const { return {{first.data, first.column_step, first.row_step}, list}; }
};

/// A matrix of which only one triangle counts.
template <class T>
struct Triangle {
  Matrices<const T> matrices;
  bool is_lower;
  bool has_unit_diagonal = false;

  Triangle transposed() const { return {matrices.transposed(), !is_lower, has_unit_diagonal}; }
};

/// b = alpha a^-1 b, by substitution. A warp takes one column of b.
template <class T>
__global__ void blas_trsm(Matrices<T> bs, Triangle<T> triangle, Scalar<T> alpha, int size, Divisor columns) {
  unsigned matrix = blockIdx.x;
  const unsigned column = peel(matrix, columns);
  const View<const T> a = triangle.matrices[matrix];
  const View<T> b = bs[matrix];
  const T scale = alpha.get();
  const auto row_at = [&](int step) { return triangle.is_lower ? step : size - 1 - step; };
  for (int step = 0; step < size; ++step) {
    const int row = row_at(step);
    T x = 0;
    if (scale != 0) {  // As in BLAS, neither matrix is read otherwise.
      T known = 0;
      for (int earlier = threadIdx.x; earlier < step; earlier += kWarp)
        known += a(row, row_at(earlier)) * b(row_at(earlier), column);
      known = across_warp<op::Sum>(known);
      if (threadIdx.x == 0) x = (scale * b(row, column) - known) / (triangle.has_unit_diagonal ? 1 : a(row, row));
    }
    if (threadIdx.x == 0) b(row, column) = x;
    __syncwarp();
  }
}

template <class T>
__device__ void swap_elements(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

/// Swaps the rows of b as LU did, or undoes that. A thread takes one column.
template <class T>
__global__ void blas_swap_rows(Matrices<T> bs, const int* pivots, bool undoes, int size, Divisor columns,
                               unsigned count) {
  unsigned matrix = thread_in_grid();
  if (matrix >= count) return;
  const unsigned column = peel(matrix, columns);
  const View<T> b = bs[matrix];
  for (int step = 0; step < size; ++step) {
    const int row = undoes ? size - 1 - step : step;
    swap_elements(b(row, column), b(pivots[size_t{matrix} * size + row] - 1, column));
  }
}

/// The first row, from k on, with the largest element of column k. Every lane of every warp gets it.
template <class T>
__device__ int find_pivot(const View<T>& a, int k, int rows) {
  T largest = -1;
  int best = k;
  const auto consider = [&](T size, int row) {
    if (size > largest || (size == largest && row < best)) largest = size, best = row;
  };
  for (int row = k + threadIdx.x; row < rows; row += kWarp) consider(fabs(a(row, k)), row);
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    consider(__shfl_xor_sync(kAllLanes, largest, distance), __shfl_xor_sync(kAllLanes, best, distance));
  return best;
}

/// P a = L U in place, with no pivoting if there is no room for pivots. As in LAPACK, rows are counted from 1, and the
/// info is the first step whose pivot is 0. threadIdx.x runs down the columns.
template <class T>
__global__ void blas_getrf(Matrices<T> matrices, int* pivots, int* infos, int rows, int columns) {
  const View<T> a = matrices[blockIdx.x];
  const int thread = threadIdx.y * kWarp + threadIdx.x, threads = blockDim.y * kWarp, steps = min(rows, columns);
  int info = 0;
  for (int k = 0; k < steps; ++k) {
    if (pivots) {
      const int best = find_pivot(a, k, rows);
      if (thread == 0) pivots[size_t{blockIdx.x} * steps + k] = best + 1;
      __syncthreads();
      for (int column = thread; column < columns; column += threads) swap_elements(a(k, column), a(best, column));
      __syncthreads();
    }
    const T pivot = a(k, k);
    if (pivot == 0 && info == 0) info = k + 1;
    for (int row = k + 1 + thread; pivot != 0 && row < rows; row += threads) a(row, k) /= pivot;
    __syncthreads();
    for (int column = k + 1 + threadIdx.y; column < columns; column += blockDim.y) {
      for (int row = k + 1 + threadIdx.x; row < rows; row += kWarp) a(row, column) -= a(row, k) * a(k, column);
    }
    __syncthreads();
  }
  if (thread == 0 && infos) infos[blockIdx.x] = info;
}

/// a = L L' in its lower triangle. The info is the size of the first minor that is not positive.
template <class T>
__global__ void blas_potrf(Matrices<T> matrices, int* infos, int size) {
  const View<T> a = matrices[blockIdx.x];
  const int thread = threadIdx.y * kWarp + threadIdx.x, threads = blockDim.y * kWarp;
  int k = 0;
  for (; k < size && a(k, k) > 0; ++k) {
    const T root = sqrt(a(k, k));
    __syncthreads();
    for (int row = k + thread; row < size; row += threads) a(row, k) = row == k ? root : a(row, k) / root;
    __syncthreads();
    for (int column = k + 1 + threadIdx.y; column < size; column += blockDim.y) {
      for (int row = column + threadIdx.x; row < size; row += kWarp) a(row, column) -= a(row, k) * a(column, k);
    }
    __syncthreads();
  }
  if (thread == 0) infos[blockIdx.x] = k < size ? k + 1 : 0;
}

/// Multiplies a column of c by the kth Householder reflection, 1 - tau v v'. v is 1 at row k, and the rest of it is
/// below that in `vectors`. A warp does it.
template <class V, class T>
__device__ void reflect(const View<V>& vectors, int k, T tau, const View<T>& c, int rows, int column) {
  const auto v = [&](int row) { return row == k ? T(1) : vectors(row, k); };
  T along = 0;
  for (int row = k + threadIdx.x; row < rows; row += kWarp) along += v(row) * c(row, column);
  along = tau * across_warp<op::Sum>(along);
  for (int row = k + threadIdx.x; row < rows; row += kWarp) c(row, column) -= along * v(row);
  __syncwarp();
}

/// Unlike a sum of squares, it cannot overflow.
struct Hypotenuse {
  template <class T>
  __device__ static T apply(T a, T b) {
    return hypot(a, b);
  }
};

/// a = Q R in place, as LAPACK leaves it: R, and below that the reflections whose product is Q.
template <class T>
__global__ void blas_geqrf(Matrices<T> matrices, Matrices<T> taus, int rows, int columns) {
  const View<T> a = matrices[blockIdx.x];
  const int thread = threadIdx.y * kWarp + threadIdx.x, threads = blockDim.y * kWarp;
  for (int k = 0; k < min(rows, columns); ++k) {
    T below = 0;
    for (int row = k + 1 + threadIdx.x; row < rows; row += kWarp) below = hypot(below, a(row, k));
    below = across_warp<Hypotenuse>(below);
    const T top = a(k, k), diagonal = -copysign(hypot(top, below), top),
            tau = below == 0 ? 0 : (diagonal - top) / diagonal;
    if (thread == 0) taus[blockIdx.x](k) = tau;
    if (below == 0) continue;
    __syncthreads();
    for (int row = k + thread; row < rows; row += threads)
      a(row, k) = row == k ? diagonal : a(row, k) / (top - diagonal);
    __syncthreads();
    for (int column = k + 1 + threadIdx.y; column < columns; column += blockDim.y) reflect(a, k, tau, a, rows, column);
    __syncthreads();
  }
}

/// c = Q c or Q' c, for the Q of so many reflections. With `of_identity`, c is first set to 1. A warp takes one column.
template <class T>
__global__ void blas_ormqr(View<T> c, View<const T> vectors, const T* taus, int rows, int count, bool transposed,
                           bool of_identity) {
  for (int row = threadIdx.x; of_identity && row < rows; row += kWarp) c(row, blockIdx.x) = row == int(blockIdx.x);
  __syncwarp();
  for (int step = 0; step < count; ++step) {
    const int k = transposed ? step : count - 1 - step;
    reflect(vectors, k, taus[k], c, rows, blockIdx.x);
  }
}

/// For the factorisations: a warp for every few columns.
inline dim3 block_for(int columns) { return dim3(kWarp, min(max(columns / 4, 1), 16)); }

/// `extent` is that of b.
template <class T>
void solve_triangle(const Triangle<T>& a, const Matrices<T>& b, Extent extent, cudaStream_t stream,
                    Scalar<T> alpha = {1}) {
  if (extent.count() == 0) return;
  launch(blas_trsm<T>, extent.matrices * extent.columns, kWarp, stream, b, a, alpha, extent.rows,
         Divisor(extent.columns));
}

template <class T>
void factorise_lu(const Matrices<T>& a, int* pivots, int* infos, Extent extent, cudaStream_t stream) {
  if (extent.matrices == 0) return;
  launch(blas_getrf<T>, extent.matrices, block_for(extent.columns), stream, a, pivots, infos, extent.rows,
         extent.columns);
}

template <class T>
void factorise_qr(const Matrices<T>& a, const Matrices<T>& taus, Extent extent, cudaStream_t stream) {
  if (extent.count() == 0) return;
  launch(blas_geqrf<T>, extent.matrices, block_for(extent.columns), stream, a, taus, extent.rows, extent.columns);
}

/// b = a^-1 b, or the same for the transpose of a, from what `factorise_lu` left.
template <class T>
void solve_lu(const Matrices<const T>& lu, const int* pivots, bool transposed, const Matrices<T>& b, Extent extent,
              cudaStream_t stream) {
  const unsigned count = extent.matrices * extent.columns;
  const auto swap_rows = [&] {
    if (pivots == nullptr || extent.count() == 0) return;
    launch(blas_swap_rows<T>, divided_up(count, kWarp), kWarp, stream, b, pivots, transposed, extent.rows,
           Divisor(extent.columns), count);
  };
  const Triangle<T> lower{lu, true, true}, upper{lu, false};
  if (!transposed) swap_rows();
  solve_triangle(transposed ? upper.transposed() : lower, b, extent, stream);
  solve_triangle(transposed ? lower.transposed() : upper, b, extent, stream);
  if (transposed) swap_rows();
}
