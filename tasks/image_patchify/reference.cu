#include "blocks/steps.cuh"

__device__ int generate_images(const Args&, Random random, int i) {
  return random("pixel", i).Below(256);
}

__device__ float generate_mean(const Args&, Random random, int i) {
  return 0.4f + random("mean", i).Uniform() / 8;
}

__device__ float generate_deviation(const Args&, Random random, int i) {
  return 0.2f + random("deviation", i).Uniform() / 8;
}

// The images lie one above the other, so a patch's row runs through all of them.
__device__ Real patches(const Args& a, const Row& row, int i) {
  const int p = row.index;
  const bool merged = Step("the merge order");
  const int r = merged ? p / 4 / (a.W / 32) * 2 + p / 2 % 2 : p / (a.W / 16);
  const int s = merged ? p / 4 % (a.W / 32) * 2 + p % 2 : p % (a.W / 16);
  const int c = Step("the move of the channels") ? i / 256 : i % 3;
  const Real level = Real(a.images[((16 * r + i / 16 % 16) * a.W + 16 * s + i % 16) * 3 + c]) / 255;
  const Real centred = Step("the mean") ? level - a.mean[c] : level;
  return Round<bf16>(Step("the deviation") ? centred / a.deviation[c] : centred);
}
