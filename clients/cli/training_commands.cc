// The commands that turn grades into rewards, and completions into a comparison of models.

#include <grpcpp/grpcpp.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/batches.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/request.h"
#include "clients/cli/samples.h"
#include "clients/cli/training_report.h"
#include "graders/rewards/evaluation.h"

namespace kernelgate::cli {
namespace {

absl::StatusOr<std::map<std::string, std::string>> FamiliesByTask(
    Link& link, const std::vector<Sample>& samples) {
  std::map<std::string, std::string> families;
  for (const Sample& sample : samples) {
    if (families.contains(sample.task)) continue;
    v1::GetTaskRequest request;
    request.set_name(Printable(sample.task));
    v1::Task task;
    const absl::Status found = link.Call([&](Stub& stub, grpc::ClientContext* context) {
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

absl::StatusOr<v1::Evaluation> RunEvaluation(const Arguments& arguments) {
  const absl::StatusOr<std::string> bytes =
      ReadFile(arguments.file == "-" ? "/dev/stdin" : arguments.file);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  KG_ASSIGN_OR_RETURN(std::vector<Sample> samples, ParseSamples(*bytes));
  KG_ASSIGN_OR_RETURN(Link link, Link::Open(arguments));
  KG_ASSIGN_OR_RETURN(const auto families, FamiliesByTask(link, samples));
  std::vector<v1::GradeSourceRequest> requests;
  for (Sample& sample : samples) {
    v1::GradeSourceRequest& request = requests.emplace_back(RequestWithOptions(arguments));
    request.set_task(sample.task);
    request.set_source(std::move(sample.completion));
    request.set_completion(true);
    if (arguments.run) request.set_model(sample.model);
  }
  KG_ASSIGN_OR_RETURN(const std::vector<v1::BatchResult> results, GradeAll(link, requests));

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

}  // namespace

ExitCode Reward(const Arguments& arguments) {
  if (arguments.grades.empty()) {
    v1::ListRewardsResponse list;
    const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
      return stub.ListRewards(context, {}, &list);
    });
    return status.ok() ? Print(arguments, list, FormatRewardFunctions(list)) : Fail(status);
  }
  v1::ScoreGradesRequest request;
  request.add_groups()->mutable_ids()->Add(arguments.grades.begin(), arguments.grades.end());
  request.set_reward(Printable(arguments.reward));
  request.set_allow_emulator(arguments.allow_emulator);
  request.set_skip_unsupported(arguments.skip_unsupported);
  v1::ScoreGradesResponse scores;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.ScoreGrades(context, request, &scores);
  });
  return status.ok() ? Print(arguments, scores, FormatRewards(scores)) : Fail(status);
}

ExitCode Eval(const Arguments& arguments) {
  const absl::StatusOr<v1::Evaluation> evaluation = RunEvaluation(arguments);
  if (!evaluation.ok()) return Fail(evaluation.status());
  ExitCode code = Print(arguments, *evaluation, FormatEvaluation(*evaluation, Style::For(stdout)));
  for (const v1::Evaluation::Completion& completion : evaluation->completions()) {
    if (completion.id() != 0) continue;
    code = Fail(absl::InternalError(
        absl::StrCat("line ", completion.line(), " is left out: ", completion.failure())));
  }
  return code;
}

}  // namespace kernelgate::cli
