#include "graders/problems.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <set>

namespace kernelgate {
namespace {

constexpr int kSmallShapes = 8;
constexpr int kLargeProblems = 2;
constexpr int kAttempts = 200;
constexpr int kCandidates = 32;
constexpr int kShrinkings = 64;

struct Budget {
  double elements;
  double output_elements;
  double rows;
  double operations;
};
// Outputs and rows are kept fewer because a kernel may spend a whole block on each.
constexpr Budget kSmall = {0x1p17, 0x1p14, 0x1p7, 0x1p21};
constexpr Budget kLarge = {0x1p27, 0x1p27, 0x1p27, 0x1p35};

// The largest share that the problem takes of any part of the budget.
double Share(const Task& task, const v1::Problem& problem, const Budget& budget) {
  double elements = 0;
  double outputs = 0;
  for (const BufferShape& buffer : task.Buffers(problem)) {
    elements += static_cast<double>(buffer.elements);
    if (buffer.is_output) outputs += static_cast<double>(buffer.elements);
  }
  const auto rows = static_cast<double>(Task::Evaluate(task.definition.rows(), problem));
  return std::max({elements / budget.elements, outputs / budget.output_elements, rows / budget.rows,
                   task.WorkOf(problem).operations / budget.operations});
}

class Chooser {
 public:
  Chooser(const Task& task, int64_t seed) : task_(task), random_(seed) {}

  int Below(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  // Distributions take turns, so that each gets its share.
  v1::Problem Dress(v1::Problem problem) {
    const auto& distributions = task_.definition.distributions();
    problem.set_distribution(distributions[turn_++ % distributions.size()].name());
    return WithRandomScalars(std::move(problem));
  }

  v1::Problem WithRandomScalars(v1::Problem problem) {
    for (int i = 0; i < problem.scalars_size(); ++i) {
      const auto& values = task_.definition.scalars(i).values();
      problem.mutable_scalars(i)->set_value(values[Below(values.size())]);
    }
    return problem;
  }

  v1::Problem Least() const {
    std::vector<int32_t> sizes;
    for (const auto& dimension : task_.definition.dimensions()) sizes.push_back(dimension.min());
    return Snap(task_.MakeProblem(sizes, ""));
  }

  // A shape that takes from `least_share` to all of the budget, or failing that any within it.
  // `pinned` is a dimension to hold at its maximum, or -1.
  std::optional<v1::Problem> Random(const Budget& budget, double least_share, int pinned = -1) {
    std::optional<v1::Problem> fallback;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      // Some shapes are all powers of two, to reach a kernel's fast path.
      const bool round = Below(5) == 0;
      std::vector<double> exponents;
      for (const auto& dimension : task_.definition.dimensions()) {
        exponents.push_back(Uniform(std::log2(dimension.min()), std::log2(dimension.max() + 1.0)));
      }
      // With many dimensions hardly any shape fits by chance, so it is shrunk until it does.
      for (int step = 0; step < kShrinkings; ++step) {
        v1::Problem problem = Shape(exponents, round, pinned);
        const bool valid = task_.Contains(problem);
        const double share = valid ? Share(task_, problem, budget) : 8;
        if (share <= 1) fallback = std::move(problem);
        if (share <= 1 && share >= least_share) return fallback;
        if (share <= 1) break;
        const int i = Below(static_cast<int>(exponents.size()));
        const double room = exponents[i] - std::log2(task_.definition.dimensions(i).min());
        exponents[i] -= Uniform(0, std::min(room, 1 + std::log2(share)));
      }
    }
    return fallback;
  }

  // Of several small shapes, the one that is longest in this dimension.
  std::optional<v1::Problem> Longest(int dimension) {
    const auto size = [dimension](const v1::Problem& one) {
      return one.dimensions(dimension).size();
    };
    std::optional<v1::Problem> best;
    for (int candidate = 0; candidate < kCandidates; ++candidate) {
      std::optional<v1::Problem> problem = Random(kSmall, 0.25);
      if (!problem) break;
      if (!best || size(*problem) > size(*best)) best = std::move(problem);
    }
    return best;
  }

  // A small shape that is narrow in no dimension: the narrowest grows, for as long as any can.
  std::optional<v1::Problem> Broad() {
    v1::Problem problem = Least();
    std::set<int> stuck;
    while (static_cast<int>(stuck.size()) < problem.dimensions_size()) {
      std::pair<double, int> narrowest = {HUGE_VAL, 0};
      for (int i = 0; i < problem.dimensions_size(); ++i) {
        const double least = std::max(task_.definition.dimensions(i).min(), Unit(i, problem));
        if (!stuck.contains(i))
          narrowest = std::min(narrowest, {problem.dimensions(i).size() / least, i});
      }
      const int i = narrowest.second;
      v1::Problem grown = problem;
      const double size = std::min(problem.dimensions(i).size() * Uniform(1, 2), 0x1p30);
      grown.mutable_dimensions(i)->set_size(static_cast<int32_t>(size) + 1);
      // A multiple of this dimension stays the same multiple.
      for (int j = 0; j < grown.dimensions_size(); ++j) {
        if (j == i || Unit(j, problem) <= 0) continue;
        grown.mutable_dimensions(j)->set_size(problem.dimensions(j).size() / Unit(j, problem) *
                                              Unit(j, grown));
      }
      grown = Snap(std::move(grown));
      stuck.insert(i);
      if (!task_.Contains(grown) || Share(task_, grown, kSmall) > 1) continue;
      if (grown.dimensions(i).size() <= problem.dimensions(i).size()) continue;
      problem = std::move(grown);
      stuck.clear();
    }
    if (!task_.Contains(problem) || Share(task_, problem, kSmall) > 1) return Random(kSmall, 0.25);
    return problem;
  }

  std::optional<v1::Problem> Neighbour(const v1::Problem& timed) {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      v1::Problem problem = timed;
      const int i = Below(problem.dimensions_size());
      const int steps = (1 + Below(3)) * (Below(2) == 0 ? -1 : 1);
      problem.mutable_dimensions(i)->set_size(problem.dimensions(i).size() +
                                              steps * Unit(i, timed));
      if (task_.Contains(problem)) return problem;
    }
    return std::nullopt;
  }

 private:
  int32_t Unit(int dimension, const v1::Problem& problem) const {
    const std::string& multiple = task_.definition.dimensions(dimension).multiple_of();
    return multiple.empty() ? 1 : static_cast<int32_t>(Task::Evaluate(multiple, problem));
  }

  double Uniform(double low, double high) {
    return std::uniform_real_distribution(low, std::max(low, high))(random_);
  }

  v1::Problem Shape(const std::vector<double>& exponents, bool round, int pinned) const {
    std::vector<int32_t> sizes;
    for (const auto& dimension : task_.definition.dimensions()) {
      const double exponent = exponents[sizes.size()];
      const double size = std::clamp<double>(std::exp2(round ? std::round(exponent) : exponent),
                                             dimension.min(), dimension.max());
      sizes.push_back(static_cast<int>(sizes.size()) == pinned ? dimension.max()
                                                               : static_cast<int32_t>(size));
    }
    return Snap(task_.MakeProblem(sizes, ""));
  }

  // Rounds each size up to its multiple. Twice, since one multiple may be another dimension.
  v1::Problem Snap(v1::Problem problem) const {
    for (int pass = 0; pass < 2; ++pass) {
      for (int i = 0; i < problem.dimensions_size(); ++i) {
        const int32_t unit = std::max(Unit(i, problem), 1);
        const int32_t size = problem.dimensions(i).size();
        problem.mutable_dimensions(i)->set_size(((size - 1) / unit + 1) * unit);
      }
    }
    return problem;
  }

  const Task& task_;
  std::mt19937_64 random_;
  int turn_ = 0;
};

}  // namespace

bool IsSmall(const Task& task, const v1::Problem& problem) {
  return Share(task, problem, kSmall) <= 1;
}

ProblemSet DrawProblems(const Task& task, bool large, int64_t seed) {
  Chooser chooser(task, seed);
  ProblemSet set;
  const auto add = [&](std::optional<v1::Problem> problem) {
    if (problem && task.Contains(*problem))
      set.secret.push_back(chooser.Dress(*std::move(problem)));
  };
  const auto add_with_each_distribution = [&](const std::optional<v1::Problem>& problem) {
    for (int i = 0; i < task.definition.distributions_size(); ++i) add(problem);
  };
  const int dimensions = task.definition.dimensions_size();

  // Random shapes come first, so that most mistakes show on one that is easy to debug. But they are
  // often degenerate, so the others make sure of many rows, long sums and no dimension of one.
  for (int i = 0; i < kSmallShapes - dimensions - 2; ++i) {
    add(chooser.Random(kSmall, i % 2 == 0 ? 0.02 : 0));
  }
  add_with_each_distribution(chooser.Broad());
  for (int i = 0; i < dimensions; ++i) add_with_each_distribution(chooser.Longest(i));
  add(chooser.Least());
  for (int i = 0; i < task.definition.timed_cases_size(); ++i) {
    set.timed.push_back(chooser.WithRandomScalars(task.TimedProblem(i)));
  }
  if (!large) return set;

  for (int i = 0; i < dimensions; ++i) add(chooser.Random(kLarge, 0, i));
  for (int i = 0; i < kLargeProblems; ++i) add(chooser.Random(kLarge, 1.0 / 16));
  for (const v1::Problem& timed : set.timed) add(chooser.Neighbour(timed));
  for (const v1::Problem& timed : set.timed) {
    for (const auto& distribution : task.definition.distributions()) {
      if (distribution.name() == timed.distribution()) continue;
      set.secret.push_back(timed);
      set.secret.back().set_distribution(distribution.name());
    }
  }
  return set;
}

}  // namespace kernelgate
