#include "scheduler/fair_share.h"

#include <algorithm>
#include <utility>

namespace kernelgate {

int64_t FairShare::Pick(const std::vector<Candidate>& candidates) {
  const auto place = [this](const Candidate& candidate) {
    const auto due = due_.find(candidate.owner);
    return std::pair(due == due_.end() ? clock_ : due->second, candidate.id);
  };
  const Candidate& next = *std::min_element(
      candidates.begin(), candidates.end(),
      [&](const Candidate& a, const Candidate& b) { return place(a) < place(b); });
  clock_ = place(next).first;
  due_[next.owner] = clock_ + (next.priority == v1::PRIORITY_HIGH  ? 1
                               : next.priority == v1::PRIORITY_LOW ? 16
                                                                   : 4);
  std::erase_if(due_, [this](const auto& owner) { return owner.second <= clock_; });
  return next.id;
}

bool MayTakePlace(int places, const PlacesHeld& held, const std::string& owner) {
  const auto own = held.find(owner);
  const int owners = static_cast<int>(held.size()) + (own == held.end() ? 1 : 0);
  const int share = std::max(places / owners, 1);
  int total = 0;
  int within_shares = 0;
  for (const auto& [name, count] : held) {
    total += count;
    within_shares += std::min(count, share);
  }
  if (total < places) return true;
  const bool has_share = own != held.end() && own->second >= share;
  return !has_share && within_shares < places && total < 2 * places;
}

}  // namespace kernelgate
