// `kernelgate bench`: drives a server that listens, and prints how fast and how repeatable it is.

#include <future>
#include <thread>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/bench/driver.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "server/setup.h"

namespace kernelgate::cli {
namespace {

absl::Status RunParts(const Arguments& arguments, BenchDriver& driver) {
  const auto wanted = [&](const char* part) {
    return arguments.parts.empty() || absl::c_linear_search(arguments.parts, part);
  };
  const ProgressLine line;
  line.Show(0, "a first grade");
  KG_ASSIGN_OR_RETURN(const std::string source, driver.Solution("rmsnorm", "fast.cu"));
  KG_ASSIGN_OR_RETURN(const Arrival first, driver.One(driver.New("rmsnorm", source)));
  *driver.report().mutable_environment() = first.grade.environment();
  driver.report().set_cores(std::thread::hardware_concurrency());

  const bool local = arguments.server.empty();
  const std::vector<std::tuple<const char*, bool, absl::Status (*)(BenchDriver&)>> parts = {
      {"floor", local, BenchContexts},  {"floor", local, BenchNvcc},
      {"latency", true, BenchLatency},  {"failures", true, BenchFailures},
      {"throughput", true, BenchNorms}, {"naive", driver.on_gpu(), BenchNaive}};
  // It takes one core for over a minute, so it is compiled meanwhile.
  KG_ASSIGN_OR_RETURN(const std::string cutlass, driver.Solution("gemm", "cutlass.cu"));
  v1::GradeSourceRequest gemm = driver.Again("gemm", cutlass);
  gemm.set_route("nvcc");
  std::future<absl::Status> compiled;
  if (wanted("gemm") && driver.on_gpu() && driver.environment().architecture() == "sm_90a") {
    compiled = std::async(std::launch::async, [&] { return driver.Compile(gemm); });
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& [name, possible, run] = parts[i];
    line.Show((i + 1.0) / (parts.size() + 2), name);
    if (possible && wanted(name)) KG_RETURN_IF_ERROR(run(driver));
  }
  if (!compiled.valid()) return absl::OkStatus();
  line.Show(0.9, "gemm");
  KG_RETURN_IF_ERROR(compiled.get());
  return BenchGemm(driver, gemm);
}

absl::StatusOr<v1::BenchReport> RunBench(const Arguments& arguments) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  KG_ASSIGN_OR_RETURN(const Catalog catalog, LoadCatalog({}));
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  Arguments client = arguments;
  std::unique_ptr<Server> server;
  if (arguments.server.empty()) {
    unsetenv("KERNELGATE_TOKEN");  // It is another server's.
    ServerOptions options = arguments.local;
    options.listen = "127.0.0.1:0";
    if (options.database == DefaultDatabase()) options.database = folder.path() / "bench.db";
    options.confirm_entries = false;
    KG_ASSIGN_OR_RETURN(server, Server::Start(options));
    client.server = server->address();
  }
  KG_ASSIGN_OR_RETURN(Link link, Link::Open(client));
  BenchDriver driver(arguments, link, installation, catalog);
  KG_RETURN_IF_ERROR(RunParts(arguments, driver));
  return driver.report();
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
  return absl::StrCat(Where(report.environment()), " · ", report.cores(), " cores · protocol ",
                      report.environment().protocol_version(), "\n\n",
                      Tabulate(table, "llrll", ""));
}

}  // namespace

ExitCode Bench(const Arguments& arguments) {
  const absl::StatusOr<v1::BenchReport> report = RunBench(arguments);
  if (!report.ok()) return Fail(report.status());
  return Print(arguments, *report, FormatBench(*report, Style::For(stdout)));
}

}  // namespace kernelgate::cli
