// cuFFT against the sums that define a transform.
#include <cufft.h>

#include <complex>

#include "check.h"

using Complex = std::complex<double>;
using std::vector;

/// Element (u, v) of the forward transform of a matrix.
template <class T>
Complex by_definition(const T* x, int rows, int columns, int u, int v) {
  Complex sum;
  for (int i = 0; i < rows * columns; ++i)
    sum += Complex(x[i]) *
           std::polar(1.0, -2 * M_PI * (1.0 * u * (i / columns) / rows + 1.0 * v * (i % columns) / columns));
  return sum;
}

void transforms() {
  using Single = std::complex<float>;
  const vector<float> parts = whole_numbers<float>(2 * 2 * 56);
  const auto* signals = reinterpret_cast<const Single*>(parts.data());
  const OnDevice<float> data(parts);
  cufftComplex* in_place = reinterpret_cast<cufftComplex*>(static_cast<float*>(data));
  cufftHandle plan;
  CHECK(cufftPlan1d(&plan, 56, CUFFT_C2C, 2) == CUFFT_SUCCESS);
  CHECK(cufftExecC2C(plan, in_place, in_place, CUFFT_FORWARD) == CUFFT_SUCCESS);
  const vector<float> spectra = data.read();
  for (int i = 0; i < 2 * 56; ++i)
    CHECK(abs(Complex(spectra[2 * i], spectra[2 * i + 1]) - by_definition(signals + i / 56 * 56, 1, 56, 0, i % 56)) <
          1e-4);
  CHECK(cufftExecR2C(plan, data, in_place) == CUFFT_INVALID_TYPE);
  cufftDestroy(plan);
  CHECK(cufftPlan1d(&plan, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);

  // A row of 10 real numbers keeps 6 complex ones, and the way back multiplies by the count.
  const vector<double> image = whole_numbers<double>(60);
  const OnDevice<double> reals(image);
  const OnDevice<cufftDoubleComplex> halves{vector<cufftDoubleComplex>(36)};
  cufftHandle back;
  cufftPlan2d(&plan, 6, 10, CUFFT_D2Z);
  cufftPlan2d(&back, 6, 10, CUFFT_Z2D);
  cufftExecD2Z(plan, reals, halves);
  const vector<cufftDoubleComplex> half = halves.read();
  for (int i = 0; i < 36; ++i)
    CHECK(abs(Complex(half[i].x, half[i].y) - by_definition(image.data(), 6, 10, i / 6, i % 6)) < 1e-10);
  cufftExecZ2D(back, halves, reals);
  const vector<double> again = reals.read();
  for (int i = 0; i < 60; ++i) CHECK(std::abs(again[i] - 60 * image[i]) < 1e-9);
  cufftDestroy(plan);
  cufftDestroy(back);
}

int main(int, char** arguments) { return run_scenario(arguments[1], {{"transforms", transforms}}); }
