#include "blocks/segments.cuh"
#include "blocks/steps.cuh"

__device__ int generate_delimiter(const Args& a, Random random, int) {
  constexpr int kEdgeBytes[] = {127, 0, 128, 255};
  return AtEdges(a) ? kEdgeBytes[RowKind(random, "kind", 0, 4)] : random("delimiter").Below(256);
}

__device__ float DelimiterShare(const Args& a, Random random, int i) {
  constexpr float kEdgeShares[] = {0, 1.0f / 4096, 0.125f, 0.75f};
  if (AtEdges(a)) return kEdgeShares[RowKind(random, "kind", 0, 4)];
  return random("stretch", i / 512).Chance(1.0f / 256) ? 0 : 0.125f;
}

__device__ int generate_chars(const Args& a, Random random, int i) {
  const Draw draw = random("char", i);
  const int delimiter = generate_delimiter(a, random, 0);
  return draw.Chance(DelimiterShare(a, random, i)) ? delimiter
                                                   : (delimiter + 1 + draw.Word(0) % 255) % 256;
}

__device__ int generate_offsets(const Args& a, Random random, int i) {
  if (AtEdges(a)) return LopsidedStart(random, i, a.n, a.bytes, 1 << 17);
  return a.distribution == Distribution::even ? NearlyEvenStart(random, i, a.n, a.bytes)
                                              : SegmentStart(random, i, a.n, a.bytes, 0.5f);
}

// The first delimiter from `at` on, or the end of string i.
__device__ int FieldEnd(const Args& a, int i, int at) {
  while (at < a.offsets[i + 1] && a.chars[at] != a.delimiter[0]) ++at;
  return at;
}

// Past the string's end if there is no such field.
__device__ Real start(const Args& a, const Row& row, int i) {
  int at = a.offsets[i];
  for (int field = 1; field < a.field && Step("the earlier fields"); ++field)
    at = FieldEnd(a, i, at) + 1;
  return at;
}

__device__ Real lengths(const Args& a, const Row& row, int i) {
  const int at = row.start[i].value;
  if (at > a.offsets[i + 1]) return Step("the case of a missing field") ? -1 : 0;
  const int length = FieldEnd(a, i, at) - at;
  return Step("the length beyond W") ? length : min(length, a.W);
}

__device__ Real fields(const Args& a, const Row& row, int item) {
  const int i = item / a.W;
  const int at = static_cast<int>(row.start[i].value) + item % a.W;
  const bool inside = Step("the padding") ? item % a.W < row.lengths[i].value : at < a.bytes;
  return inside ? a.chars[at] : 0;
}
