// `kernelgate show` and `kernelgate replay`: look at a grade that is stored.

#include <cstdint>
#include <optional>

#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/output/grade_report.h"
#include "clients/cli/output/print.h"

namespace kernelgate::cli {
namespace {

struct ShowArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command.add_option("GRADE", grade, "A grade's number")->required();
  }

  ConnectionOptions connection;
  OutputOptions output;
  int64_t grade = 0;
};

ExitCode Show(const ShowArguments& arguments) {
  v1::GetGradeRequest request;
  request.set_id(arguments.grade);
  v1::Grade grade;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.GetGrade(context, request, &grade);
      });
  if (!status.ok()) return Fail(status);
  const Style style = Style::For(stdout);
  return Print(arguments.output, grade,
               FormatGrade(grade, style) +
                   (grade.trials().empty() ? "" : "\n" + FormatTrials(grade, style)));
}

struct ReplayArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command.add_option("GRADE", grade, "A grade's number")->required();
    command.add_option("--trial", trial, "The trial's number; the last one by default");
    command.add_option("--seed", seed, "The trial's seed")->excludes("--trial");
  }

  ConnectionOptions connection;
  OutputOptions output;
  int64_t grade = 0;
  std::optional<int32_t> trial;
  std::optional<int64_t> seed;
};

ExitCode Replay(const ReplayArguments& arguments) {
  v1::ReplayTrialRequest request;
  request.set_grade_id(arguments.grade);
  if (arguments.trial) request.set_trial_number(*arguments.trial);
  if (arguments.seed) request.set_seed(*arguments.seed);
  v1::ReplayTrialResponse replay;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.ReplayTrial(context, request, &replay);
      });
  if (!status.ok()) return Fail(status);
  return Print(arguments.output, replay, FormatReplay(replay, Style::For(stdout)),
               ExitCodeOf(replay.replayed().verdict()));
}

}  // namespace

Command ShowCommand() { return MakeCommand("show", "Print a stored grade with its trials", Show); }

Command ReplayCommand() { return MakeCommand("replay", "Run one stored trial again", Replay); }

}  // namespace kernelgate::cli
