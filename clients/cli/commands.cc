#include "clients/cli/commands.h"

#include <grpcpp/grpcpp.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "clients/cli/request.h"
#include "clients/cli/terminal.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/doctor.h"

namespace kernelgate::cli {
namespace {

grpc::Status GradeWithProgress(Stub& stub, grpc::ClientContext* context,
                               const v1::GradeSourceRequest& request, const ProgressLine& line,
                               v1::Grade& grade) {
  const auto reader = stub.GradeSourceWithProgress(context, request);
  v1::GradeUpdate update;
  while (reader->Read(&update)) {
    if (update.has_grade()) grade = update.grade();
    if (!update.has_progress()) continue;
    const v1::Progress& step = update.progress();
    const double within_gate = static_cast<double>(step.done()) / std::max(step.total(), 1);
    line.Show((static_cast<int>(step.gate()) - 1 + within_gate) / 3,
              absl::StrCat("gate ", step.gate(), ": ", Printable(step.activity())));
  }
  return reader->Finish();
}

using GradeCall =
    std::function<grpc::Status(Stub&, grpc::ClientContext*, const ProgressLine&, v1::Grade&)>;

// Makes the call behind a line of progress, and prints its grade.
ExitCode AwaitGrade(const Arguments& arguments, const std::string& activity,
                    const GradeCall& call) {
  v1::Grade grade;
  absl::Status status;
  {
    const ProgressLine line;
    line.Show(0, activity);
    status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
      return call(stub, context, line, grade);
    });
  }
  if (!status.ok()) return Fail(status);
  return PrintGrade(arguments, grade);
}

}  // namespace

ExitCode Grade(const Arguments& arguments) {
  absl::StatusOr<v1::GradeSourceRequest> request = ReadRequest(arguments, arguments.file);
  if (!request.ok()) return Fail(request.status());
  // Who grades a file on their own machine means to see it run.
  if (arguments.server.empty()) request->set_fresh(true);
  return AwaitGrade(
      arguments, "starting",
      [&](Stub& stub, grpc::ClientContext* context, const ProgressLine& line, v1::Grade& grade) {
        return GradeWithProgress(stub, context, *request, line, grade);
      });
}

ExitCode Compile(const Arguments& arguments) {
  const absl::StatusOr<v1::GradeSourceRequest> read = ReadRequest(arguments, arguments.file);
  if (!read.ok()) return Fail(read.status());
  v1::CompileSourceRequest request;
  request.set_task(read->task());
  request.set_source(read->source());
  request.set_file_name(read->file_name());
  request.set_route(read->route());
  request.set_target(Printable(arguments.target));
  return AwaitGrade(arguments, "compiling",
                    [&](Stub& stub, grpc::ClientContext* context, const ProgressLine&,
                        v1::Grade& grade) { return stub.CompileSource(context, request, &grade); });
}

ExitCode Tasks(const Arguments& arguments) {
  absl::StatusOr<Link> link = Link::Open(arguments);
  const absl::StatusOr<v1::ListTasksResponse> list = link.ok() ? link->ListTasks() : link.status();
  return list.ok() ? Print(arguments, *list, FormatTasks(*list)) : Fail(list.status());
}

ExitCode Show(const Arguments& arguments) {
  v1::GetGradeRequest request;
  request.set_id(arguments.grade);
  v1::Grade grade;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.GetGrade(context, request, &grade);
  });
  if (!status.ok()) return Fail(status);
  const Style style = Style::For(stdout);
  return Print(arguments, grade,
               FormatGrade(grade, style) +
                   (grade.trials().empty() ? "" : "\n" + FormatTrials(grade, style)));
}

ExitCode Prompt(const Arguments& arguments) {
  v1::GetTaskRequest request;
  request.set_name(Printable(arguments.task));
  v1::Task task;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.GetTask(context, request, &task);
  });
  if (!status.ok()) return Fail(status);
  return Print(arguments, task, task.prompt());
}

ExitCode Replay(const Arguments& arguments) {
  v1::ReplayTrialRequest request;
  request.set_grade_id(arguments.grade);
  if (arguments.trial) request.set_trial_number(*arguments.trial);
  if (arguments.seed) request.set_seed(*arguments.seed);
  v1::ReplayTrialResponse replay;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.ReplayTrial(context, request, &replay);
  });
  if (!status.ok()) return Fail(status);
  return Print(arguments, replay, FormatReplay(replay, Style::For(stdout)),
               ExitCodeOf(replay.replayed().verdict()));
}

ExitCode Doctor(const Arguments& arguments) {
  const Style style = Style::For(stdout);
  std::vector<std::vector<std::string>> table;
  ExitCode code = kSuccess;
  for (const Checkup& checkup : RunDoctor(arguments.local)) {
    const Tone tone = checkup.state == Checkup::State::kGood   ? Tone::kGood
                      : checkup.state == Checkup::State::kNote ? Tone::kNote
                                                               : Tone::kBad;
    if (tone == Tone::kBad) code = kNotGraded;
    table.push_back({style.Mark(tone) + " " + checkup.subject, checkup.detail});
  }
  std::cout << Tabulate(table, "ll", "");
  return code;
}

}  // namespace kernelgate::cli
