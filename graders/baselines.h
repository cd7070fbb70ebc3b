// The times that speedups are over. Each is measured like a submission, checked and stored, and is
// measured again only when the control kernels show that the device has changed speed.

#ifndef KERNELGATE_GRADERS_BASELINES_H_
#define KERNELGATE_GRADERS_BASELINES_H_

#include <map>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "graders/rig.h"
#include "kernelgate/v1/baseline.pb.h"

namespace kernelgate {

inline constexpr char kNaive[] = "naive";
inline constexpr char kPyTorchEager[] = "pytorch-eager";
inline constexpr char kPyTorchCompile[] = "pytorch-compile";

// INVALID_ARGUMENT unless it is one of the three.
absl::Status CheckBaselineName(const std::string& name);

// Whether the device's speed differs by more than the control's own noise.
bool HasDrifted(const v1::Control& then, const Rates& now);

class BaselineStore {
 public:
  virtual ~BaselineStore() = default;
  // NOT_FOUND if there is none.
  virtual absl::StatusOr<v1::Baseline> Get(const v1::Baseline::Key& key) = 0;
  virtual absl::Status Put(const v1::Baseline& baseline) = 0;
};

struct BaselineOptions {
  std::shared_ptr<BaselineStore> store = nullptr;  // If null, baselines are kept in memory.
  absl::Duration control_lifetime = absl::Minutes(1);
};

// Thread-safe. The rig must outlive it. Get and Measure must not be called in a session.
class Baselines {
 public:
  Baselines(Rig& rig, BaselineOptions options);

  // An empty name takes PyTorch eager where it can run, and else the naive solution.
  // FAILED_PRECONDITION if the named one cannot run here.
  absl::StatusOr<v1::Baseline::Key> Choose(const Task& task, const std::string& name);

  // The stored one if it still holds, and otherwise what Measure gives.
  absl::StatusOr<v1::Baseline> Get(const Task& task, const v1::Baseline::Key& key)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // The same, but if a PyTorch version fails, as when the GPU lacks one of its operators, the naive
  // solution serves in its place from then on, and `note` says why.
  absl::StatusOr<v1::Baseline> GetOrNaive(const Task& task, const v1::Baseline::Key& key,
                                          std::string& note) ABSL_LOCKS_EXCLUDED(mutex_);

  // Measures and stores it. A baseline that fails a trial is an error.
  absl::StatusOr<v1::Baseline> Measure(const Task& task, const v1::Baseline::Key& key)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::StatusOr<v1::Baseline> MeasureLocked(const Task& task, const v1::Baseline::Key& key)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Rates> Control(const Task& task, absl::Duration max_age)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Rig& rig_;
  const absl::Duration control_lifetime_;

  absl::Mutex mutex_;
  const std::shared_ptr<BaselineStore> store_ ABSL_PT_GUARDED_BY(mutex_);
  // By task version.
  std::map<std::string, std::string> pytorch_failures_ ABSL_GUARDED_BY(mutex_);
  Rates control_ ABSL_GUARDED_BY(mutex_);
  absl::Time control_time_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_BASELINES_H_
