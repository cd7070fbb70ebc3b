#include "devices/hip/loaded_module.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "devices/layout.h"
#include "devices/plan.h"

namespace kernelgate::hip {
namespace {

std::string WhyRefused(const ipc::Plan::Launch& launch, const ipc::Kernel& kernel) {
  if (kernel.local_bytes() > kMaxLocalBytes) {
    return absl::StrCat("it uses ", kernel.local_bytes(),
                        " bytes of local memory a thread; the limit is ", kMaxLocalBytes);
  }
  if (kernel.max_threads() != 0 && Volume(launch.block()) > kernel.max_threads()) {
    return absl::StrCat("its launch bounds allow ", kernel.max_threads(), " threads");
  }
  // A dispatch packet counts threads, not blocks.
  if (uint64_t{launch.grid().x()} * launch.block().x() > UINT32_MAX) {
    return "an AMD GPU takes fewer than 2^32 threads along x";
  }
  for (const ipc::Kernel::Parameter& parameter : kernel.parameters()) {
    if (uint64_t{parameter.offset()} + parameter.bytes() > launch.parameters().size()) {
      return "some of its parameters are missing";
    }
  }
  return "";
}

}  // namespace

absl::StatusOr<std::unique_ptr<LoadedModule>> LoadedModule::Load(const Runtime& runtime,
                                                                 const ipc::Module& image) {
  std::unique_ptr<LoadedModule> loaded(new LoadedModule(runtime, image));
  const absl::Status status =
      KG_HIP(runtime, hipModuleLoadData, &loaded->module_, loaded->image_.cubin().data());
  if (!status.ok()) return absl::InternalError(status.message());
  return loaded;
}

LoadedModule::~LoadedModule() {
  if (module_ == nullptr) return;
  runtime_.hipDeviceSynchronize();
  runtime_.hipModuleUnload(module_);
}

absl::StatusOr<LoadedModule::Call> LoadedModule::Resolve(const ipc::Plan::Launch& launch) const {
  const auto found = image_.symbols().kernels().find(launch.kernel());
  const std::string problem = found == image_.symbols().kernels().end()
                                  ? "there is no such kernel"
                                  : WhyRefused(launch, found->second);
  if (!problem.empty()) {
    const std::string& name =
        launch.readable_name().empty() ? launch.kernel() : launch.readable_name();
    return absl::InvalidArgumentError(absl::StrCat("cannot launch `", name, "`: ", problem));
  }
  Call call;
  KG_RETURN_IF_ERROR(
      KG_HIP(runtime_, hipModuleGetFunction, &call.function, module_, launch.kernel().c_str()));
  for (const ipc::Kernel::Parameter& parameter : found->second.parameters()) {
    call.parameters.push_back(const_cast<char*>(launch.parameters().data()) + parameter.offset());
  }
  return call;
}

absl::Status LoadedModule::Queue(const ipc::Plan::Launch& launch, Stream stream) const {
  KG_ASSIGN_OR_RETURN(Call call, Resolve(launch));
  const ipc::Extent& grid = launch.grid();
  const ipc::Extent& block = launch.block();
  return KG_HIP(runtime_, hipModuleLaunchKernel, call.function, grid.x(), grid.y(), grid.z(),
                block.x(), block.y(), block.z(), launch.shared_bytes(), stream,
                call.parameters.data(), nullptr);
}

absl::Status LoadedModule::Launch(const std::string& kernel, uint32_t blocks, BlockShape block,
                                  std::string parameters) {
  ipc::Plan::Launch launch;
  launch.set_kernel(kernel);
  launch.mutable_grid()->set_x(blocks);
  launch.mutable_grid()->set_y(1);
  launch.mutable_grid()->set_z(1);
  launch.mutable_block()->set_x(block.x);
  launch.mutable_block()->set_y(block.y);
  launch.mutable_block()->set_z(1);
  launch.set_parameters(std::move(parameters));
  return Queue(launch, nullptr);
}

uint64_t LoadedModule::AddressOf(const std::string& variable) const {
  void* address = nullptr;
  size_t bytes = 0;
  const Error result = runtime_.hipModuleGetGlobal(&address, &bytes, module_, variable.c_str());
  return result == Error::kSuccess ? reinterpret_cast<uint64_t>(address) : 0;
}

}  // namespace kernelgate::hip
