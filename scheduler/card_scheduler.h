// Decides who has a card next.
//
// Only compiled work comes here, and it holds the card only while it uses it. So the card is idle
// only when nothing is ready for it.

#ifndef KERNELGATE_SCHEDULER_CARD_SCHEDULER_H_
#define KERNELGATE_SCHEDULER_CARD_SCHEDULER_H_

#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "scheduler/waiting_line.h"

namespace kernelgate {

// Thread-safe. It must outlive its turns. A thread that has a turn must not ask for another.
class CardScheduler {
 public:
  struct EndTurn {
    void operator()(CardScheduler* scheduler) const;
  };
  // Sole use of the card, until it is destroyed.
  using Turn = std::unique_ptr<CardScheduler, EndTurn>;

  // For a submission's kernels. Owners take turns. CANCELLED if it is given up meanwhile.
  absl::StatusOr<Turn> Await(const Claimant& claimant) ABSL_LOCKS_EXCLUDED(mutex_);

  // For the grader's own kernels: probes, controls and baselines. They go first, since a grade that
  // has had its turn waits for them.
  Turn AwaitForGrader() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::Mutex mutex_;
  bool free_ ABSL_GUARDED_BY(mutex_) = true;
  WaitingLine graders_ ABSL_GUARDED_BY(mutex_);
  WaitingLine submissions_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_SCHEDULER_CARD_SCHEDULER_H_
