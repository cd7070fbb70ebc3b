#include "graders/rewards/rewards.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "proto/baseline_names.h"

namespace kernelgate {
namespace {

constexpr char kDefaultReward[] = "log-speedup@1";

// What a speedup or a floor share of this grade would be at the standing time.
double AtStandingTime(const v1::Timing& timing, double ratio) {
  return ratio * (timing.time().median_us() / StandingTime(timing).median_us());
}

std::optional<double> SpeedupOver(const v1::Timing& timing, const std::string& baseline) {
  if (timing.baseline() == baseline) return AtStandingTime(timing, timing.speedup());
  for (const v1::OtherBaseline& other : timing.others()) {
    if (other.name() == baseline) return AtStandingTime(timing, other.speedup());
  }
  return std::nullopt;
}

double PlainSpeedup(const v1::Timing& timing) {
  return 0.3 + AtStandingTime(timing, timing.speedup());
}

double CappedSpeedup(const v1::Timing& timing) {
  return 0.3 + 0.7 * std::min(AtStandingTime(timing, timing.speedup()) / 5, 1.0);
}

double Tier(const v1::Timing& timing) {
  constexpr double kMargin = 1.05;
  if (SpeedupOver(timing, kPyTorchEager) <= kMargin) return 1;
  return SpeedupOver(timing, kPyTorchCompile) <= kMargin ? 2 : 3;
}

double Headroom(const v1::Timing& timing) {
  // In units of the kernel's time.
  const double baseline = AtStandingTime(timing, timing.speedup());
  const double floor = AtStandingTime(timing, timing.floor_share());
  if (baseline <= 1) return 0.3;
  return floor >= 1 ? 1 : 0.3 + 0.7 * (baseline - 1) / (baseline - floor);
}

double LogSpeedup(const v1::Timing& timing) {
  // Straight from 2^-15 to 2^10 times the baseline's speed. Past either end it bends, without a
  // corner, toward a bound that is one tail away.
  constexpr double kTail = 0.05;
  const double line = 0.65 + 0.03 * std::log2(AtStandingTime(timing, timing.speedup()));
  const double straight = std::clamp(line, 0.2, 0.95);
  const double beyond = line - straight;
  return straight + kTail * beyond / (kTail + std::abs(beyond));
}

// A name's versions are in order.
const std::vector<RewardFunction>& AllRewards() {
  static const auto* const kAll = new std::vector<RewardFunction>{
      {"correctness", 1, "1 for a right kernel", 0, 1},
      {"speedup", 1, "0.3 + the speedup", 0, std::nullopt, PlainSpeedup},
      {"capped-speedup", 1, "From 0.3 up to 1, which a speedup of 5 gets", 0, 1, CappedSpeedup},
      {"tiers",
       1,
       "1 if right, 2 if 5% faster than eager PyTorch, 3 if than compiled too",
       -1,
       3,
       Tier,
       {kPyTorchEager, kPyTorchCompile}},
      {"headroom", 1, "From 0.3 at the baseline's time to 1 at the floor", 0, 1, Headroom},
      {"log-speedup", 1, "0.65 at the baseline's speed, and 0.03 more for each doubling", 0, 1,
       LogSpeedup}};
  return *kAll;
}

}  // namespace

const v1::Estimate& StandingTime(const v1::Timing& timing) {
  return timing.has_standing_time() ? timing.standing_time() : timing.time();
}

std::string RewardFunction::FullName() const { return absl::StrCat(name, "@", version); }

absl::StatusOr<double> RewardFunction::Of(const v1::Grade& grade) const {
  if (grade.verdict() != v1::VERDICT_PASSED) return least;
  if (of_timing == nullptr) return *most;
  if (!(StandingTime(grade.timing()).median_us() > 0)) {
    return absl::FailedPreconditionError(absl::StrCat("grade ", grade.id(), " has no time"));
  }
  for (const std::string& baseline : baselines) {
    if (SpeedupOver(grade.timing(), baseline)) continue;
    return absl::FailedPreconditionError(
        absl::StrCat("grade ", grade.id(), " has no speedup over ", baseline,
                     "; send its source again with the reward ", FullName()));
  }
  return of_timing(grade.timing());
}

absl::StatusOr<const RewardFunction*> FindReward(const std::string& name) {
  const std::string wanted = name.empty() ? kDefaultReward : name;
  const RewardFunction* found = nullptr;
  for (const RewardFunction& function : AllRewards()) {
    if (function.name == wanted || function.FullName() == wanted) found = &function;
  }
  if (found != nullptr) return found;
  const auto append = [](std::string* text, const RewardFunction& one) { *text += one.FullName(); };
  return absl::InvalidArgumentError(absl::StrCat("there is no reward \"", Printable(name, 64),
                                                 "\"; there are ",
                                                 absl::StrJoin(AllRewards(), ", ", append)));
}

v1::ListRewardsResponse DescribeRewards() {
  v1::ListRewardsResponse list;
  for (const RewardFunction& function : AllRewards()) {
    v1::RewardFunction& one = *list.add_functions();
    one.set_name(function.name);
    one.set_version(function.version);
    one.set_description(function.description);
    one.set_least(function.least);
    if (function.most) one.set_most(*function.most);
    one.set_is_default(function.FullName() == kDefaultReward);
    one.mutable_baselines()->Add(function.baselines.begin(), function.baselines.end());
  }
  return list;
}

}  // namespace kernelgate
