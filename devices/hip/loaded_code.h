// A code object on the device.

#ifndef KERNELGATE_DEVICES_HIP_LOADED_CODE_H_
#define KERNELGATE_DEVICES_HIP_LOADED_CODE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/device.h"
#include "devices/hip/runtime.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

// The runtime must outlive it. Destroying it waits for the device.
class LoadedCode : public Program {
 public:
  struct Call {
    Function function = nullptr;
    std::vector<void*> parameters;  // Point into the launch.
  };

  // Needs `code.symbols`, since HIP cannot say where a kernel's parameters lie. Never fails with a
  // code that could become a verdict.
  static absl::StatusOr<std::unique_ptr<LoadedCode>> Load(const Runtime& runtime,
                                                          const ipc::Code& code);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode() override;

  // INVALID_ARGUMENT for a launch that its kernel or an AMD GPU cannot take.
  absl::StatusOr<Call> Resolve(const ipc::Plan::Launch& launch) const;
  absl::Status Queue(const ipc::Plan::Launch& launch, Stream stream) const;
  absl::Status Launch(const std::string& kernel, uint32_t blocks, BlockShape block,
                      std::string parameters) override;

  // 0 if the module has no such variable.
  uint64_t AddressOf(const std::string& variable) const;

 private:
  LoadedCode(const Runtime& runtime, ipc::Code code) : runtime_(runtime), code_(std::move(code)) {}

  const Runtime& runtime_;
  const ipc::Code code_;  // The runtime keeps pointers into the image.
  Module module_ = nullptr;
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_LOADED_CODE_H_
