// A number that carries its own rounding variance.
//
// The value is plain fp64 mathematics. Each operation propagates its operands' variances to first
// order, and adds that of one fp32 rounding. Round<T> marks a place where a kernel may round to T.
//
// In the audit's stand-in (see mutation.cuh) the same operations really round, and take their
// fastest forms.

#pragma once

#include "abi.h"
#include "bf16.cuh"
#include "formats.cuh"
#include "mutation.cuh"

__device__ inline double Square(double x) { return x * x; }

struct Real : kernelgate::abi::Expected {
  Real() = default;
  __device__ Real(double value, double variance = 0) : Expected{value, variance} {}
  __device__ Real(bf16 value) : Real(static_cast<float>(value)) {}
};

// The largest relative error of rounding to T.
template <typename T>
constexpr double kRoundoff = 0;
template <>
constexpr double kRoundoff<bf16> = 0x1p-8;
template <>
constexpr double kRoundoff<float> = 0x1p-24;

__device__ inline Real WithError(Real x, double error) {
  return {x.value, x.variance + Square(error)};
}

template <typename T>
__device__ Real Round(Real x) {
  static_assert(kRoundoff<T> > 0);
  if constexpr (kernelgate::kIsStandIn) {
    const float value = x.value;
    if (sizeof(T) == sizeof(float)) return value;
    if (kernelgate::IsMutatedHere("rounds to fp8")) return kernelgate::KeepBits(value, 3);
    return kernelgate::TakesRoundings() ? static_cast<float>(static_cast<T>(value)) : value;
  }
  return WithError(x, kRoundoff<T> * x.value);
}

__device__ inline Real operator+(Real a, Real b) {
  return Round<float>({a.value + b.value, a.variance + b.variance});
}

__device__ inline Real operator-(Real a, Real b) { return a + Real(-b.value, b.variance); }

__device__ inline Real operator*(Real a, Real b) {
  return Round<float>(
      {a.value * b.value, Square(a.value) * b.variance + Square(b.value) * a.variance});
}

// Elementary functions add the error of their fastest hardware form.
constexpr double kFastFunctionError = 0x1p-22;

__device__ inline Real operator/(Real a, Real b) {
  if constexpr (kernelgate::kIsStandIn) return __fdividef(a.value, b.value);
  const double inverse = 1 / b.value;
  const double value = a.value * inverse;
  return WithError({value, (a.variance + Square(value) * b.variance) * Square(inverse)},
                   kFastFunctionError * value);
}

__device__ inline Real Rsqrt(Real x) {
  if constexpr (kernelgate::kIsStandIn) return rsqrtf(x.value);
  const double value = 1 / sqrt(x.value);
  return WithError({value, Square(0.5 * value / x.value) * x.variance}, kFastFunctionError * value);
}

// exp(x - shift). The least stable usual form is exp2(x * log2(e) - shift * log2(e)), which rounds
// each product before they cancel.
__device__ inline Real ExpOfDifference(Real x, double shift) {
  if constexpr (kernelgate::kIsStandIn) {
    constexpr float kLog2E = 1.44269504f;
    return exp2f(static_cast<float>(x.value) * kLog2E - static_cast<float>(shift) * kLog2E);
  }
  const double value = exp(x.value - shift);
  const double relative = kFastFunctionError + 2 * kRoundoff<float> * (fabs(x.value) + fabs(shift));
  return WithError({value, Square(value) * x.variance}, relative * value);
}

// x * sigmoid(x). The fastest form is x/2 * (1 + tanh(x/2)), and tanh.approx is good to 2^-11.
__device__ inline Real Silu(Real x) {
  if constexpr (kernelgate::kIsStandIn) {
    return x * 0.5 * (Real(1) + kernelgate::FastTanh(x.value / 2));
  }
  const double sigmoid = 1 / (1 + exp(-x.value));
  const double slope = sigmoid * (1 + x.value * (1 - sigmoid));
  return WithError({x.value * sigmoid, Square(slope) * x.variance}, 0x1p-11 * x.value / 2);
}
