#include "graders/rewards/groups.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>

#include "base/status_macros.h"

namespace kernelgate {
namespace {

absl::StatusOr<v1::Reward> ScoreAlone(const v1::Grade& grade, const RewardFunction& asked,
                                      const ScoreOptions& options) {
  const bool emulated = grade.environment().device_kind() == v1::DEVICE_KIND_EMULATOR;
  const RewardFunction* function = &asked;
  if (emulated && options.allow_emulator) {
    KG_ASSIGN_OR_RETURN(function, FindReward("correctness@1"));
  }
  v1::Reward reward;
  reward.set_id(grade.id());
  reward.set_function(function->FullName());
  if (emulated && !options.allow_emulator) {
    reward.set_absence(v1::Reward::ABSENCE_EMULATOR);
  } else if (grade.verdict() == v1::VERDICT_UNSUPPORTED && options.skip_unsupported) {
    reward.set_absence(v1::Reward::ABSENCE_UNSUPPORTED);
  } else {
    KG_ASSIGN_OR_RETURN(const double value, function->Of(grade));
    reward.set_value(value);
    reward.set_value_alone(value);
  }
  return reward;
}

// The grades of one machine code, and the time of the middle one.
struct TimedKernel {
  const v1::Estimate* time = nullptr;
  std::vector<size_t> grades;
};

bool IsFaster(const v1::Estimate& a, const v1::Estimate& b) {
  return std::tuple(a.median_us(), a.low_us(), a.high_us()) <
         std::tuple(b.median_us(), b.low_us(), b.high_us());
}

// The fastest is first.
std::vector<TimedKernel> KernelsOf(const std::vector<v1::Grade>& grades,
                                   std::vector<size_t> field) {
  const auto time = [&grades](size_t i) { return &StandingTime(grades[i].timing()); };
  std::sort(field.begin(), field.end(),
            [&](size_t a, size_t b) { return IsFaster(*time(a), *time(b)); });
  std::vector<TimedKernel> kernels;
  std::map<std::string, size_t> by_code;
  for (const size_t i : field) {
    const std::string& code = grades[i].code_sha256();
    const size_t at =
        code.empty() ? kernels.size() : by_code.emplace(code, kernels.size()).first->second;
    if (at == kernels.size()) kernels.emplace_back();
    kernels[at].grades.push_back(i);
  }
  for (TimedKernel& kernel : kernels) kernel.time = time(kernel.grades[kernel.grades.size() / 2]);
  std::sort(kernels.begin(), kernels.end(),
            [](const auto& a, const auto& b) { return IsFaster(*a.time, *b.time); });
  return kernels;
}

// Kernels that are next to each other in order of time.
struct Tie {
  size_t first = 0;
  size_t last = 0;
  // What all of their intervals have in common, and the width of the narrowest.
  double low_us = 0;
  double high_us = 0;
  double noise_us = 0;
};

// Gives each tie's grades. The closest neighbours are joined first, so that a group whose times
// leave gaps is cut at the gaps.
std::vector<std::vector<size_t>> Ties(const std::vector<TimedKernel>& kernels) {
  // A tie is kept at the places of its first and its last kernel.
  std::vector<Tie> ends;
  for (const TimedKernel& kernel : kernels) {
    const v1::Estimate& time = *kernel.time;
    ends.push_back(
        {ends.size(), ends.size(), time.low_us(), time.high_us(), time.high_us() - time.low_us()});
  }
  const auto span = [&kernels](size_t first, size_t last) {
    return kernels[last].time->median_us() - kernels[first].time->median_us();
  };
  std::vector<size_t> gaps(kernels.size() - 1);
  std::iota(gaps.begin(), gaps.end(), 0);
  std::stable_sort(gaps.begin(), gaps.end(),
                   [&](size_t a, size_t b) { return span(a, a + 1) < span(b, b + 1); });
  for (const size_t gap : gaps) {
    const Tie& faster = ends[gap];
    const Tie& slower = ends[gap + 1];
    const Tie both = {faster.first, slower.last, std::max(faster.low_us, slower.low_us),
                      std::min(faster.high_us, slower.high_us),
                      std::min(faster.noise_us, slower.noise_us)};
    // Overlap alone would let a kernel with erratic times join a much faster one.
    if (both.low_us <= both.high_us && span(both.first, both.last) <= both.noise_us) {
      ends[both.first] = ends[both.last] = both;
    }
  }
  std::vector<std::vector<size_t>> ties;
  for (size_t first = 0; first < kernels.size(); first = ends[first].last + 1) {
    std::vector<size_t>& tie = ties.emplace_back();
    for (size_t i = first; i <= ends[first].last; ++i) {
      tie.insert(tie.end(), kernels[i].grades.begin(), kernels[i].grades.end());
    }
  }
  return ties;
}

}  // namespace

absl::StatusOr<std::vector<v1::Reward>> ScoreGroup(const std::vector<v1::Grade>& grades,
                                                   const RewardFunction& function,
                                                   const ScoreOptions& options) {
  std::vector<v1::Reward> rewards;
  // The timed kernels whose times can be compared.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::vector<size_t>>
      fields;
  for (const v1::Grade& grade : grades) {
    KG_ASSIGN_OR_RETURN(const v1::Reward reward, ScoreAlone(grade, function, options));
    if (reward.has_value() && grade.verdict() == v1::VERDICT_PASSED && grade.has_timing()) {
      fields[{grade.task(), grade.task_version(), grade.environment().device(),
              grade.timing().baseline()}]
          .push_back(rewards.size());
    }
    rewards.push_back(reward);
  }
  for (const auto& [key, field] : fields) {
    for (const std::vector<size_t>& tie : Ties(KernelsOf(grades, field))) {
      std::vector<double> values;
      values.reserve(tie.size());
      for (const size_t i : tie) values.push_back(rewards[i].value_alone());
      std::sort(values.begin(), values.end());
      // Not the mean, which for tiers would be no tier.
      for (const size_t i : tie) rewards[i].set_value(values[(values.size() - 1) / 2]);
    }
  }
  return rewards;
}

}  // namespace kernelgate
