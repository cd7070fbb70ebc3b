#include "blocks/inputs.cuh"
#include "blocks/row_kinds.cuh"
#include "blocks/selection.cuh"

// The tokens that may be a position's best. One is certain, and often the very last. The others
// come by chance, at most one in each of up to 1,024 spans, so a kernel never knows that it has
// seen all.
class Contenders {
 public:
  __device__ Contenders(Random random, int position, int V)
      : random_(random), position_(position), V_(V), width_((V + 1023) / 1024) {}

  __device__ int spans() const { return (V_ + width_ - 1) / width_; }

  __device__ int Certain() const {
    const Draw draw = random_("certain", position_);
    return draw.Normal() > 0 ? V_ - 1 : draw.Below(V_);
  }

  // -1 if the span has none.
  __device__ int InSpan(int span) const {
    const Draw draw = random_("span", position_ * 1024 + span);
    const int v = span * width_ + draw.Word(0) % width_;
    return draw.Below(spans() + 4) < 4 && v < V_ ? v : -1;
  }

  __device__ bool Has(int v) const { return v == Certain() || v == InSpan(v / width_); }

 private:
  Random random_;
  int position_;
  int V_;
  int width_;
};

// How many steps of bf16 a contender lies above its position's peak.
__device__ int Steps(Draw draw) { return __float2int_rn(1.5f * draw.Normal()); }

__device__ float Factor(const Args& a, Random random, int position) {
  const int kind = AtEdges(a) ? RowKind(random, "factor", position) : 7;
  return kind < 2 ? 0x1p121f : kind == 2 ? 0x1p13f : kind == 3 ? 0x1p-40f : kind == 4 ? 0 : 1;
}

__device__ float generate_logits(const Args& a, Random random, int i) {
  const int position = i / a.V;
  const Draw draw = random("logit", i);
  const Draw top = random("peak", position);
  const float peak = copysignf(18 + top.Below(96) / 8.0f, top.Normal());
  const bool contends = Contenders(random, position, a.V).Has(i % a.V);
  return (peak + (contends ? Steps(draw) / 8.0f : 3 * draw.Normal() - 15)) *
         Factor(a, random, position);
}

// A position's best token, or else another of its contenders, if it has any.
__device__ int Draft(const Args& a, Random random, int position, bool right) {
  if (Factor(a, random, position) == 0) return right ? 0 : 1;
  const Contenders contenders(random, position, a.V);
  const auto draw = [&](int v) { return random("logit", position * a.V + v); };
  int best = contenders.Certain();
  int other = -1;
  for (int span = 0; span < contenders.spans(); ++span) {
    const int v = contenders.InSpan(span);
    if (v < 0 || v == best) continue;
    const int lead = Steps(draw(v)) - Steps(draw(best));
    const bool wins = lead > 0 || (lead == 0 && v < best);
    const int loser = wins ? best : v;
    if (wins) best = v;
    if (other < 0 || draw(loser).Uniform() > draw(other).Uniform()) other = loser;
  }
  return right ? best : other >= 0 ? other : (best + 1) % a.V;
}

// Right up to the first rejection, and right or wrong after it. The places of rejection are dealt
// to the sequences in a secret order, so that every trial is the same work.
__device__ int generate_draft(const Args& a, Random random, int i) {
  const int b = i / a.K;
  const int j = i % a.K;
  const int turn = Shuffled(random, "sequence", b, a.B) + random("rejected").Below(a.K + 1);
  const int rejected = turn % (a.K + 1);
  const bool right = j < rejected || (j > rejected && random("right", i).Chance(0.5f));
  return Draft(a, random, b * (a.K + 1) + j, right);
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
