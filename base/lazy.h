// An object that is made when it is first asked for.

#ifndef KERNELGATE_BASE_LAZY_H_
#define KERNELGATE_BASE_LAZY_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace kernelgate {

template <typename Part>
class Lazy {
 public:
  using Factory = std::function<absl::StatusOr<std::unique_ptr<Part>>()>;
  explicit Lazy(Factory factory) : factory_(std::move(factory)) {}

  // Thread-safe. A failure is not remembered.
  absl::StatusOr<Part*> Get() {
    const absl::MutexLock lock(&mutex_);
    if (part_ == nullptr) {
      absl::StatusOr<std::unique_ptr<Part>> made = factory_();
      if (!made.ok()) return made.status();
      part_ = *std::move(made);
    }
    return part_.get();
  }

 private:
  const Factory factory_;
  absl::Mutex mutex_;
  std::unique_ptr<Part> part_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_LAZY_H_
