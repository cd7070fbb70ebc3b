#include "devices/emulator/block_runner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace kernelgate::emulator {
namespace {

// A warp that polls gives way after a slice. One that does not may still be waiting, in a way that
// cannot be seen, so its turn ends too.
constexpr int64_t kStepsPerSlice = 2048;
constexpr int64_t kStepsPerTurn = 32 * kStepsPerSlice;

uint32_t Threads(const Extent& block) { return block[0] * block[1] * block[2]; }

}  // namespace

BlockRunner::BlockRunner(const Kernel& kernel, const HostFunctions& host, AddressSpace& global,
                         const ThreadPosition& launch, RunOrder order)
    : order_(order),
      position_(launch),
      shared_(kernel.static_shared_bytes + launch.dynamic_shared_bytes) {
  for (uint32_t first = 0; first < Threads(launch.block); first += kWarpSize) {
    warps_.emplace_back(kernel, host, global, shared_).warp().mbarriers = &mbarriers_;
  }
}

void BlockRunner::UseTimer(uint64_t& timer) {
  for (WarpRunner& warp : warps_) warp.warp().timer = &timer;
}

void BlockRunner::Start(const Extent& block_index) {
  // NaN in every floating-point type, so that relying on cleared shared memory shows.
  std::fill(shared_.begin(), shared_.end(), std::byte{0xff});
  barriers_ = {};
  mbarriers_.clear();
  position_.block_index = block_index;
  position_.thread = 0;
  for (WarpRunner& warp : warps_) {
    warp.Start(position_, std::min<int>(kWarpSize, static_cast<int>(Threads(position_.block) -
                                                                    position_.thread)));
    position_.thread += kWarpSize;
  }
}

bool BlockRunner::finished() const {
  return std::all_of(warps_.begin(), warps_.end(), [](const auto& w) { return w.finished(); });
}

int64_t BlockRunner::TakeTurn(WarpRunner& warp) {
  for (int64_t taken = 0;;) {
    const int64_t slice = warp.Run(kStepsPerSlice);
    taken += slice;
    const Warp& state = warp.warp();
    if (slice < kStepsPerSlice || taken >= kStepsPerTurn || state.polled || state.yielded) {
      return taken;
    }
  }
}

int64_t BlockRunner::Run(int64_t steps) {
  polled_ = false;
  int64_t taken = 0;
  while (taken < steps && !finished()) {
    const int64_t before = taken;
    for (size_t turn = 0; turn < warps_.size(); ++turn) {
      const size_t i = order_ == RunOrder::kFirstToLast ? turn : warps_.size() - 1 - turn;
      if (warps_[i].finished()) continue;
      current_ = i;
      taken += TakeTurn(warps_[i]);
      polled_ |= warps_[i].warp().polled;
      stop_ = warps_[i].warp().stop;
      if (stop_) return taken;
    }
    if (!ServeBarriers() && taken == before) {
      stop_ = {Stop::kFault,
               "deadlock: threads wait at a barrier or a _sync call that the others never reach"};
      break;
    }
  }
  return taken;
}

bool BlockRunner::ServeBarriers() {
  bool released = false;
  uint32_t running = 0;
  for (WarpRunner& warp : warps_) {
    running += warp.finished() ? 0 : kWarpSize;
    const Barrier* barrier = warp.barrier();
    if (barrier == nullptr) continue;
    Rendezvous& meeting = barriers_[warp.warp()[barrier->id][warp.leader()] % barriers_.size()];
    if (std::count(meeting.waiting.begin(), meeting.waiting.end(), &warp) != 0) continue;
    meeting.arrived += kWarpSize;
    meeting.expected = warp.warp()[barrier->threads][warp.leader()];
    if (barrier->kind == Barrier::kArrive) {
      warp.LeaveBarrier(0);
      released = true;
    } else {
      meeting.waiting.push_back(&warp);
    }
  }
  for (Rendezvous& meeting : barriers_) {
    if (meeting.arrived == 0) continue;
    if (meeting.arrived < (meeting.expected != 0 ? meeting.expected : running)) continue;
    uint64_t voters = 0;
    uint64_t yes = 0;
    for (WarpRunner* warp : meeting.waiting) {
      voters += std::popcount(warp->live());
      yes += std::popcount(warp->BarrierVotes());
    }
    for (WarpRunner* warp : meeting.waiting) {
      const Barrier::Kind kind = warp->barrier()->kind;
      const bool agreed = kind == Barrier::kAll ? yes == voters : yes != 0;
      warp->LeaveBarrier(kind == Barrier::kCount ? yes : uint64_t{agreed});
    }
    meeting = {};
    released = true;
  }
  return released;
}

std::string BlockRunner::DescribeThread() {
  const uint32_t flat = current_ * kWarpSize + warps_[current_].warp().stopped_lane;
  const Extent& size = position_.block;
  return absl::StrCat("block (", absl::StrJoin(position_.block_index, ", "), "), thread (",
                      flat % size[0], ", ", flat / size[0] % size[1], ", ",
                      flat / (size[0] * size[1]), ")");
}

}  // namespace kernelgate::emulator
