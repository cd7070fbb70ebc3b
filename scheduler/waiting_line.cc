#include "scheduler/waiting_line.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/time/time.h"

namespace kernelgate {
namespace {

constexpr absl::Duration kCancelCheckInterval = absl::Milliseconds(50);

}  // namespace

absl::Status WaitingLine::Wait(absl::Mutex& mutex, const Waiter& waiter) {
  bool admitted = false;
  const auto entry = entries_.insert(entries_.end(), {++last_id_, waiter, admitted});
  Advance();
  while (!mutex.AwaitWithTimeout(absl::Condition(&admitted), kCancelCheckInterval)) {
    mutex.Unlock();
    const bool wanted = waiter.claimant.IsWanted();
    mutex.Lock();
    if (wanted || admitted) continue;
    entries_.erase(entry);
    Advance();
    return absl::CancelledError("cancelled");
  }
  return absl::OkStatus();
}

void WaitingLine::Advance() {
  while (true) {
    std::map<std::string, const Entry*> firsts;
    for (const Entry& entry : entries_) {
      const Claimant& claimant = entry.waiter.claimant;
      const Entry*& first = firsts[claimant.owner];
      if (first == nullptr || claimant.priority > first->waiter.claimant.priority) first = &entry;
    }
    std::vector<FairShare::Candidate> candidates;
    for (const auto& [owner, first] : firsts) {
      if (!first->waiter.fits()) continue;
      candidates.push_back({first->id, owner, first->waiter.claimant.priority});
    }
    if (candidates.empty()) return;
    const int64_t id = fair_share_.Pick(candidates);
    const auto next = std::find_if(entries_.begin(), entries_.end(),
                                   [id](const Entry& entry) { return entry.id == id; });
    next->waiter.take();
    next->admitted = true;
    entries_.erase(next);
  }
}

}  // namespace kernelgate
