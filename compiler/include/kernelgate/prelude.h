// Read before every submission. NVRTC compiles the whole file as device code and has no system
// headers, so this supplies what nvcc's host side would.

#pragma once

#undef __host__
#define __host__

// libcu++ defines some of the C library's macros again, with the same meaning.
#pragma nv_diag_suppress 47

#include "kernelgate/c_library.h"
#include "kernelgate/runtime.h"

// Signatures name these whether or not the file includes their headers.
struct __nv_bfloat16;
struct __nv_fp8_e4m3;

// For the entry point that follows the submission.
namespace __kg_fallback {
struct Missing;
void solve(Missing*);
}  // namespace __kg_fallback

namespace __kg {
template <typename Found, typename Wanted>
struct Solve {
  static constexpr bool kDefined = !Same<Found, void (*)(__kg_fallback::Missing*)>::value;
  static constexpr bool kMatches = Same<Found, Wanted>::value;

  template <auto kSolve, typename... Arguments>
  static void Call(Arguments... arguments) {
    if constexpr (kMatches) kSolve(arguments...);
  }
};

template <typename Wanted, typename... Parameters>
struct Solve<void (*)(Parameters...) noexcept, Wanted> : Solve<void (*)(Parameters...), Wanted> {};
}  // namespace __kg
