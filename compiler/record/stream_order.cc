#include "compiler/record/stream_order.h"

namespace kernelgate {
namespace {

constexpr uint64_t kLegacyStream = 1;  // cudaStreamLegacy, another name for stream 0.

}  // namespace

uint64_t StreamOrder::CreateStream(bool blocking) {
  streams_[next_handle_].blocking = blocking;
  return next_handle_++;
}

StreamOrder::Stream& StreamOrder::Get(uint64_t stream) {
  return streams_[stream == kLegacyStream ? 0 : stream];
}

StreamOrder::Steps StreamOrder::Before(uint64_t stream) {
  const Stream& own = Get(stream);
  const Stream& legacy = Get(0);
  Steps before = host_ | own.done;
  if (own.blocking) before |= legacy.done;
  if (&own == &legacy) {
    for (const auto& [handle, other] : streams_) {
      if (other.blocking) before |= other.done;
    }
  }
  return before;
}

std::vector<uint32_t> StreamOrder::AddStep(uint64_t stream) {
  const Steps before = Before(stream);
  std::vector<uint32_t> direct;
  Steps implied;
  for (size_t step = ancestors_.size(); step-- > 0;) {
    if (!before[step] || implied[step]) continue;
    direct.push_back(step);
    implied |= ancestors_[step];
  }
  Get(stream).done = Steps(before).set(ancestors_.size());
  ancestors_.push_back(before);
  return direct;
}

void StreamOrder::SynchronizeDevice() {
  for (const auto& [handle, stream] : streams_) host_ |= stream.done;
}

}  // namespace kernelgate
