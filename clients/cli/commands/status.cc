// `kernelgate status`: a server's queue and workers.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/connection/connection.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/report_parts.h"
#include "proto/describe.h"
#include "proto/wording.h"

namespace kernelgate::cli {
namespace {

struct StatusArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection, RunningServer::kRequired);
    AddJsonFlag(command, output);
  }

  ConnectionOptions connection;
  OutputOptions output;
};

std::string FormatStatus(const v1::ServerStatus& status, const Style& style) {
  std::string text =
      absl::StrCat(WithCommas(status.unfinished()), " unfinished, ", WithCommas(status.running()),
                   " taken up, limit ", WithCommas(status.queue_limit()), "\n");
  if (!status.trouble().empty()) {
    absl::StrAppend(&text, style.Paint(Tone::kBad, "Nothing can be graded now: "),
                    Printable(status.trouble()), "\n");
  }
  std::vector<std::vector<std::string>> table = {
      Heading({"owner", "priority", "unfinished"}, style)};
  for (const v1::ServerStatus::Waiting& waiting : status.waiting()) {
    table.push_back({waiting.owner().empty() ? "-" : Printable(waiting.owner()),
                     DescribePriority(waiting.priority()), WithCommas(waiting.submissions())});
  }
  if (table.size() > 1) absl::StrAppend(&text, "\n", Tabulate(table, "llr"));
  table = {Heading({"worker", "device", "jobs", "busy", "compiles", "waiting"}, style)};
  for (const v1::ServerStatus::Worker& worker : status.workers()) {
    table.push_back({Printable(worker.name()),
                     Printable(DescribeCards(worker.cards(), worker.environment())),
                     absl::StrCat(worker.running(), " of ", worker.slots()),
                     worker.cards() > 0 ? DescribeShare(worker.busy_share()) : "-",
                     absl::StrCat(worker.compiles().running(), " of ", worker.compiles().slots()),
                     WithCommas(worker.compiles().waiting())});
  }
  if (table.size() > 1) absl::StrAppend(&text, "\n", Tabulate(table, "llrrrr"));
  for (const v1::ServerStatus::Worker& worker : status.workers()) {
    if (worker.trouble().empty()) continue;
    absl::StrAppend(&text, "\n", style.Paint(Tone::kNote, Printable(worker.name()) + ": "),
                    Printable(worker.trouble()), "\n");
  }
  return text;
}

ExitCode ShowStatus(const StatusArguments& arguments) {
  v1::ServerStatus report;
  const absl::Status status =
      Call(arguments.connection, [&](Stub& stub, grpc::ClientContext* context) {
        return stub.GetStatus(context, {}, &report);
      });
  return status.ok() ? Print(arguments.output, report, FormatStatus(report, Style::For(stdout)))
                     : Fail(status);
}

}  // namespace

Command StatusCommand() {
  return MakeCommand("status", "Print a server's queue and workers", ShowStatus);
}

}  // namespace kernelgate::cli
