// Rewards for grades that a trainer compares with each other.
//
// Group-relative training divides by the group's spread, so in a group of equal kernels any noise
// becomes a full-sized advantage. Kernels that cannot be told apart therefore get one reward.
// A tie's times differ by no more than the width of the narrowest interval among them.

#ifndef KERNELGATE_GRADERS_REWARDS_GROUPS_H_
#define KERNELGATE_GRADERS_REWARDS_GROUPS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "graders/rewards/rewards.h"

namespace kernelgate {

// As in ScoreGradesRequest.
struct ScoreOptions {
  bool allow_emulator = false;
  bool skip_unsupported = false;
};

// One for each grade, whatever their order. Errors are as in RewardFunction::Of.
absl::StatusOr<std::vector<v1::Reward>> ScoreGroup(const std::vector<v1::Grade>& grades,
                                                   const RewardFunction& function,
                                                   const ScoreOptions& options = {});

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REWARDS_GROUPS_H_
