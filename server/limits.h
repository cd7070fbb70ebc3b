// What one server takes. The limit on a source is kMaxSourceBytes, and that on the queue an option.

#ifndef KERNELGATE_SERVER_LIMITS_H_
#define KERNELGATE_SERVER_LIMITS_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

inline constexpr int kMaxBatchSources = 1000;
inline constexpr size_t kMaxBatchBytes = 8 << 20;
inline constexpr size_t kMaxRequestIdBytes = 128;

// These give INVALID_ARGUMENT, which names the limit.
absl::Status CheckBatch(const v1::SubmitSourcesRequest& batch);
absl::Status CheckRequestId(const std::string& request_id);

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
