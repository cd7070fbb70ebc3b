#include "server/queue/fair_share.h"

#include <algorithm>
#include <utility>

namespace kernelgate {

int64_t FairShare::Pick(const std::vector<db::Candidate>& candidates) {
  const auto place = [this](const db::Candidate& candidate) {
    const auto due = due_.find(candidate.owner);
    return std::pair(due == due_.end() ? clock_ : due->second, candidate.id);
  };
  const db::Candidate& next = *std::min_element(
      candidates.begin(), candidates.end(),
      [&](const db::Candidate& a, const db::Candidate& b) { return place(a) < place(b); });
  clock_ = place(next).first;
  due_[next.owner] = clock_ + (next.priority == v1::PRIORITY_HIGH  ? 1
                               : next.priority == v1::PRIORITY_LOW ? 16
                                                                   : 4);
  std::erase_if(due_, [this](const auto& owner) { return owner.second <= clock_; });
  return next.id;
}

}  // namespace kernelgate
