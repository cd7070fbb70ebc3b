// `kernelgate eval`: grades models' completions, and compares the models.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/batches.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/connection/request.h"
#include "clients/cli/eval/samples.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/training_report.h"
#include "graders/rewards/evaluation.h"

namespace kernelgate::cli {
namespace {

struct EvalArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command
        .add_option("FILE", file,
                    "JSON Lines with task, completion and perhaps model, or - for standard input")
        ->required();
    AddRequestFlags(command, request);
    for (CLI::Option* list : {command.add_option("--k", ks, "For pass@k; 1,5,10 by default")
                                  ->check(CLI::Range(1, 1'000'000)),
                              command.add_option("--p", ps, "Speedups for fast_p; 1,2 by default")
                                  ->check(CLI::Range(0.0, 1e6))}) {
      list->type_name("NUMBERS")->delimiter(',')->allow_extra_args(false);
    }
  }

  ConnectionOptions connection;
  OutputOptions output;
  RequestOptions request;
  std::string file;
  std::vector<int> ks = {1, 5, 10};
  std::vector<double> ps = {1, 2};
};

absl::StatusOr<std::map<std::string, std::string>> FamiliesByTask(
    Connection& connection, const std::vector<Sample>& samples) {
  std::map<std::string, std::string> families;
  for (const Sample& sample : samples) {
    if (families.contains(sample.task)) continue;
    v1::GetTaskRequest request;
    request.set_name(Printable(sample.task));
    v1::Task task;
    const absl::Status found = connection.Call([&](Stub& stub, grpc::ClientContext* context) {
      return stub.GetTask(context, request, &task);
    });
    if (absl::IsNotFound(found)) {
      return absl::NotFoundError(absl::StrCat("line ", sample.line, ": ", found.message()));
    }
    KG_RETURN_IF_ERROR(found);
    families[sample.task] = task.definition().family();
  }
  return families;
}

absl::StatusOr<v1::Evaluation> RunEvaluation(const EvalArguments& arguments) {
  const absl::StatusOr<std::string> bytes =
      ReadFile(arguments.file == "-" ? "/dev/stdin" : arguments.file);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  KG_ASSIGN_OR_RETURN(std::vector<Sample> samples, ParseSamples(*bytes));
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(arguments.connection));
  KG_ASSIGN_OR_RETURN(const auto families, FamiliesByTask(connection, samples));
  std::vector<v1::GradeSourceRequest> requests;
  for (Sample& sample : samples) {
    v1::GradeSourceRequest& request = requests.emplace_back(RequestWithOptions(arguments.request));
    request.set_task(sample.task);
    request.set_source(std::move(sample.completion));
    request.set_completion(true);
    if (arguments.request.run) request.set_model(sample.model);
  }
  KG_ASSIGN_OR_RETURN(const std::vector<v1::BatchResult> results, GradeAll(connection, requests));

  std::vector<GradedSample> graded;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (!results[i].has_grade()) continue;
    graded.push_back({samples[i].model, families.at(samples[i].task), results[i].grade()});
  }
  v1::Evaluation evaluation = Evaluate(graded, arguments.ks, arguments.ps);
  for (size_t i = 0; i < samples.size(); ++i) {
    v1::Evaluation::Completion& completion = *evaluation.add_completions();
    completion.set_line(samples[i].line);
    completion.set_id(results[i].grade().id());
    completion.set_failure(results[i].failure().message());
  }
  return evaluation;
}

ExitCode Eval(const EvalArguments& arguments) {
  const absl::StatusOr<v1::Evaluation> evaluation = RunEvaluation(arguments);
  if (!evaluation.ok()) return Fail(evaluation.status());
  ExitCode code =
      Print(arguments.output, *evaluation, FormatEvaluation(*evaluation, Style::For(stdout)));
  for (const v1::Evaluation::Completion& completion : evaluation->completions()) {
    if (completion.id() != 0) continue;
    code = Fail(absl::InternalError(
        absl::StrCat("line ", completion.line(), " is left out: ", completion.failure())));
  }
  return code;
}

}  // namespace

Command EvalCommand() {
  return MakeCommand("eval", "Grade models' completions, and compare the models", Eval);
}

}  // namespace kernelgate::cli
