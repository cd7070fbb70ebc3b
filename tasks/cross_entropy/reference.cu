#include "blocks/edges.cuh"
#include "blocks/softmax.cuh"

constexpr int kIgnored = -100;

__device__ float generate_logits(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeLogit(random, i / a.V, i % a.V, a.V);
  return Logit(random, i, a.V);
}

__device__ int generate_labels(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeIndex(random("label", i), a.V);
  if (a.distribution == Distribution::ignored && random("ignored", i).Chance(0.25f))
    return kIgnored;
  return random("label", i).Below(a.V);
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Shift(a.V, [&](int v) { return a.logits[row.index * a.V + v]; });
}

__device__ Real total(const Args& a, const Row& row, int) {
  const bf16* logits = a.logits + row.index * a.V;
  const Real shift = row.largest[0];
  return SumOfPositives(a.V, [=](int v) { return Exponential(logits[v], shift); });
}

__device__ Real loss(const Args& a, const Row& row, int) {
  const int label = a.labels[row.index];
  if (label == kIgnored && Step("the case of an ignored label")) return 0;
  const Real chosen =
      Step("the label's logit") ? Real(a.logits[row.index * a.V + max(label, 0)]) : 0;
  return LogSumExp(row.largest[0], row.total[0]) - chosen;
}
