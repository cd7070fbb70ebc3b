#include "server/rpc/call_limit.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/rpc/limits.h"

namespace kernelgate {

absl::StatusOr<CallLimit::Pass> CallLimit::Enter(const std::string& holder) {
  const absl::MutexLock lock(&mutex_);
  const auto found = held_.find(holder);
  const int held = holder.empty() || found == held_.end() ? 0 : found->second;
  if (held < limit_ - inside_) {
    ++inside_;
    ++held_[holder];
    return Pass(this, holder);
  }
  const std::string limit = absl::StrCat("limit of ", WithCommas(limit_), " ", calls_);
  return TryLater(inside_ == limit_ ? "the server is at its " + limit
                                    : absl::StrCat("this caller has its share, ", WithCommas(held),
                                                   ", of the server's ", limit),
                  absl::Seconds(1));
}

CallLimit::Pass::~Pass() {
  if (limit_ == nullptr) return;
  const absl::MutexLock lock(&limit_->mutex_);
  --limit_->inside_;
  if (--limit_->held_[holder_] == 0) limit_->held_.erase(holder_);
}

}  // namespace kernelgate
