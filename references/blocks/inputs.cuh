// Generators that tasks share.

#pragma once

#include "../reference.cuh"

constexpr float kInfinity = __builtin_bit_cast(float, 0x7f800000);

// The draw for a whole row, apart from those for its elements.
__device__ inline Draw RowDraw(Random random, Purpose purpose, int row) {
  return random(purpose, ~Index{row});
}

// Signed values with outliers. Each row of `width` has its own scale, from 2^low to 2^high.
__device__ inline float Activation(Random random, Purpose purpose, int i, int width, int low,
                                   int high) {
  return WithOutliers(random(purpose, i)) * RowDraw(random, purpose, i / width).Scale(low, high);
}

// A weight whose product with `width` activations is about as large as one of them.
__device__ inline float Weight(Random random, Purpose purpose, int i, int width) {
  return random(purpose, i).Normal() * RowDraw(random, purpose, i / width).Scale(-1, 1) /
         sqrtf(width);
}

// The same, but all alike in size. In a chain of products, widely spread sizes leave the small
// terms too small to be missed.
__device__ inline float EvenWeight(Random random, Purpose purpose, int i, int width) {
  const Draw draw = random(purpose, i);
  return copysignf(0.75f + draw.Uniform() / 2, draw.Normal()) / sqrtf(width);
}

// In [-128, 127], with both ends reached.
__device__ inline int Int8Code(Draw draw) {
  return max(-128, min(__float2int_rn(48 * draw.Normal()), 127));
}

// Most rows are flat; some are sharply peaked, and some are offset by hundreds. Every row has a few
// needles at secret places, which together weigh about as much as the rest of it. In one row of
// eight a needle outweighs all else by more than fp32's range.
__device__ inline float Logit(Random random, int i, int width) {
  const Draw spread = random("spread", i / width);
  const Draw offset = random("offset", i / width);
  const Draw needle = random("needle", i / width);
  const Draw draw = random("logit", i);
  const float deviation = spread.Normal() > 1 ? spread.Scale(3, 6) : spread.Scale(-1, 2);
  const float centre =
      offset.Chance(0.4f) ? copysignf(100, offset.Normal()) + 70 * offset.Normal() : 0;
  const bool is_certain = i % width == needle.Below(width);
  if (!is_certain && draw.Below(width + 32) >= 3) return centre + draw.Normal() * deviation;
  // About the logarithm of the rest's sum.
  const float rest = 0.69f * (32 - __clz(width)) + deviation * fminf(deviation / 2, 3);
  return centre + rest - 2 + draw.Normal() / 2 + (is_certain && needle.Normal() > 1.16f ? 100 : 0);
}

// Where a secret permutation of [0, count) sends i.
__device__ inline int Shuffled(Random random, Purpose purpose, int i, int count) {
  const int bits = 32 - __clz(count - 1);
  const unsigned mask = (1u << bits) - 1;
  const Draw factors = random(purpose, 0);
  const Draw terms = random(purpose, 1);
  unsigned x = i;
  do {  // Each step permutes [0, 2^bits), so the walk comes back below `count`.
#pragma unroll
    for (int round = 0; round < 4; ++round) {
      x = (x * (factors.Word(round) | 1) + terms.Word(round)) & mask;
      x ^= x >> (bits + 1) / 2;
    }
  } while (x >= count);
  return x;
}

// In [0, count). Of 4096 values the 16 most popular take half of the draws, and the first of them a
// third. Their places are secret.
__device__ inline int Skewed(Random random, Draw draw, int count) {
  float share = draw.Uniform();
  for (int squaring = 0; squaring < 3; ++squaring) share *= share;
  return Shuffled(random, "place", min(static_cast<int>(share * count), count - 1), count);
}

// In [1, most]. Lengths 2n and 2n + 1 add up to most + 1, so that every trial is the same work, and
// the second such pair is 1 and `most`. A kernel can see these pairs, so prefer the next function.
__device__ inline int RaggedLength(Random random, int i, int most) {
  const int cut = i / 2 == 1 ? 0 : random("length", i / 2).Below(most);
  return i % 2 == 0 ? 1 + cut : most - cut;
}

// Length i of `count` such lengths, in a secret order.
__device__ inline int RaggedLength(Random random, int i, int count, int most) {
  return RaggedLength(random, Shuffled(random, "length order", i, count), most);
}

namespace kernelgate {

struct Segment {
  int start;
  int length;
};

// Segment j < count. The segments are halved again and again, and each cut misses the even one by
// up to `unevenness` of it. With any unevenness, one last pair in four has an empty segment. Cuts
// of more than `secret_count` segments depend on the sizes alone, but which side is which is
// secret.
__device__ inline Segment CutSegment(Random random, int j, int count, int total, float unevenness,
                                     int secret_count) {
  const Random fixed(Index{total} << 32 | count);
  int start = 0;
  for (int node = 1; count > 1;) {
    const Draw cut = (count > secret_count ? fixed : random)("cut", node);
    int first_count = count / 2;
    const double share = (1 + unevenness * (2 * cut.Uniform() - 1)) * first_count / count;
    const bool empty = unevenness > 0 && first_count == 1 && cut.Normal() > 0.67f;
    int first_total = empty ? 0 : min(static_cast<int>(share * total + 0.5), total);
    node *= 2;
    if (random("order", node).Chance(0.5f)) {
      first_count = count - first_count;
      first_total = total - first_total;
      node ^= 1;
    }
    const bool second = j >= first_count;
    j -= second ? first_count : 0;
    start += second ? first_total : 0;
    count = second ? count - first_count : first_count;
    total = second ? total - first_total : first_total;
    node ^= second;
  }
  return {start, total};
}

}  // namespace kernelgate

// Where segment j starts, of `count` that share `total` items; j = count gives the end. With an
// `unevenness` of 0 the lengths are equal to within one, and with 0.5 they range from none to many
// times the mean.
//
// Every trial is the same work. Up to 256 segments have the same lengths in each, in a secret
// order. More have the same total in each run of about 16, and within it new lengths.
__device__ inline int SegmentStart(Random random, int j, int count, int total, float unevenness) {
  if (j == count) return total;
  if (count > 256 || unevenness == 0) {
    return kernelgate::CutSegment(random, j, count, total, unevenness, 16).start;
  }
  int start = 0;
  for (int earlier = 0; earlier < j; ++earlier) {
    const int which = Shuffled(random, "segment", earlier, count);
    start += kernelgate::CutSegment(random, which, count, total, unevenness, 0).length;
  }
  return start;
}

// The segment that holds `item`, given the count + 1 starts.
__device__ inline int SegmentOf(const int* starts, int count, int item) {
  int low = 0;
  while (count - low > 1) {
    const int middle = (low + count) / 2;
    (starts[middle] <= item ? low : count) = middle;
  }
  return low;
}
