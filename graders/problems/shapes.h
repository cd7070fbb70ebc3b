// Draws shapes from a task's domain, each within a budget of size.

#ifndef KERNELGATE_GRADERS_PROBLEMS_SHAPES_H_
#define KERNELGATE_GRADERS_PROBLEMS_SHAPES_H_

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "catalog/task.h"

namespace kernelgate {

struct ShapeBudget {
  double elements;
  double output_elements;
  double rows;
  double operations;
};

// Outputs and rows are kept fewer because a kernel may spend a whole block on each.
inline constexpr ShapeBudget kTinyShape = {0x1p15, 0x1p13, 0x1p5, 0x1p19};
inline constexpr ShapeBudget kSmallShape = {0x1p17, 0x1p14, 0x1p7, 0x1p21};
inline constexpr ShapeBudget kLargeShape = {0x1p27, 0x1p27, 0x1p27, 0x1p35};

// Whether the emulator runs the problem in a moment.
bool IsSmall(const Task& task, const v1::Problem& problem);
// Whether it does so while a GPU times a kernel.
bool IsTiny(const Task& task, const v1::Problem& problem);

// The problems that it returns have the first distribution and the first value of each scalar.
// Those that grow from a shape are in the domain and the budget if that shape is. The task must
// outlive it.
class ShapeChooser {
 public:
  ShapeChooser(const Task& task, int64_t seed) : task_(task), random_(seed) {}

  int Below(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  // Every dimension at its minimum, or failing that a shape near it.
  v1::Problem Least();

  // A shape that takes from `least_share` to all of the budget, or failing that any within it.
  // `pinned` is a dimension to hold at its maximum, or -1.
  std::optional<v1::Problem> Random(const ShapeBudget& budget, double least_share, int pinned = -1);

  // Hardly more than the least, but with no dimension at its minimum, and with `rows` rows, as far
  // as the budget allows.
  v1::Problem Modest(int64_t rows, const ShapeBudget& budget);

  // Grows one dimension as far as it can go, and others only where a limit ties them to it.
  v1::Problem Lengthen(v1::Problem problem, int dimension, const ShapeBudget& budget);
  // Lengthens every dimension in turn, in a secret order.
  v1::Problem LengthenAll(v1::Problem problem, const ShapeBudget& budget);
  // Lengthens the dimensions that add rows, first those whose rows cost the least.
  v1::Problem MostRows(const ShapeBudget& budget);

  // Grows the narrowest dimension, for as long as any can grow. A shape that has half of the
  // budget's elements already stays as it is.
  v1::Problem Broaden(v1::Problem problem, const ShapeBudget& budget);

  // A few steps away in one dimension.
  std::optional<v1::Problem> Neighbour(const v1::Problem& problem);

 private:
  double Uniform(double low, double high);
  std::vector<int> ShuffledDimensions();
  int32_t Unit(int dimension, const v1::Problem& problem) const;
  int64_t Rows(const v1::Problem& problem) const;
  v1::Problem Snap(v1::Problem problem) const;
  v1::Problem Shape(const std::vector<double>& exponents, bool round, int pinned) const;
  // With the dimension `factor` times as large, and at least one step larger, up to its maximum.
  v1::Problem Scaled(const v1::Problem& problem, int dimension, double factor) const;
  // Scales the dimension if the result is larger, valid and within the budget. Returns whether.
  bool Grow(v1::Problem& problem, int dimension, double factor, const ShapeBudget& budget);

  const Task& task_;
  std::mt19937_64 random_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_PROBLEMS_SHAPES_H_
