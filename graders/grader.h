// Takes a source through the three gates.

#ifndef KERNELGATE_GRADERS_GRADER_H_
#define KERNELGATE_GRADERS_GRADER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "compiler/compiler.h"
#include "devices/device.h"
#include "graders/gates.h"
#include "graders/judge.h"
#include "graders/summary.h"

namespace kernelgate {

// Raise it with any change to how results are checked or timed.
inline constexpr int kProtocolVersion = 1;

// Thread-safe: sources compile side by side, and take turns on the device. An error status is the
// grader's own failure, or a cancellation, and never a verdict.
class Grader {
 public:
  static absl::StatusOr<std::unique_ptr<Grader>> Create(const Installation& installation,
                                                        std::unique_ptr<Device> device,
                                                        CompilerLimits limits = {});

  // Sets all that does not come from storing the grade.
  absl::StatusOr<v1::Grade> Grade(const Task& task, const Source& source,
                                  const ProgressCallback& progress = nullptr);

  // Runs a trial again, with the same problem, seed and sample. FAILED_PRECONDITION if this device
  // cannot, or if the source no longer passes gate 1.
  absl::StatusOr<v1::Trial> Replay(const Task& task, const Source& source, const v1::Trial& trial);

  const v1::Environment& environment() const { return environment_; }

 private:
  Grader(std::unique_ptr<Device> device, Compiler compiler, std::unique_ptr<Judge> judge,
         v1::Environment environment);

  absl::StatusOr<Build> Compile(const Task& task, const Source& source,
                                const std::vector<v1::Problem>& problems);
  // A session whose runner has the code.
  absl::StatusOr<std::unique_ptr<Judge::Session>> Begin(const Task& task, const worker::Code& code);
  absl::StatusOr<const worker::Code*> ReferenceCode(const Task& task)
      ABSL_LOCKS_EXCLUDED(references_mutex_);
  // Measured when first needed, like a submission, and then kept. Must not be called in a session.
  absl::StatusOr<const Baseline*> BaselineOf(const Task& task)
      ABSL_LOCKS_EXCLUDED(baselines_mutex_);

  const std::unique_ptr<Device> device_;
  const Compiler compiler_;
  const std::unique_ptr<Judge> judge_;
  const v1::Environment environment_;

  absl::Mutex slots_mutex_;
  unsigned free_compile_slots_ ABSL_GUARDED_BY(slots_mutex_);

  // Both by task version.
  absl::Mutex references_mutex_;
  std::map<std::string, worker::Code> references_ ABSL_GUARDED_BY(references_mutex_);
  absl::Mutex baselines_mutex_;
  std::map<std::string, Baseline> baselines_ ABSL_GUARDED_BY(baselines_mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GRADER_H_
