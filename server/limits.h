// What one server takes. The limit on a source is kMaxSourceBytes, and that on the queue an option.

#ifndef KERNELGATE_SERVER_LIMITS_H_
#define KERNELGATE_SERVER_LIMITS_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

inline constexpr int kMaxBatchSources = 1000;
inline constexpr size_t kMaxBatchBytes = 15 << 20;
inline constexpr int kMaxIds = 10'000;
inline constexpr size_t kMaxRequestIdBytes = 128;
inline constexpr size_t kMaxLabelBytes = 128;

// What counts towards kMaxBatchBytes.
inline size_t SourceBytesIn(const v1::GradeSourceRequest& request) {
  return request.source().size() + request.base().source().size();
}

// These give INVALID_ARGUMENT, which names the limit.
absl::Status CheckBatch(const v1::SubmitSourcesRequest& batch);
absl::Status CheckRequestId(const std::string& request_id);
// For a run's, a model's or a worker's name, which `what` tells.
absl::Status CheckLabel(const std::string& label, const char* what);
absl::Status CheckIdCount(int64_t count);

// RESOURCE_EXHAUSTED that says when to try again, in words and for PauseIn. The pause is kept
// between a tenth of a second and a minute.
absl::Status TryLater(absl::string_view why, absl::Duration pause);
void SetPause(absl::Status& status, absl::Duration pause);
std::optional<absl::Duration> PauseIn(const absl::Status& status);
// The trailer that carries it, in milliseconds.
inline constexpr char kPauseTrailer[] = "grpc-retry-pushback-ms";

// Bounds calls of one kind, each of which holds a thread. Thread-safe.
class CallLimit {
 public:
  // A call counts while its pass lives, which must not be longer than the limit does.
  using Pass = std::unique_ptr<CallLimit, void (*)(CallLimit*)>;

  CallLimit(int limit, std::string calls) : limit_(limit), calls_(std::move(calls)) {}

  // RESOURCE_EXHAUSTED at the limit.
  absl::StatusOr<Pass> Enter();

 private:
  const int limit_;
  const std::string calls_;
  std::atomic<int> inside_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_LIMITS_H_
