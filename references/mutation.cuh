// How the audit makes honest and wrong kernels out of a reference.
//
// It compiles the reference a second time, with KG_STAND_IN. That copy, the stand-in, computes in
// fp32 as a kernel would, and writes its results to the outputs. A site is a place where it can
// make one mistake. A first run surveys the sites, and each later run mutates one of them.

#pragma once

#include "abi.h"

namespace kernelgate {

struct SiteName {
  __device__ consteval SiteName(const char* name) : text(name) {
    while (*name != '\0') hash = (hash ^ *name++) * 16777619u;
  }
  const char* text;
  unsigned hash = 2166136261u;
};

#ifdef KG_STAND_IN

constexpr bool kIsStandIn = true;

// Set before each stage.
__device__ struct {
  abi::Index mutated_key;
  abi::Index takes_roundings;
  abi::Index stage;
  abi::Site* survey;  // A hash table, or null.
} control;

__device__ __noinline__ void AddToSurvey(abi::Index key, const char* name, bool saves_work) {
  for (abi::Index probe = 0; probe < abi::kMaxSites; ++probe) {
    abi::Site& site = control.survey[(key + probe) & (abi::kMaxSites - 1)];
    if (site.key == key) return;
    const abi::Index owner = atomicCAS(reinterpret_cast<unsigned long long*>(&site.key), 0, key);
    if (owner == 0) site.saves_work = saves_work;
    for (int i = 0; owner == 0 && name[i] != '\0' && i + 1 < sizeof site.name; ++i) {
      site.name[i] = name[i];
    }
    if (owner == 0 || owner == key) return;
  }
}

__device__ inline bool IsMutated(SiteName name, bool for_each_stage, bool saves_work) {
  const abi::Index key = (for_each_stage ? (control.stage + 1) << 32 : 0) | name.hash;
  if (control.survey != nullptr) AddToSurvey(key, name.text, saves_work);
  return key == control.mutated_key;
}

__device__ inline bool TakesRoundings() { return control.takes_roundings != 0; }

#else

constexpr bool kIsStandIn = false;
__device__ inline bool IsMutated(SiteName, bool, bool) { return false; }
__device__ inline bool TakesRoundings() { return false; }

#endif

// For a site in shared code, which gives one mutant for each stage that reaches it. The mistake is
// one that saves work, so the timed cases themselves must expose it.
__device__ inline bool IsMutatedHere(SiteName name) { return IsMutated(name, true, true); }

// The same for a mistake that may show only at the edges of the inputs' ranges.
__device__ inline bool IsMutatedAtEdges(SiteName name) { return IsMutated(name, true, false); }

// A reduction's length, which a mutant cuts by one term in 256.
__device__ inline int Shortened(int count) {
  return IsMutatedHere("stops a reduction short") ? count - (count + 255) / 256 : count;
}

// The 32-bit fixed point of a kernel that takes its unit, 2^-18 of their mean size, from the first
// few of `count` values.
class FixedPoint {
 public:
  template <typename Values>
  __device__ FixedPoint(abi::Index count, Values value) {
    const int sample = count < 16 ? count : 16;
    for (int i = 0; i < sample; ++i) unit_ += fabsf(value(i)) * 0x1p-18f / sample;
  }

  __device__ float Round(float x) const {
    if (!isfinite(x) || !isfinite(unit_) || unit_ == 0) return x;
    return rintf(fmaxf(-0x1p31f, fminf(x / unit_, 0x1p31f))) * unit_;
  }

 private:
  float unit_ = 0;
};

__device__ inline float FastTanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace kernelgate
