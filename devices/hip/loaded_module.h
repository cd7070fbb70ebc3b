// A code object on the device.

#ifndef KERNELGATE_DEVICES_HIP_LOADED_MODULE_H_
#define KERNELGATE_DEVICES_HIP_LOADED_MODULE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/device.h"
#include "devices/hip/runtime.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

// The runtime must outlive it. Destroying it waits for the device.
class LoadedModule : public Program {
 public:
  struct Call {
    Function function = nullptr;
    std::vector<void*> parameters;  // Point into the launch.
  };

  // Needs `image.symbols`, since HIP cannot say where a kernel's parameters lie. Never fails with a
  // code that could become a verdict.
  static absl::StatusOr<std::unique_ptr<LoadedModule>> Load(const Runtime& runtime,
                                                            const ipc::Module& image);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule() override;

  // Looks the kernel up in this module, whichever the launch names. INVALID_ARGUMENT for a launch
  // that its kernel or an AMD GPU cannot take.
  absl::StatusOr<Call> Resolve(const ipc::Plan::Launch& launch) const;
  absl::Status Queue(const ipc::Plan::Launch& launch, Stream stream) const;
  absl::Status Launch(const std::string& kernel, uint32_t blocks, BlockShape block,
                      std::string parameters) override;

  // 0 if the module has no such variable.
  uint64_t AddressOf(const std::string& variable) const;

 private:
  LoadedModule(const Runtime& runtime, ipc::Module image)
      : runtime_(runtime), image_(std::move(image)) {}

  const Runtime& runtime_;
  const ipc::Module image_;  // The runtime keeps pointers into it.
  Module module_ = nullptr;
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_LOADED_MODULE_H_
