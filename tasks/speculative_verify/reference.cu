#include "blocks/selection.cuh"

// The two largest logits of a position. They tie, or else the later is one step larger.
struct Contest {
  __device__ Contest(Random random, int position, int V) {
    const Draw first = random("earlier", position);
    const Draw second = random("later", position);
    earlier = first.Below(V - 1);
    later = second.Normal() > 0.5f ? V - 1 : earlier + 1 + second.Below(V - 1 - earlier);
    tied = first.Normal() > 0;
  }
  int earlier;
  int later;
  bool tied;
};

__device__ float generate_logits(const Args& a, Random random, int i) {
  const Contest contest(random, i / a.V, a.V);
  if (i % a.V == contest.earlier) return 16;
  if (i % a.V == contest.later) return contest.tied ? 16 : 16.125f;
  return 3 * random("logit", i).Normal();
}

// Right up to the first rejection, and right or wrong after it.
__device__ int generate_draft(const Args& a, Random random, int i) {
  const int b = i / a.K;
  const int j = i % a.K;
  const int rejected = (b + random("rejected").Below(a.K + 1)) % (a.K + 1);
  const bool right = j < rejected || (j > rejected && random("right", i).Chance(0.5f));
  const Contest contest(random, b * (a.K + 1) + j, a.V);
  return right == contest.tied ? contest.earlier : contest.later;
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
