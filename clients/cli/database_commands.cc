#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/new_file.h"
#include "clients/cli/output.h"

namespace kernelgate::cli {
namespace {

using ChunkReader = std::unique_ptr<grpc::ClientReader<v1::FileChunk>>;

absl::Status Download(const Arguments& arguments,
                      const std::function<ChunkReader(AdminStub&, grpc::ClientContext*)>& start,
                      const ByteSink& sink) {
  absl::Status written;
  const absl::Status received =
      CallAdmin(arguments, [&](AdminStub& stub, grpc::ClientContext* context) {
        const ChunkReader reader = start(stub, context);
        for (v1::FileChunk chunk; reader->Read(&chunk);) {
          if (written.ok()) written = sink(chunk.data());
          if (!written.ok()) context->TryCancel();
        }
        return reader->Finish();
      });
  return written.ok() ? received : written;
}

absl::Status ToStandardOutput(absl::string_view bytes) {
  std::cout << bytes << std::flush;
  return std::cout ? absl::OkStatus() : SystemError("cannot write the result");
}

// There is no "m": taking months for minutes would delete nearly everything.
absl::StatusOr<int64_t> ParseAgeSeconds(const std::string& age) {
  const std::map<std::string, int64_t> units = {
      {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}, {"w", 7 * 86'400}};
  const size_t digits = std::min(age.find_first_not_of("0123456789"), age.size());
  const auto unit = units.find(age.substr(digits));
  int32_t count = 0;
  if (unit != units.end() && absl::SimpleAtoi(age.substr(0, digits), &count)) {
    return count * unit->second;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", age, "\" is not an age: that is a whole number and s, min, h, d or w, as in 30d"));
}

}  // namespace

ExitCode Backup(const Arguments& arguments) {
  if (arguments.output == "-") {
    return Fail(absl::InvalidArgumentError("a backup goes to a file, not to standard output"));
  }
  const std::string log = arguments.output + "-wal";
  if (!Exists(arguments.output) && Exists(log)) {
    return Fail(absl::InvalidArgumentError(
        log + " is left from another database, and SQLite would apply it to the backup"));
  }
  const absl::Status status = WriteNewFile(arguments.output, [&](const ByteSink& sink) {
    return Download(
        arguments,
        [](AdminStub& stub, grpc::ClientContext* context) { return stub.Backup(context, {}); },
        sink);
  });
  return status.ok() ? kSuccess : Fail(status);
}

ExitCode Prune(const Arguments& arguments) {
  const absl::StatusOr<int64_t> seconds = ParseAgeSeconds(arguments.older_than);
  if (!seconds.ok()) return Fail(seconds.status());
  v1::PruneTrialsRequest request;
  request.mutable_older_than()->set_seconds(*seconds);
  request.set_dry_run(arguments.dry_run);
  v1::PruneTrialsResponse pruned;
  const absl::Status status =
      CallAdmin(arguments, [&](AdminStub& stub, grpc::ClientContext* context) {
        return stub.PruneTrials(context, request, &pruned);
      });
  if (!status.ok()) return Fail(status);
  return Print(
      arguments, pruned,
      absl::StrCat(arguments.dry_run ? "would prune " : "pruned ", WithCommas(pruned.trials()),
                   pruned.trials() == 1 ? " trial" : " trials", " of ", WithCommas(pruned.grades()),
                   pruned.grades() == 1 ? " grade\n" : " grades\n"));
}

ExitCode Export(const Arguments& arguments) {
  const bool csv = arguments.format.empty() ? absl::EndsWithIgnoreCase(arguments.output, ".csv")
                                            : arguments.format == "csv";
  v1::ExportRequest request;
  request.set_format(csv ? v1::ExportRequest::FORMAT_CSV : v1::ExportRequest::FORMAT_JSON_LINES);
  request.set_trials(arguments.export_trials);
  request.set_sources(arguments.export_sources);
  const auto fill = [&](const ByteSink& sink) {
    return Download(
        arguments,
        [&](AdminStub& stub, grpc::ClientContext* context) {
          return stub.Export(context, request);
        },
        sink);
  };
  const bool printed = arguments.output.empty() || arguments.output == "-";
  if (printed) MakeStandardOutputPrivate();
  const absl::Status status =
      printed ? fill(ToStandardOutput) : WriteNewFile(arguments.output, fill);
  return status.ok() ? kSuccess : Fail(status);
}

}  // namespace kernelgate::cli
