// Generators that go to the edges of an input's range. Those with rows deal eight kinds of them.

#pragma once

#include "inputs.cuh"
#include "row_kinds.cuh"

__device__ inline float PowerOfTwo(int exponent) { return __int_as_float((127 + exponent) << 23); }

// In [-1, 1], and at an end for one draw in 22.
__device__ inline float UnitValue(Draw draw) { return fmaxf(-1, fminf(draw.Normal() / 2, 1)); }

// A row's factor: 2^high, 2^-high, zero, or in between.
__device__ inline float EdgeScale(Random random, Purpose purpose, int row, int high = 20) {
  const int kind = RowKind(random, purpose, row);
  if (kind < 3) return kind == 0 ? PowerOfTwo(high) : kind == 1 ? PowerOfTwo(-high) : 0;
  return RowDraw(random, purpose, row).Scale(-high, high);
}

// Signed values within 2^high, in rows that differ only in their EdgeScale.
__device__ inline float WideRow(Random random, Purpose purpose, int i, int width, int high = 20) {
  return UnitValue(random(purpose, i)) * EdgeScale(random, purpose, i / width, high);
}

enum class EdgeKind { kLargest, kSmallest, kSpike, kNegative, kSorted, kConstant, kSparse, kZero };

// Values within 2^high, in rows of each EdgeKind. All elements of a constant row round alike, so
// where an output's row would share two roundings, use WideRow or set its `independent_errors`.
__device__ inline float EdgeRow(Random random, Purpose purpose, int i, int width, int high = 20) {
  const Draw draw = random(purpose, i);
  const Draw row = RowDraw(random, purpose, i / width);
  const int column = i % width;
  const bool is_chosen = column == row.Word(0) % width;
  const float scale = row.Scale(-4, min(high, 4));
  switch (static_cast<EdgeKind>(RowKind(random, purpose, i / width))) {
    case EdgeKind::kLargest:
      return UnitValue(draw) * PowerOfTwo(high);
    case EdgeKind::kSmallest:
      return UnitValue(draw) * PowerOfTwo(-high);
    case EdgeKind::kSpike:
      return is_chosen ? copysignf(PowerOfTwo(high), draw.Normal()) : UnitValue(draw) * scale;
    case EdgeKind::kNegative:
      return -fabsf(UnitValue(draw)) * scale;
    case EdgeKind::kSorted:
      return scale * (row.Normal() < 0 ? column + 1 : width - column) / width;
    case EdgeKind::kConstant:
      return copysignf(scale, row.Normal());
    case EdgeKind::kSparse:
      return is_chosen || draw.Chance(1.0f / 16) ? UnitValue(draw) * scale : 0;
    default:
      return 0;
  }
}

// Scores within `far` of zero, for a softmax or a selection.
__device__ inline float EdgeLogit(Random random, int row, int column, int width,
                                  float far = 0x1p17f) {
  const Draw draw = random("logit", Index{row} * width + column);
  const Draw whole = RowDraw(random, "logit", row);
  const float near_end = far * (1 - fabsf(draw.Normal()) / 256);
  switch (RowKind(random, "logit", row)) {
    case 0:
      return -near_end;
    case 1:
      return near_end;
    case 2:
      return far * UnitValue(draw);
    case 3:  // Constant.
      return 8 * whole.Normal();
    case 4:  // Rising or falling, by hundreds.
      return -600.0f * (row / 8 % 2 == 0 ? width - column : column + 1) / width;
    case 5:  // Flat, but for one near the end.
      return draw.Normal() / 2 + (column == width - 1 - whole.Below(width / 16 + 1) ? 128 : 0);
    case 6:  // Mostly tied at zero, as after a ReLU.
      return draw.Chance(1.0f / 16) ? 4 * draw.Normal() : 0;
    default:  // Negative, and most are masked by a large number.
      return draw.Chance(0.25f) ? -20 - 4 * fabsf(draw.Normal()) : -near_end;
  }
}

// Codes in [-128, 127]. The products of two such rows have sums as large as can be, and partial
// sums that are large although the whole is zero.
__device__ inline int EdgeInt8Code(Random random, Purpose purpose, int i, int width) {
  const int column = i % width;
  const int mirrored = min(column, width - 1 - column);
  const int large = 120 + random(purpose, i - column + mirrored).Below(8);
  const Draw draw = random(purpose, i);
  switch (RowKind(random, purpose, i / width)) {
    case 0:
      return -128;
    case 1:
      return 127;
    case 2:
      return 120 + draw.Below(8);
    case 3:
      return -128 + draw.Below(8);
    case 4:
      return column == mirrored ? large : -large;
    case 5:
      return -128 + 256 * column / width;
    case 6:
      return draw.Chance(1.0f / 16) ? Int8Code(draw) : 0;
    default:
      return Int8Code(draw);
  }
}

// In [0, count), and at each end for about one draw in six.
__device__ inline int EdgeIndex(Draw draw, int count) {
  return draw.Normal() < -1 ? 0 : draw.Normal() > 1 ? count - 1 : draw.Below(count);
}
