// The stages of attention between the scores and the output.
//
// A row is one query. The task defines KeyCount, and the stages `score` and `out`, in which the
// keys that the query sees are numbered from 0. Its definition lists these stages between them:
//
//   stages { name: "largest" width: "1" form: TEAM }
//   stages { name: "weight" width: "<the most keys>" }
//   stages { name: "total" width: "1" form: TEAM }

#pragma once

#include "heads.cuh"
#include "softmax.cuh"

__device__ int KeyCount(const Args& a, const Row& row);

__device__ inline Real largest(const Args& a, const Row& row, int) {
  return Shift(KeyCount(a, row), [&](int s) { return row.score[s]; });
}

__device__ inline Real weight(const Args& a, const Row& row, int s) {
  return s < KeyCount(a, row) ? Round<bf16>(Exponential(row.score[s], row.largest[0])) : 0;
}

__device__ inline Real total(const Args& a, const Row& row, int) {
  return Total(KeyCount(a, row), row.weight);
}

// The weighted mean of value(s), rounded to bf16.
template <typename V>
__device__ Real Attend(const Args& a, const Row& row, V value) {
  const Real sum = Sum(KeyCount(a, row), [&](int s) { return Product(row.weight[s], value(s)); });
  return Round<bf16>(Share(sum, row.total[0]));
}
