// `kernelgate submit`, `wait` and `cancel`: hand sources to a server's queue, and fetch or cancel
// their grades later.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/connection/request.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/terminal.h"
#include "server/rpc/limits.h"

namespace kernelgate::cli {
namespace {

struct SubmitArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection, RunningServer::kRequired);
    AddJsonFlag(command, output);
    AddTaskArgument(command, source.task);
    command.add_option("FILE", files, "The sources, or - for standard input")->required();
    AddRequestFlags(command, request);
    AddSourceFlags(command, source);
  }

  ConnectionOptions connection;
  OutputOptions output;
  RequestOptions request;
  SourceOptions source;
  std::vector<std::string> files;
};

absl::StatusOr<v1::SubmitSourcesRequest> ReadBatch(const SubmitArguments& arguments) {
  v1::SubmitSourcesRequest batch;
  for (const std::string& file : arguments.files) {
    v1::GradeSourceRequest& request = *batch.add_sources();
    KG_ASSIGN_OR_RETURN(request, ReadRequest(arguments.request, arguments.source, file));
    if (!arguments.source.request_id.empty() && arguments.files.size() > 1) {
      absl::StrAppend(request.mutable_request_id(), "/", batch.sources_size());
    }
    // Here too, since gRPC would refuse a far larger batch in its own words.
    KG_RETURN_IF_ERROR(CheckBatch(batch));
  }
  return batch;
}

ExitCode Submit(const SubmitArguments& arguments) {
  const absl::StatusOr<v1::SubmitSourcesRequest> batch = ReadBatch(arguments);
  if (!batch.ok()) return Fail(batch.status());
  v1::SubmitSourcesResponse response;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.SubmitSources(context, *batch, &response);
      });
  if (!status.ok()) return Fail(status);
  return Print(arguments.output, response, absl::StrJoin(response.ids(), "\n") + "\n");
}

struct WaitArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command.add_option("GRADE", grade, "A submission's number")->required();
    AddFeedbackFlag(command, output);
  }

  ConnectionOptions connection;
  OutputOptions output;
  int64_t grade = 0;
};

ExitCode Wait(const WaitArguments& arguments) {
  v1::GetGradeRequest request;
  request.set_id(arguments.grade);
  v1::Grade grade;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        const ProgressLine line;
        line.Show(0, "waiting");
        return stub.WaitGrade(context, request, &grade);
      });
  if (!status.ok()) return Fail(status);
  return PrintGrade(arguments.output, grade);
}

struct CancelArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection, RunningServer::kRequired);
    AddJsonFlag(command, output);
    command.add_option("GRADE", grades, "Submissions' numbers")->required();
  }

  ConnectionOptions connection;
  OutputOptions output;
  std::vector<int64_t> grades;
};

ExitCode Cancel(const CancelArguments& arguments) {
  v1::SubmissionIds request;
  request.mutable_ids()->Add(arguments.grades.begin(), arguments.grades.end());
  v1::CancelSubmissionsResponse response;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.CancelSubmissions(context, request, &response);
      });
  if (!status.ok()) return Fail(status);
  const std::set<int64_t> cancelled(response.cancelled().begin(), response.cancelled().end());
  std::string text;
  for (const int64_t id : arguments.grades) {
    absl::StrAppend(
        &text, id, cancelled.contains(id) ? " is cancelled\n" : " has ended, or is still wanted\n");
  }
  return Print(arguments.output, response, text);
}

}  // namespace

Command SubmitCommand() {
  return MakeCommand("submit", "Queue files on a server, and print their numbers", Submit);
}

Command WaitCommand() {
  return MakeCommand("wait", "Print a submission's grade once it has one", Wait);
}

Command CancelCommand() { return MakeCommand("cancel", "Withdraw what was submitted", Cancel); }

}  // namespace kernelgate::cli
