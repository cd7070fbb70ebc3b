// Rewards and evaluations as text for people.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_TRAINING_REPORT_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_TRAINING_REPORT_H_

#include <string>

#include "clients/cli/output/terminal.h"
#include "kernelgate/v1/evaluation.pb.h"
#include "kernelgate/v1/reward.pb.h"

namespace kernelgate::cli {

std::string FormatRewardFunctions(const v1::ListRewardsResponse& list);
// One line for each grade, starting with its number and its reward.
std::string FormatRewards(const v1::ScoreGradesResponse& scores);
std::string FormatEvaluation(const v1::Evaluation& evaluation, const Style& style);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_TRAINING_REPORT_H_
