// What the parts of `kernelgate bench` share: a server, sources for it, and the report.

#ifndef KERNELGATE_CLIENTS_CLI_BENCH_DRIVER_H_
#define KERNELGATE_CLIENTS_CLI_BENCH_DRIVER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/installation.h"
#include "catalog/catalog.h"
#include "clients/cli/connection.h"
#include "kernelgate/v1/bench.pb.h"

namespace kernelgate::cli {

double MedianOf(std::vector<double> values);

struct Arrival {
  v1::Grade grade;
  double seconds = 0;  // From the request to this reply.
};

// All that it is given must outlive it.
class BenchDriver {
 public:
  BenchDriver(const Arguments& arguments, Link& link, const Installation& installation,
              const Catalog& catalog)
      : arguments_(arguments), link_(link), installation_(installation), catalog_(catalog) {}

  const Installation& installation() const { return installation_; }
  const Catalog& catalog() const { return catalog_; }
  v1::BenchReport& report() { return report_; }
  const v1::Environment& environment() const { return report_.environment(); }
  bool on_gpu() const { return report_.environment().device_kind() != v1::DEVICE_KIND_EMULATOR; }
  // How many times to repeat what is usually repeated this often.
  int Count(int usual) const;

  // One of a built-in task's files.
  absl::StatusOr<std::string> Solution(const std::string& task, const std::string& file) const;
  v1::GradeSourceRequest Again(const std::string& task, const std::string& source) const;
  // With a comment that no cache has seen.
  v1::GradeSourceRequest New(const std::string& task, const std::string& source) const;

  // Both give an error for any other verdict, so that no figure is of the wrong thing. The batch's
  // grades are in the order in which they came.
  absl::StatusOr<Arrival> One(const v1::GradeSourceRequest& request,
                              v1::Verdict verdict = v1::VERDICT_PASSED);
  absl::StatusOr<std::vector<Arrival>> Batch(const std::vector<v1::GradeSourceRequest>& requests);
  // Gate 1 alone. It may run beside the others.
  absl::Status Compile(const v1::GradeSourceRequest& request);

  void Add(const char* section, const std::string& name, double value, const char* unit,
           const std::string& detail = "");

 private:
  const Arguments& arguments_;
  Link& link_;
  const Installation& installation_;
  const Catalog& catalog_;
  v1::BenchReport report_;
};

// In floors.cc. These two measure this machine, and not the server.
absl::Status BenchContexts(BenchDriver& driver);
absl::Status BenchNvcc(BenchDriver& driver);

// In latency.cc.
absl::Status BenchLatency(BenchDriver& driver);
absl::Status BenchFailures(BenchDriver& driver);
absl::Status BenchNaive(BenchDriver& driver);

// The median time of each phase.
void AddPhases(BenchDriver& driver, const char* section, const std::vector<Arrival>& arrivals);

// In load.cc.
absl::Status BenchNorms(BenchDriver& driver);
absl::Status BenchGemm(BenchDriver& driver, const v1::GradeSourceRequest& compiled);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_BENCH_DRIVER_H_
