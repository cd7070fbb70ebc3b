#include "blocks/segments.cuh"
#include "blocks/steps.cuh"

__device__ int generate_starts(const Args& a, Random random, int i) {
  if (AtEdges(a)) return LopsidedStart(random, i, a.R, a.nnz, 1 << 16);
  return a.distribution == Distribution::even ? NearlyEvenStart(random, i, a.R, a.nnz)
                                              : SegmentStart(random, i, a.R, a.nnz, 0.5f);
}

__device__ int generate_columns(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeIndex(random("column", i), a.C);
  const Draw draw = random("column", i);
  return a.distribution == Distribution::even ? draw.Below(a.C) : Skewed(random, draw, a.C);
}

__device__ float EdgeEntry(Random random, Purpose purpose, int i) {
  if (RowKind(random, "kind", 0, 2) == 0) return WideRow(random, purpose, i, 4);
  return 0.5f + random(purpose, i).Uniform();
}

__device__ float generate_values(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeEntry(random, "value", i);
  return WithOutliers(random("value", i));
}

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeEntry(random, "x", i);
  const Draw draw = random("x", i);
  return draw.Normal() * draw.Scale(-2, 2);
}

__device__ Real y(const Args& a, const Row& row, int r) {
  const int first = a.starts[r];
  return Sum(a.starts[r + 1] - first, [&](int j) {
    return Real(a.values[first + j]) * a.x[Step("the gather") ? a.columns[first + j] : j % a.C];
  });
}
