#include "server/queue/demand.h"

#include "base/status_macros.h"

namespace kernelgate {

absl::Status Demand::Enter(const std::function<absl::StatusOr<Ids>()>& find) {
  const absl::MutexLock lock(&mutex_);
  KG_ASSIGN_OR_RETURN(const Ids ids, find());
  for (const int64_t id : ids) ++waited_[id].calls;
  return absl::OkStatus();
}

void Demand::Leave(const Ids& ids) {
  const absl::MutexLock lock(&mutex_);
  std::map<absl::StatusCode, std::pair<Ids, absl::Status>> unwanted;
  for (const int64_t id : ids) {
    Waited& waited = waited_[id];
    if (--waited.calls > 0) continue;
    if (!waited.given_up.ok()) {
      auto& [alike, why] = unwanted[waited.given_up.code()];
      alike.push_back(id);
      why = waited.given_up;
    }
    waited_.erase(id);
  }
  // What cannot be cancelled is graded after all.
  for (const auto& [code, alike] : unwanted) cancel_(alike.first, alike.second).IgnoreError();
}

absl::StatusOr<Demand::Ids> Demand::GiveUp(const Ids& ids, const absl::Status& why) {
  const absl::MutexLock lock(&mutex_);
  Ids unwanted;
  for (const int64_t id : ids) {
    if (const auto waited = waited_.find(id); waited != waited_.end()) {
      waited->second.given_up = why;
    } else {
      unwanted.push_back(id);
    }
  }
  if (unwanted.empty()) return unwanted;
  return cancel_(unwanted, why);
}

}  // namespace kernelgate
