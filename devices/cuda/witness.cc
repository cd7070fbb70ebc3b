#include "devices/cuda/witness.h"

#include <sys/random.h>

#include <algorithm>

#include "base/files.h"
#include "base/status_macros.h"
#include "devices/harness.h"

namespace kernelgate::cuda {
namespace {

struct Readings {
  uint64_t opened;
  uint64_t seal;
  uint64_t closed;
};

ipc::Plan::Launch OneThread(const char* kernel, std::string parameters) {
  ipc::Plan::Launch launch = ReadLaunch(0, 0);
  launch.set_kernel(kernel);
  launch.mutable_block()->set_x(1);
  launch.set_parameters(std::move(parameters));
  return launch;
}

}  // namespace

const char Witness::kSource[] = R"cuda(
__device__ unsigned long long GlobalTimer() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" __global__ void kg_open(volatile unsigned long long* key, unsigned long long* readings) {
  const unsigned long long factor = key[0];
  const unsigned long long offset = key[1];
  key[0] = 0;
  key[1] = 0;
  __threadfence_system();
  const unsigned long long now = GlobalTimer();
  readings[0] = now;
  readings[1] = now * factor + offset;
}

extern "C" __global__ void kg_close(unsigned long long* readings) { readings[2] = GlobalTimer(); }
)cuda";

absl::StatusOr<Witness> Witness::Create(const Driver& driver) {
  Witness witness;
  void* page = nullptr;
  KG_RETURN_IF_ERROR(
      KG_CUDA(driver, cuMemHostAlloc, &page, sizeof key_, CU_MEMHOSTALLOC_DEVICEMAP));
  witness.handed_key_ = static_cast<uint64_t*>(page);
  KG_RETURN_IF_ERROR(KG_CUDA(driver, cuMemAlloc, &witness.readings_, sizeof(Readings)));
  int major = 0;
  KG_RETURN_IF_ERROR(KG_CUDA(driver, cuDeviceGetAttribute, &major,
                             CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, driver.device));
  // The overhead differs a little from plan to plan. Before Hopper the timer ticks in microseconds.
  witness.slack_us_ = major >= 9 ? 0.3 : 1.5;
  return witness;
}

ipc::Plan::Launch Witness::Opening() const {
  return OneThread("kg_open", PackWords(reinterpret_cast<uintptr_t>(handed_key_), readings_));
}

ipc::Plan::Launch Witness::Closing() const { return OneThread("kg_close", PackWords(readings_)); }

absl::Status Witness::DrawKey() {
  if (TEMP_FAILURE_RETRY(getrandom(key_, sizeof key_, 0)) != sizeof key_) {
    return SystemError("getrandom");
  }
  key_[0] |= 1;
  handed_key_[0] = key_[0];
  handed_key_[1] = key_[1];
  return absl::OkStatus();
}

absl::StatusOr<double> Witness::Confirm(const Driver& driver, double event_us) {
  Readings read = {};
  KG_RETURN_IF_ERROR(KG_CUDA(driver, cuMemcpyDtoH, &read, readings_, sizeof read));
  if (read.seal != read.opened * key_[0] + key_[1]) {
    return absl::AbortedError("a kernel wrote to the memory of the clock that times it");
  }
  const double seen_us = static_cast<double>(read.closed - read.opened) / 1e3;
  if (overheads_us_.size() < kTrustedLaunches) {
    overheads_us_.push_back(seen_us - event_us);
    std::sort(overheads_us_.begin(), overheads_us_.end());
    return event_us;
  }
  return std::max(event_us, seen_us - overheads_us_[kTrustedLaunches / 2] - slack_us_);
}

}  // namespace kernelgate::cuda
