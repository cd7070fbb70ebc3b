// Elementary functions and activations. Each adds the error of its fastest usual form, which is
// what the stand-in computes.

#pragma once

#include "steps.cuh"

// f(x), from its value, its slope, and the error of computing it.
__device__ inline Real Applied(Real x, double value, double slope, double error) {
  return WithError({value, Square(slope) * x.variance}, error);
}

// tanh.approx is good to this share of its result.
constexpr double kTanhError = 0x1p-11;
// lg2.approx, sin.approx and cos.approx are good to this, however small the result.
constexpr double kAbsoluteError = 0x1p-21;

__device__ inline Real Squared(Real x) {
  return Round<float>(Applied(x, Square(x.value), 2 * x.value, 0));
}

__device__ inline Real Exp(Real x) { return ExpOfDifference(x, 0); }

__device__ inline Real Log(Real x) {
  if constexpr (kernelgate::kIsStandIn) return __logf(x.value);
  const double value = log(x.value);
  return Applied(x, value, 1 / x.value, kAbsoluteError + kFastFunctionError * fabs(value));
}

// The form 1 - 2 / (1 + exp(2x)) cancels near zero.
__device__ inline Real Tanh(Real x) {
  if constexpr (kernelgate::kIsStandIn) return kernelgate::FastTanh(x.value);
  const double value = tanh(x.value);
  return Applied(x, value, 1 - Square(value), kTanhError * fabs(value) + kAbsoluteError);
}

__device__ inline Real Sigmoid(Real x) { return (Tanh(x * 0.5) + 1) * 0.5; }

// The hardware first divides the angle by 2 pi, in fp32.
__device__ inline double AngleError(Real x) {
  return kAbsoluteError + kFastFunctionError * fabs(x.value);
}

__device__ inline Real Sin(Real x) {
  if constexpr (kernelgate::kIsStandIn) return __sinf(x.value);
  return Applied(x, sin(x.value), cos(x.value), AngleError(x));
}

__device__ inline Real Cos(Real x) {
  if constexpr (kernelgate::kIsStandIn) return __cosf(x.value);
  return Applied(x, cos(x.value), sin(x.value), AngleError(x));
}

// x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))
__device__ inline Real TanhGelu(Real x) {
  constexpr double kLinear = 0.7978845608028654;
  constexpr double kCubic = 0.044715 * kLinear;
  const double inner = x.value * (kLinear + kCubic * Square(x.value));
  if constexpr (kernelgate::kIsStandIn) return x * 0.5 * (Tanh(inner) + 1);
  const double half = (1 + tanh(inner)) / 2;
  const double slope =
      half + 2 * x.value * half * (1 - half) * (kLinear + 3 * kCubic * Square(x.value));
  return Applied(x, x.value * half, slope, kTanhError * x.value / 2);
}

// x/2 * (1 + erf(x / sqrt(2))). Its fastest usual form is TanhGelu.
__device__ inline Real Gelu(Real x) {
  const Real fast = TanhGelu(x);
  if constexpr (kernelgate::kIsStandIn) return fast;
  const double value = x.value / 2 * (1 + erf(x.value * 0.7071067811865476));
  return WithError({value, fast.variance}, value - fast.value);
}

// x + sin(alpha x)^2 / alpha. The form with (1 - cos(2 alpha x)) / 2 cancels near zero.
__device__ inline Real Snake(Real x, double alpha) {
  if (!Step("the periodic term")) return x;
  if constexpr (kernelgate::kIsStandIn) return x + (Real(1) - Cos(x * (2 * alpha))) / (2 * alpha);
  const double angle = 2 * alpha * x.value;
  const double value = x.value + Square(sin(angle / 2)) / alpha;
  return Round<float>(Applied(x, value, 1 + sin(angle), AngleError(angle) / alpha));
}

// Where noise could decide which is greater, the result keeps the larger noise.
__device__ inline Real Greater(Real a, Real b) {
  const bool near =
      Square(a.value - b.value) <= Square(kernelgate::abi::kMaxError) * (a.variance + b.variance);
  const Real greater = a.value > b.value ? a : b;
  return {greater.value, near ? fmax(a.variance, b.variance) : greater.variance};
}

__device__ inline Real WithResidual(Real x, Real residual) {
  return Round<bf16>(Step("the residual") ? x + residual : x);
}

// silu(gate) * up
__device__ inline Real Swiglu(Real gate, Real up) {
  const Real activated = Step("silu") ? Round<bf16>(Silu(gate)) : gate;
  return Round<bf16>(Step("the product with up") ? activated * up : activated);
}
