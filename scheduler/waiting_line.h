// Threads that wait for a compile slot or a card, and the order in which they get it.

#ifndef KERNELGATE_SCHEDULER_WAITING_LINE_H_
#define KERNELGATE_SCHEDULER_WAITING_LINE_H_

#include <cstdint>
#include <functional>
#include <list>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "scheduler/claimant.h"
#include "scheduler/fair_share.h"

namespace kernelgate {

// Each owner's candidate is their oldest waiter of the highest priority, and FairShare picks among
// the candidates. The caller of every method holds one mutex, the same each time.
class WaitingLine {
 public:
  struct Waiter {
    const Claimant& claimant;
    // Whether there is room for it now.
    std::function<bool()> fits;
    // Takes that room. It runs on the thread that lets the waiter in.
    std::function<void()> take;
  };

  // Returns once `take` has been called, or with CANCELLED and without that once the claimant is no
  // longer wanted. The mutex is released meanwhile.
  absl::Status Wait(absl::Mutex& mutex, const Waiter& waiter);

  // Lets in all who fit. To be called whenever there may be more room.
  void Advance();

  int size() const { return static_cast<int>(entries_.size()); }

 private:
  struct Entry {
    int64_t id;
    const Waiter& waiter;
    bool& admitted;
  };

  std::list<Entry> entries_;  // The oldest first.
  int64_t last_id_ = 0;
  FairShare fair_share_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SCHEDULER_WAITING_LINE_H_
