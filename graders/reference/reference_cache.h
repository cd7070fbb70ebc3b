// The compiled references of the tasks that were graded last.

#ifndef KERNELGATE_GRADERS_REFERENCE_REFERENCE_CACHE_H_
#define KERNELGATE_GRADERS_REFERENCE_REFERENCE_CACHE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/lru_cache.h"
#include "catalog/task.h"
#include "graders/reference/reference.h"

namespace kernelgate {

// How many references are kept compiled, and how many loaded on a device. It leaves room for every
// built-in task and as many more.
inline constexpr size_t kKeptReferences = 128;

// Equal for two tasks that can share a reference.
std::string ReferenceKey(const Task& task);

// Thread-safe. It starts with the kind kCudaStages.
class ReferenceCache {
 public:
  ReferenceCache();

  // Has `factory` make the references of tasks with this `reference_kind`.
  void AddKind(const std::string& kind, ReferenceFactory factory) ABSL_LOCKS_EXCLUDED(mutex_);

  // Compiles the task's reference unless it is kept. Callers with the same task share one
  // compilation, and no others wait for it. A failure is not remembered. The result stays valid
  // after the cache has dropped it. Pass compilers for one target only.
  absl::StatusOr<std::shared_ptr<const Reference>> Get(const Task& task, const Compiler& compiler)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Slot {
    absl::Mutex mutex;  // Held while compiling.
    std::shared_ptr<const Reference> reference ABSL_GUARDED_BY(mutex);
  };

  absl::Mutex mutex_;
  std::map<std::string, ReferenceFactory> factories_ ABSL_GUARDED_BY(mutex_);
  LruCache<std::shared_ptr<Slot>> slots_ ABSL_GUARDED_BY(mutex_){kKeptReferences};
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_REFERENCE_CACHE_H_
