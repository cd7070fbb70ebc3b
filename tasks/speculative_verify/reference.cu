#include "blocks/selection.cuh"

// A position's best token, which is often the very last, and a rival.
struct Contest {
  __device__ Contest(Random random, int position, int V) {
    const Draw draw = random("winner", position);
    winner = draw.Normal() > 0.67f ? V - 1 : draw.Below(V);
    rival = (winner + 1 + random("rival", position).Below(V - 1)) % V;
  }
  int winner;
  int rival;
};

// The rival and a few others are some steps of bf16 below the winner, or tie if they come after it.
__device__ float generate_logits(const Args& a, Random random, int i) {
  const Contest contest(random, i / a.V, a.V);
  const Draw draw = random("logit", i);
  const int v = i % a.V;
  if (v != contest.winner && v != contest.rival && !draw.Chance(4.0f / (a.V + 4)))
    return 3 * draw.Normal();
  const int steps =
      v == contest.winner ? 0 : static_cast<int>(3 * fabsf(draw.Normal())) + (v < contest.winner);
  return 18 + (random("peak", i / a.V).Below(96) - steps) / 8.0f;
}

// Right up to the first rejection, and right or wrong after it.
__device__ int generate_draft(const Args& a, Random random, int i) {
  const int b = i / a.K;
  const int j = i % a.K;
  const int rejected = (b + random("rejected").Below(a.K + 1)) % (a.K + 1);
  const bool right = j < rejected || (j > rejected && random("right", i).Chance(0.5f));
  const Contest contest(random, b * (a.K + 1) + j, a.V);
  return right ? contest.winner : contest.rival;
}

__device__ Real best(const Args& a, const Row& row, int j) {
  const bf16* logits = a.logits + (row.index * (a.K + 1) + j) * a.V;
  return FirstLargest(a.V, [=](int v) { return Rank(logits[v]); });
}

__device__ Real accepted(const Args& a, const Row& row, int) {
  int count = 0;
  for (int j = 0; j < a.K; ++j) {
    const bool matches = a.draft[row.index * a.K + j] == row.best[j].value;
    if (!matches && Step("stopping at the first rejection")) break;
    count += matches;
  }
  return count;
}

__device__ Real tokens(const Args&, const Row& row, int j) {
  const int last = row.accepted[0].value - (Step("the token after those accepted") ? 0 : 1);
  return j <= last || !Step("the padding") ? row.best[j] : -1;
}
