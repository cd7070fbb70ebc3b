#include "server/limits.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kernelgate {

absl::Status CheckBatch(const v1::SubmitSourcesRequest& batch) {
  if (batch.sources().empty()) return absl::InvalidArgumentError("the batch is empty");
  if (batch.sources_size() > kMaxBatchSources) {
    return absl::InvalidArgumentError(absl::StrCat("the batch has more than the limit of ",
                                                   WithCommas(kMaxBatchSources), " sources"));
  }
  size_t bytes = 0;
  for (const v1::GradeSourceRequest& request : batch.sources()) bytes += request.source().size();
  if (bytes <= kMaxBatchBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the batch is larger than the limit of ", kMaxBatchBytes >> 20, " MiB"));
}

absl::Status CheckRequestId(const std::string& request_id) {
  if (request_id.size() <= kMaxRequestIdBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the request id is longer than the limit of ", kMaxRequestIdBytes, " bytes"));
}

absl::StatusOr<CallLimit::Pass> CallLimit::Enter() {
  const int inside = ++inside_;
  Pass pass(this, [](CallLimit* limit) { --limit->inside_; });
  if (inside <= limit_) return pass;
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is at its limit of ", WithCommas(limit_), " ", calls_));
}

}  // namespace kernelgate
