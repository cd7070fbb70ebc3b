// For a task with more than one right answer.

#pragma once

#include "../reference.cuh"

// What the kernel wrote, by the outputs' names. A stage that reads it gives the right answer that
// is nearest to the kernel's. The values are untrusted, so check an index before using it.
__device__ inline const auto& Submitted(const Args& a) { return a._outputs; }
