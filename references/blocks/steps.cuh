// Marks for the audit, which makes a mutant of each.

#pragma once

#include "../reference.cuh"

// True, but for the mutant that leaves this step out: `Step("the bias") ? sum + bias : sum`. The
// other branch too must stay within its buffers.
__device__ inline bool Step(kernelgate::SiteName name) {
  return !kernelgate::IsMutated(name, false, false);
}

// The length of a reduction that the task writes out itself.
__device__ inline int Terms(int count) { return kernelgate::Shortened(count); }
