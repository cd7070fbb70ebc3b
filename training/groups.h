// Rewards for grades that a trainer compares with each other.
//
// Group-relative training divides by the group's spread, so in a group of equal kernels any noise
// becomes a full-sized advantage. Kernels that cannot be told apart therefore get one reward.

#ifndef KERNELGATE_TRAINING_GROUPS_H_
#define KERNELGATE_TRAINING_GROUPS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "training/rewards.h"

namespace kernelgate {

// One for each grade, whatever their order. Errors are as in RewardFunction::Of.
absl::StatusOr<std::vector<v1::Reward>> ScoreGroup(const std::vector<v1::Grade>& grades,
                                                   const RewardFunction& function,
                                                   bool allow_emulator);

}  // namespace kernelgate

#endif  // KERNELGATE_TRAINING_GROUPS_H_
