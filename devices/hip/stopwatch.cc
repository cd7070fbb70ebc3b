#include "devices/hip/stopwatch.h"

#include <algorithm>

#include "base/status_macros.h"
#include "devices/harness.h"
#include "devices/hip/abort_watch.h"

namespace kernelgate::hip {
namespace {

// In turns of kg_spin's loop, each of which takes at least four clocks. So these are at least 100
// microseconds, 10 more for each step that the host must queue, and at most 50 milliseconds.
constexpr uint64_t kSpinTurns = 50'000;
constexpr uint64_t kSpinTurnsPerStep = 5'000;
constexpr uint64_t kMaxSpinTurns = 25'000'000;
constexpr uint64_t kMaxPatience = 16;

// For the grader's own requests, whose refusal says nothing of the submission.
absl::Status AsOwnFailure(const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? absl::InternalError(status.message()) : status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Stopwatch>> Stopwatch::Create(const Runtime& runtime,
                                                             const ipc::Module& harness,
                                                             uint64_t cache_bytes) {
  std::unique_ptr<Stopwatch> watch(new Stopwatch(runtime));
  KG_ASSIGN_OR_RETURN(watch->harness_, LoadedModule::Load(runtime, harness));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipStreamCreate, &watch->stream_));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipEventCreate, &watch->start_));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipEventCreate, &watch->stop_));
  // Evicting by reading leaves the caches clean.
  watch->ballast_bytes_ = 3 * cache_bytes;
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipMalloc, &watch->ballast_, watch->ballast_bytes_));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipMemsetD32, watch->ballast_, 0, watch->ballast_bytes_ / 4));
  // Once without a submission, so that a runtime that cannot do this much is no verdict.
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipDeviceSynchronize));
  KG_RETURN_IF_ERROR(watch->QueueLeadIn(0));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipDeviceSynchronize));
  return watch;
}

absl::Status Stopwatch::QueueLeadIn(int steps) {
  const auto zeros = reinterpret_cast<uint64_t>(ballast_);
  const uint64_t turns = patience_ * (kSpinTurns + steps * kSpinTurnsPerStep);
  ipc::Plan::Launch spin = SpinLaunch(zeros);
  spin.set_parameters(PackWords(zeros, std::min(turns, kMaxSpinTurns)));
  KG_RETURN_IF_ERROR(harness_->Queue(spin, stream_));
  KG_RETURN_IF_ERROR(harness_->Queue(ReadLaunch(zeros, ballast_bytes_), stream_));
  return KG_HIP(runtime_, hipEventRecord, start_, stream_);
}

absl::Status Stopwatch::RunToEnd(const PlanGraph& graph) {
  KG_RETURN_IF_ERROR(AsOwnFailure(QueueLeadIn(graph.steps())));
  KG_RETURN_IF_ERROR(graph.Queue(stream_));
  KG_RETURN_IF_ERROR(AsOwnFailure(KG_HIP(runtime_, hipEventRecord, stop_, stream_)));
  // If the device has caught up with the host, this time may be too long. A play cannot be
  // repeated, so later ones wait longer.
  if (runtime_.hipEventQuery(start_) != Error::kNotReady) {
    patience_ = std::min(2 * patience_, kMaxPatience);
  }
  return AsOwnFailure(KG_HIP(runtime_, hipDeviceSynchronize));
}

absl::StatusOr<double> Stopwatch::Time(const PlanGraph& graph) {
  KG_RETURN_IF_ERROR(WatchForAbort([this, &graph] { return RunToEnd(graph); }));
  float milliseconds = 0;
  KG_RETURN_IF_ERROR(
      AsOwnFailure(KG_HIP(runtime_, hipEventElapsedTime, &milliseconds, start_, stop_)));
  return 1e3 * milliseconds;
}

}  // namespace kernelgate::hip
