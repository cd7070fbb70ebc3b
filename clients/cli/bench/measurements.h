// The parts of `kernelgate bench`. Each adds its figures to the client's report.

#ifndef KERNELGATE_CLIENTS_CLI_BENCH_MEASUREMENTS_H_
#define KERNELGATE_CLIENTS_CLI_BENCH_MEASUREMENTS_H_

#include <vector>

#include "absl/status/status.h"
#include "clients/cli/bench/bench_client.h"

namespace kernelgate::cli {

// In floors.cc. These two measure this machine, and not the server.
absl::Status BenchContexts(BenchClient& client);
absl::Status BenchNvcc(BenchClient& client);

// In latency.cc.
absl::Status BenchLatency(BenchClient& client);
absl::Status BenchFailures(BenchClient& client);
absl::Status BenchNaive(BenchClient& client);

// There must be at least one value.
double MedianOf(std::vector<double> values);

// Adds the median time of each phase.
void AddPhases(BenchClient& client, const char* section, const std::vector<TimedGrade>& replies);

// In load.cc.
absl::Status BenchNorms(BenchClient& client);
absl::Status BenchGemm(BenchClient& client, const v1::GradeSourceRequest& compiled);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_BENCH_MEASUREMENTS_H_
