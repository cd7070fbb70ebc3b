// The benchmarks that need invented grades. Each prints its figures.

#ifndef KERNELGATE_BENCH_NATIVE_BENCHMARKS_H_
#define KERNELGATE_BENCH_NATIVE_BENCHMARKS_H_

#include <filesystem>

#include "absl/status/status.h"
#include "catalog/catalog.h"

namespace kernelgate {

// Fills the database up to a million submissions, and times each query of the leaderboard.
absl::Status BenchmarkBoards(const Catalog& catalog, const std::filesystem::path& database);

// Sends batches through a server and a broker to workers that reply at once.
absl::Status BenchmarkFleet(const Catalog& catalog, const std::filesystem::path& folder);

}  // namespace kernelgate

#endif  // KERNELGATE_BENCH_NATIVE_BENCHMARKS_H_
