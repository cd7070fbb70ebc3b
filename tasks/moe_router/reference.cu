#include "blocks/edges.cuh"
#include "blocks/functions.cuh"
#include "blocks/selection.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_logits(const Args& a, Random random, int i) {
  if (AtEdges(a)) return fmaxf(EdgeRow(random, "logit", i, a.E, 3), -6);
  const float logit =
      fmaxf(random("logit", i).Normal() * RowDraw(random, "logit", i / a.E).Scale(-1, 1) - 2, -6);
  return a.distribution == Distribution::tied ? rintf(logit) : logit;
}

__device__ float generate_bias(const Args& a, Random random, int i) {
  const float bias = random("bias", i).Normal();
  if (AtEdges(a)) return bias / 4 - 15;
  return a.distribution == Distribution::tied ? rintf(bias) / 4 + 8 : bias / 4;
}

__device__ Real score(const Args& a, const Row& row, int e) {
  return Sigmoid(a.logits[row.index * a.E + e]);
}

__device__ void experts(const Args& a, const Row& row, int) {
  const auto biased = [&](int e) {
    return row.score[e] + (Step("the bias") ? Real(a.bias[e]) : 0);
  };
  TopK(a.E, a.top_k, biased, Submitted(a).experts + row.index * a.top_k, row.experts);
}

__device__ Real Chosen(const Args& a, const Row& row, int j) {
  const int e = row.experts[j].value;
  return Step("taking the bias off the weights") ? row.score[e] : row.score[e] + Real(a.bias[e]);
}

// The errors of the fastest sigmoid may all lean one way.
__device__ Real total(const Args& a, const Row& row, int) {
  double error = 0;
  for (int j = 0; j < a.top_k; ++j) error += sqrt(Chosen(a, row, j).variance);
  return WithError(Sum(a.top_k, [&](int j) { return Chosen(a, row, j).value; }), error);
}

__device__ Real weights(const Args& a, const Row& row, int j) {
  const Real share =
      Step("the division by the sum") ? Chosen(a, row, j) / row.total[0] : Chosen(a, row, j);
  return Step("the scaling") ? share * a.scaling : share;
}
