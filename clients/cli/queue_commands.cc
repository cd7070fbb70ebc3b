// The commands that hand sources to a server's queue, and fetch their grades later.

#include <grpcpp/grpcpp.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "clients/cli/terminal.h"
#include "compiler/source.h"
#include "server/limits.h"

namespace kernelgate::cli {
namespace {

absl::StatusOr<v1::SubmitSourcesRequest> ReadBatch(const Arguments& arguments) {
  v1::SubmitSourcesRequest batch;
  for (const std::string& file : arguments.files) {
    // One byte past the limit is enough for the server to refuse it.
    const absl::StatusOr<std::string> source =
        ReadFile(file == "-" ? "/dev/stdin" : file, kMaxSourceBytes + 1);
    if (!source.ok()) return absl::InvalidArgumentError(source.status().message());
    v1::GradeSourceRequest& request = *batch.add_sources();
    request.set_task(Printable(arguments.task));
    request.set_source(*source);
    request.set_file_name(Printable(file));
    request.set_baseline(Printable(arguments.baseline));
    request.set_route(Printable(arguments.route));
    request.set_thorough(arguments.thorough);
    request.set_request_id(Printable(arguments.request_id));
    if (!arguments.request_id.empty() && arguments.files.size() > 1) {
      absl::StrAppend(request.mutable_request_id(), "/", batch.sources_size());
    }
    // Here too, since gRPC would refuse a far larger batch in its own words.
    KG_RETURN_IF_ERROR(CheckBatch(batch));
  }
  return batch;
}

}  // namespace

ExitCode Submit(const Arguments& arguments) {
  const absl::StatusOr<v1::SubmitSourcesRequest> batch = ReadBatch(arguments);
  if (!batch.ok()) return Fail(batch.status());
  v1::SubmitSourcesResponse response;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.SubmitSources(context, *batch, &response);
  });
  if (!status.ok()) return Fail(status);
  return Print(arguments, response, absl::StrJoin(response.ids(), "\n") + "\n");
}

ExitCode Wait(const Arguments& arguments) {
  v1::GetGradeRequest request;
  request.set_id(arguments.grade);
  v1::Grade grade;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    const ProgressLine line;
    line.Show(0, "waiting");
    return stub.WaitGrade(context, request, &grade);
  });
  if (!status.ok()) return Fail(status);
  return Print(arguments, grade, FormatGrade(grade, Style::For(stdout)),
               ExitCodeOf(grade.verdict()));
}

}  // namespace kernelgate::cli
