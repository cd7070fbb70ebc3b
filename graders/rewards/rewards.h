// The reward functions. A version's values never change: a change is a new version, beside the old.

#ifndef KERNELGATE_GRADERS_REWARDS_REWARDS_H_
#define KERNELGATE_GRADERS_REWARDS_REWARDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/v1/grade.pb.h"
#include "kernelgate/v1/reward.pb.h"

namespace kernelgate {

struct RewardFunction {
  // NAME@VERSION
  std::string FullName() const;

  // `least` for every verdict but PASSED. FAILED_PRECONDITION if the grade passed, and lacks a
  // time or a baseline that is needed.
  absl::StatusOr<double> Of(const v1::Grade& grade) const;

  std::string name;
  int version = 1;
  std::string description;
  double least = 0;
  std::optional<double> most;
  double (*of_timing)(const v1::Timing&) = nullptr;  // If null, a right kernel gets `most`.
  std::vector<std::string> baselines = {};
};

// NAME@VERSION, NAME for its latest version, or empty for the default. Else INVALID_ARGUMENT.
absl::StatusOr<const RewardFunction*> FindReward(const std::string& name);

v1::ListRewardsResponse DescribeRewards();

// The time that counts, which sending the same code again does not change.
const v1::Estimate& StandingTime(const v1::Timing& timing);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REWARDS_REWARDS_H_
