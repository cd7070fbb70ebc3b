// Deals kinds of row, so that whether a grade sees one is no matter of luck.

#pragma once

#include "../reference.cuh"

// Whether the problem has the distribution that is named `edges`.
template <typename A>
__device__ bool AtEdges(const A& a) {
  return a.distribution == decltype(a.distribution)::edges;
}

// In [0, kinds). Each run of `kinds` rows has every kind once. The distribution must say
// `row_kinds: <kinds>`, so that a shape with fewer rows gets further trials. What holds for a whole
// problem takes the kind of row 0.
__device__ inline int RowKind(Random random, Purpose purpose, int row, int kinds = 8) {
  // Far from the indices of the purpose's draws for elements and for rows.
  const Index run = (Index{1} << 40) + row / kinds;
  return (row + (row < kinds ? random.turn() : random(purpose, run).Below(kinds))) % kinds;
}
