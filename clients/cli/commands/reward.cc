// `kernelgate reward`: turns a group of grades into rewards, or lists the reward functions.

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/training_report.h"

namespace kernelgate::cli {
namespace {

struct RewardArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command.add_option("GRADE", grades, "One group's grades; with none, list the rewards");
    command.add_option("--reward", reward, "NAME or NAME@VERSION")->type_name("NAME");
    command.add_flag("--allow-emulator", allow_emulator,
                     "Give the emulator's grades the reward correctness");
    command.add_flag("--skip-unsupported", skip_unsupported,
                     "Give UNSUPPORTED no reward, in place of a wrong kernel's");
  }

  ConnectionOptions connection;
  OutputOptions output;
  std::vector<int64_t> grades;
  std::string reward;
  bool allow_emulator = false;
  bool skip_unsupported = false;
};

ExitCode Reward(const RewardArguments& arguments) {
  if (arguments.grades.empty()) {
    v1::ListRewardsResponse list;
    const absl::Status status =
        Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
          return stub.ListRewards(context, {}, &list);
        });
    return status.ok() ? Print(arguments.output, list, FormatRewardFunctions(list)) : Fail(status);
  }
  v1::ScoreGradesRequest request;
  request.add_groups()->mutable_ids()->Add(arguments.grades.begin(), arguments.grades.end());
  request.set_reward(Printable(arguments.reward));
  request.set_allow_emulator(arguments.allow_emulator);
  request.set_skip_unsupported(arguments.skip_unsupported);
  v1::ScoreGradesResponse scores;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.ScoreGrades(context, request, &scores);
      });
  return status.ok() ? Print(arguments.output, scores, FormatRewards(scores)) : Fail(status);
}

}  // namespace

Command RewardCommand() {
  return MakeCommand("reward", "Print the rewards of a group of grades", Reward);
}

}  // namespace kernelgate::cli
