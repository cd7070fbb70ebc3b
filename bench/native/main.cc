// kernelgate-benchmarks, which `make benchmarks` builds and runs.

#include <iostream>

#include "base/files.h"
#include "base/status_macros.h"
#include "bench/native/benchmarks.h"
#include "server/setup.h"

namespace kernelgate {
namespace {

absl::Status RunBenchmark(const std::string& name, const char* database) {
  KG_ASSIGN_OR_RETURN(const Catalog catalog, LoadCatalog({}));
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  PrepareGrpc();
  if (name == "fleet") return BenchmarkFleet(catalog, folder.path());
  if (name == "boards")
    return BenchmarkBoards(catalog, database != nullptr ? database : folder.path() / "boards.db");
  return absl::InvalidArgumentError("usage: kernelgate-benchmarks fleet | boards [DATABASE]");
}

}  // namespace

}  // namespace kernelgate

int main(int argc, char** argv) {
  try {
    const absl::Status status =
        kernelgate::RunBenchmark(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : nullptr);
    if (status.ok()) return 0;
    std::cerr << status.message() << "\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
  }
  return 1;
}
