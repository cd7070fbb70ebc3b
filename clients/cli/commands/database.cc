// `kernelgate backup`, `prune` and `export`: the upkeep of a server's database.

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/output/new_file.h"
#include "clients/cli/output/print.h"

namespace kernelgate::cli {
namespace {

using ChunkReader = std::unique_ptr<grpc::ClientReader<v1::FileChunk>>;

absl::Status Download(const ConnectionOptions& connection,
                      const std::function<ChunkReader(AdminStub&, grpc::ClientContext*)>& start,
                      const ByteSink& sink) {
  absl::Status written;
  const absl::Status received =
      CallAdmin(connection, [&](AdminStub& stub, grpc::ClientContext* context) {
        const ChunkReader reader = start(stub, context);
        for (v1::FileChunk chunk; reader->Read(&chunk);) {
          if (written.ok()) written = sink(chunk.data());
          if (!written.ok()) context->TryCancel();
        }
        return reader->Finish();
      });
  return written.ok() ? received : written;
}

struct BackupArguments {
  void AddFlags(CLI::App& command) {
    AddAdminConnectionFlags(command, connection);
    AddFileFlag(command, "FILE", file, "A new file")->required();
  }

  ConnectionOptions connection;
  std::string file;
};

ExitCode Backup(const BackupArguments& arguments) {
  if (arguments.file == "-") {
    return Fail(absl::InvalidArgumentError("a backup goes to a file, not to standard output"));
  }
  const std::string log = arguments.file + "-wal";
  if (!Exists(arguments.file) && Exists(log)) {
    return Fail(absl::InvalidArgumentError(
        log + " is left from another database, and SQLite would apply it to the backup"));
  }
  const absl::Status status = WriteNewFile(arguments.file, [&](const ByteSink& sink) {
    return Download(
        arguments.connection,
        [](AdminStub& stub, grpc::ClientContext* context) { return stub.Backup(context, {}); },
        sink);
  });
  return status.ok() ? kSuccess : Fail(status);
}

struct PruneArguments {
  void AddFlags(CLI::App& command) {
    AddAdminConnectionFlags(command, connection);
    command.add_option("--older-than", older_than, "A number and s, min, h, d or w: 30d")
        ->type_name("AGE")
        ->required();
    command.add_flag("--dry-run", dry_run, "Only count them");
    AddJsonFlag(command, output);
  }

  ConnectionOptions connection;
  OutputOptions output;
  std::string older_than;
  bool dry_run = false;
};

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

ExitCode Prune(const PruneArguments& arguments) {
  const absl::StatusOr<int64_t> seconds = ParseAgeSeconds(arguments.older_than);
  if (!seconds.ok()) return Fail(seconds.status());
  v1::PruneTrialsRequest request;
  request.mutable_older_than()->set_seconds(*seconds);
  request.set_dry_run(arguments.dry_run);
  v1::PruneTrialsResponse pruned;
  const absl::Status status =
      CallAdmin(arguments.connection, [&](AdminStub& stub, grpc::ClientContext* context) {
        return stub.PruneTrials(context, request, &pruned);
      });
  if (!status.ok()) return Fail(status);
  return Print(
      arguments.output, pruned,
      absl::StrCat(arguments.dry_run ? "would prune " : "pruned ", WithCommas(pruned.trials()),
                   pruned.trials() == 1 ? " trial" : " trials", " of ", WithCommas(pruned.grades()),
                   pruned.grades() == 1 ? " grade\n" : " grades\n"));
}

struct ExportArguments {
  void AddFlags(CLI::App& command) {
    AddAdminConnectionFlags(command, connection);
    command.add_option("--format", format, "jsonl by default, or csv if --output ends in .csv")
        ->check(CLI::IsMember({"jsonl", "csv"}));
    command.add_flag("--trials", trials, "One row for each trial");
    command.add_flag("--sources", sources, "Add the sources")->excludes("--trials");
    AddFileFlag(command, "--output", file, "A new file, in place of standard output");
  }

  ConnectionOptions connection;
  std::string format;
  bool trials = false;
  bool sources = false;
  std::string file;
};

absl::Status ToStandardOutput(absl::string_view bytes) {
  std::cout << bytes << std::flush;
  return std::cout ? absl::OkStatus() : SystemError("cannot write the result");
}

ExitCode Export(const ExportArguments& arguments) {
  const bool csv = arguments.format.empty() ? absl::EndsWithIgnoreCase(arguments.file, ".csv")
                                            : arguments.format == "csv";
  v1::ExportRequest request;
  request.set_format(csv ? v1::ExportRequest::FORMAT_CSV : v1::ExportRequest::FORMAT_JSON_LINES);
  request.set_trials(arguments.trials);
  request.set_sources(arguments.sources);
  const auto fill = [&](const ByteSink& sink) {
    return Download(
        arguments.connection,
        [&](AdminStub& stub, grpc::ClientContext* context) {
          return stub.Export(context, request);
        },
        sink);
  };
  const bool printed = arguments.file.empty() || arguments.file == "-";
  if (printed) MakeStandardOutputPrivate();
  const absl::Status status = printed ? fill(ToStandardOutput) : WriteNewFile(arguments.file, fill);
  return status.ok() ? kSuccess : Fail(status);
}

}  // namespace

Command BackupCommand() {
  return MakeCommand("backup", "Copy the database, even while a server runs", Backup);
}

Command PruneCommand() {
  return MakeCommand("prune", "Delete the passed trials of old grades", Prune);
}

Command ExportCommand() {
  return MakeCommand("export", "Print all grades as JSON Lines or CSV", Export);
}

}  // namespace kernelgate::cli
