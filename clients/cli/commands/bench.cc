// `kernelgate bench`: sends work to a server that listens, and prints how fast and how repeatable
// it is.

#include <cstdlib>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/bench/bench_client.h"
#include "clients/cli/bench/measurements.h"
#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/report_parts.h"
#include "server/setup.h"

namespace kernelgate::cli {
namespace {

struct BenchArguments {
  void AddFlags(CLI::App& command) {
    AddConnectionFlags(command, connection);
    AddJsonFlag(command, output);
    command.remove_option(command.get_option("--tasks"));
    command.get_option("--db")->default_str("a temporary one");
    command.add_option("--only", parts, "The parts to run, with commas between them")
        ->check(CLI::IsMember({"floor", "latency", "failures", "throughput", "naive", "gemm"}))
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--repeats", repeats, "Grades for repeatability; the other counts follow")
        ->check(CLI::Range(2, 120))
        ->capture_default_str();
    command.add_option("--baseline", baseline, "naive by default")->type_name("NAME");
  }

  ConnectionOptions connection;
  OutputOptions output;
  std::vector<std::string> parts;  // Empty for all of them.
  int repeats = kDefaultBenchRepeats;
  std::string baseline;
};

absl::Status RunParts(const BenchArguments& arguments, BenchClient& client) {
  const auto wanted = [&](const char* part) {
    return arguments.parts.empty() || absl::c_linear_search(arguments.parts, part);
  };
  const ProgressLine line;
  line.Show(0, "a first grade");
  KG_ASSIGN_OR_RETURN(const std::string source, client.ReadTaskFile("rmsnorm", "fast.cu"));
  KG_ASSIGN_OR_RETURN(const TimedGrade first,
                      client.GradeOne(client.UncachedRequest("rmsnorm", source)));
  *client.report().mutable_environment() = first.grade.environment();
  client.report().set_cores(std::thread::hardware_concurrency());

  const bool local = arguments.connection.server.empty();
  const std::vector<std::tuple<const char*, bool, absl::Status (*)(BenchClient&)>> parts = {
      {"floor", local, BenchContexts},  {"floor", local, BenchNvcc},
      {"latency", true, BenchLatency},  {"failures", true, BenchFailures},
      {"throughput", true, BenchNorms}, {"naive", client.on_gpu(), BenchNaive}};
  // It takes one core for over a minute, so it is compiled meanwhile.
  KG_ASSIGN_OR_RETURN(const std::string cutlass, client.ReadTaskFile("gemm", "cutlass.cu"));
  v1::GradeSourceRequest gemm = client.Request("gemm", cutlass);
  gemm.set_route("nvcc");
  std::future<absl::Status> compiled;
  if (wanted("gemm") && client.on_gpu() && client.environment().architecture() == "sm_90a") {
    compiled = std::async(std::launch::async, [&] { return client.Compile(gemm); });
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& [name, possible, run] = parts[i];
    line.Show((i + 1.0) / (parts.size() + 2), name);
    if (possible && wanted(name)) KG_RETURN_IF_ERROR(run(client));
  }
  if (!compiled.valid()) return absl::OkStatus();
  line.Show(0.9, "gemm");
  KG_RETURN_IF_ERROR(compiled.get());
  return BenchGemm(client, gemm);
}

absl::StatusOr<v1::BenchReport> RunBench(const BenchArguments& arguments) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  KG_ASSIGN_OR_RETURN(const Catalog catalog, LoadCatalog({}));
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  ConnectionOptions target = arguments.connection;
  std::unique_ptr<Server> server;
  if (arguments.connection.server.empty()) {
    unsetenv("KERNELGATE_TOKEN");  // It is another server's.
    ServerOptions options = arguments.connection.local;
    options.listen = "127.0.0.1:0";
    if (options.database == DefaultDatabase()) options.database = folder.path() / "bench.db";
    options.confirm_entries = false;
    KG_ASSIGN_OR_RETURN(server, Server::Start(options));
    target.server = server->address();
  }
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(target));
  BenchClient client(arguments.repeats, arguments.baseline, connection, installation, catalog);
  KG_RETURN_IF_ERROR(RunParts(arguments, client));
  return client.report();
}

std::string FormatBench(const v1::BenchReport& report, const Style& style) {
  std::vector<std::vector<std::string>> table;
  std::string section;
  for (const v1::BenchReport::Figure& figure : report.figures()) {
    const bool opens = std::exchange(section, figure.section()) != figure.section();
    table.push_back({opens ? style.Paint(Tone::kBold, section) : "", figure.name(),
                     absl::StrFormat("%.*f",
                                     figure.value() < 1     ? 3
                                     : figure.value() < 100 ? 2
                                                            : 0,
                                     figure.value()),
                     figure.unit(), style.Paint(Tone::kFaint, figure.detail())});
  }
  return absl::StrCat(DeviceAndDriver(report.environment()), " · ", report.cores(),
                      " cores · protocol ", report.environment().protocol_version(), "\n\n",
                      Tabulate(table, "llrll", ""));
}

ExitCode Bench(const BenchArguments& arguments) {
  const absl::StatusOr<v1::BenchReport> report = RunBench(arguments);
  if (!report.ok()) return Fail(report.status());
  return Print(arguments.output, *report, FormatBench(*report, Style::For(stdout)));
}

}  // namespace

Command BenchCommand() {
  return MakeCommand("bench", "Measure how fast and how repeatable grading is", Bench);
}

}  // namespace kernelgate::cli
