// The commands that run a server or a worker, and the one that asks how they are.

#include <csignal>
#include <iostream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/descriptors.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "proto/wording.h"
#include "server/auth/secret_places.h"
#include "server/executors/fleet/worker.h"
#include "server/executors/tool_stamp.h"
#include "server/rpc/limits.h"
#include "server/setup.h"

namespace kernelgate::cli {
namespace {

// Must be made before any thread starts, so that all inherit the mask.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  void Await() const {
    int received = 0;
    sigwait(&signals_, &received);
  }

 private:
  sigset_t signals_ = {};
};

std::string CardsOf(int cards, const v1::Environment& environment) {
  return (cards > 1 ? absl::StrCat(cards, " × ") : "") + environment.device();
}

absl::Status WorkUntil(const StopSignals& stop, const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  ServerOptions options = arguments.local;
  KG_RETURN_IF_ERROR(CheckSecretsAreHidden(options));
  if (options.baseline_folder.empty())
    options.baseline_folder = DefaultDatabase().parent_path() / "baselines";
  std::error_code error;
  std::filesystem::create_directories(options.baseline_folder, error);
  if (error)
    return absl::InvalidArgumentError(options.baseline_folder.string() + ": " + error.message());
  fleet::WorkerOptions own = {arguments.name.empty() ? HostName() : arguments.name,
                              arguments.slots};
  KG_RETURN_IF_ERROR(CheckLabel(own.name, "the name"));
  KG_ASSIGN_OR_RETURN(const Catalog catalog, LoadCatalog(options));
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  KG_ASSIGN_OR_RETURN(const auto broker, fleet::Broker::Connect(options.broker));
  KG_ASSIGN_OR_RETURN(const auto executor, StartJudges(options));
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, executor->Describe());
  if (own.slots == 0) own.slots = executor->slots();
  own.tools = ToolStamp(installation, environment);
  own.drain_time = absl::Seconds(options.drain_seconds);
  KG_ASSIGN_OR_RETURN(const auto worker, fleet::Worker::Start(*broker, catalog, *executor, own));
  std::cout << "working as " << own.name << " · " << CardsOf(executor->cards(), environment)
            << " · " << own.slots << " slots" << std::endl;
  stop.Await();
  return absl::OkStatus();
}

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
                     absl::AsciiStrToLower(
                         absl::StripPrefix(v1::Priority_Name(waiting.priority()), "PRIORITY_")),
                     WithCommas(waiting.submissions())});
  }
  if (table.size() > 1) absl::StrAppend(&text, "\n", Tabulate(table, "llr"));
  table = {Heading({"worker", "device", "jobs", "busy"}, style)};
  for (const v1::ServerStatus::Worker& worker : status.workers()) {
    table.push_back({Printable(worker.name()),
                     Printable(CardsOf(worker.cards(), worker.environment())),
                     absl::StrCat(worker.running(), " of ", worker.slots()),
                     DescribeShare(worker.busy_share())});
  }
  return table.size() > 1 ? absl::StrCat(text, "\n", Tabulate(table, "llrr")) : text;
}

}  // namespace

ExitCode Serve(const Arguments& arguments) {
  const StopSignals stop;
  if (arguments.json_logs) SetLogFormat(LogFormat::kJson);
  if (arguments.local.listen.empty()) return Fail(absl::InvalidArgumentError("--listen is empty"));
  RaiseDescriptorLimit();
  ServerOptions options = arguments.local;
  options.refuse_open_network = !arguments.allow_remote;
  const absl::StatusOr<std::unique_ptr<Server>> started = Server::Start(options);
  if (!started.ok()) return Fail(started.status());
  const Server& server = **started;
  const bool tls = !options.tls_key.empty();
  std::cout << "listening on " << server.address() << " · "
            << (options.broker.url.empty() ? CardsOf(server.cards(), server.environment())
                                           : "the fleet " + options.broker.fleet)
            << " · " << options.database.string() << (tls ? " · TLS" : "")
            << (server.requires_tokens() ? " · tokens" : "")
            << (options.web.empty() ? ""
                : tls               ? " · https://"
                                    : " · http://")
            << server.web_address() << std::endl;
  stop.Await();
  return kSuccess;
}

ExitCode Work(const Arguments& arguments) {
  const StopSignals stop;
  if (arguments.json_logs) SetLogFormat(LogFormat::kJson);
  const absl::Status status = WorkUntil(stop, arguments);
  return status.ok() ? kSuccess : Fail(status);
}

ExitCode ShowStatus(const Arguments& arguments) {
  v1::ServerStatus report;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.GetStatus(context, {}, &report);
  });
  return status.ok() ? Print(arguments, report, FormatStatus(report, Style::For(stdout)))
                     : Fail(status);
}

}  // namespace kernelgate::cli
