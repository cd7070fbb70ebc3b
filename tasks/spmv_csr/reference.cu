#include "blocks/inputs.cuh"
#include "blocks/steps.cuh"

__device__ int generate_starts(const Args& a, Random random, int i) {
  return SegmentStart(random, i, a.R, a.nnz, a.distribution == Distribution::even ? 0 : 0.5f);
}

__device__ int generate_columns(const Args& a, Random random, int i) {
  const Draw draw = random("column", i);
  return a.distribution == Distribution::even ? draw.Below(a.C) : Skewed(random, draw, a.C);
}

__device__ float generate_values(const Args&, Random random, int i) {
  return WithOutliers(random("value", i));
}

__device__ float generate_x(const Args&, Random random, int i) {
  const Draw draw = random("x", i);
  return draw.Normal() * draw.Scale(-2, 2);
}

__device__ Real y(const Args& a, const Row& row, int r) {
  const int first = a.starts[r];
  return Sum(a.starts[r + 1] - first, [&](int j) {
    return Real(a.values[first + j]) * a.x[Step("the gather") ? a.columns[first + j] : j % a.C];
  });
}
