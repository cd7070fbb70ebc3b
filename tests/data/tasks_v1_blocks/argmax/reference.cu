#include "blocks/inputs.cuh"
#include "blocks/selection.cuh"

// A row has about four contenders, and often one at its very end.
__device__ float generate_logits(const Args& a, Random random, int i) {
  const Draw row = RowDraw(random, "logit", i / a.V);
  const Draw draw = random("logit", i);
  const bool contends = draw.Chance(i % a.V == a.V - 1 ? 0.5f : 4.0f / (a.V + 4));
  const float other = 3 * draw.Normal() - 14;
  if (a.distribution == Distribution::close) {
    const float peak = 16 * row.Normal() + 0x1p-30f;  // Never zero, whose neighbours are subnormal.
    const int steps = 2 * fabsf(draw.Normal());
    return contends ? __int_as_float(__float_as_int(peak) + steps) : peak + other;
  }
  const int kind = row.Below(4);
  if (kind == 0) return -kInfinity;
  if (!contends) return other;
  const float special = kind == 1 ? 0
                        : kind == 2 || fabsf(draw.Normal()) < 0.5f
                            ? kInfinity
                            : __int_as_float(0x7fc00000 + i % 7);
  return __int_as_float(__float_as_int(special) | (draw.Normal() < 0) << 31);
}

__device__ Real tokens(const Args& a, const Row& row, int) {
  const float* logits = a.logits + row.index * a.V;
  return FirstLargest(a.V, [=](int v) {
    return isnan(logits[v]) ? (Step("the rule for NaN") ? ~0u : 0) : Rank(logits[v]);
  });
}
