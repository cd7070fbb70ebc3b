#include "devices/cuda/cuda_player.h"

#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/timed_graph.h"
#include "devices/layout.h"
#include "devices/plan.h"
#include "devices/tensor_map.h"

namespace kernelgate {
namespace {

// Frees nothing at its end: it lasts as long as its process.
class CudaPlayer : public Player {
 public:
  absl::Status Start(const ipc::RunnerRequest::Start& start) override {
    KG_ASSIGN_OR_RETURN(driver_, cuda::Driver::Open(start.driver_library()));
    CUdeviceptr arena = 0;
    KG_RETURN_IF_ERROR(
        KG_CUDA(driver_, cuMemAddressReserve, &arena, kArenaBytes, 0, kArenaAddress, 0));
    if (arena != kArenaAddress) return absl::InternalError("the buffers' addresses are taken");

    KG_ASSIGN_OR_RETURN(stopwatch_, cuda::Stopwatch::Create(driver_, start.harness().cubin()));
    return absl::OkStatus();
  }

  absl::StatusOr<Finding> Load(const ipc::Code& code) override {
    // The runner may have started beside another submission's kernels. None runs now.
    if (!std::exchange(has_had_code_, true)) KG_RETURN_IF_ERROR(stopwatch_.Calibrate(driver_));
    graph_.reset();
    for (cuda::LoadedModule& module : modules_) KG_RETURN_IF_ERROR(Unload(module));
    modules_.clear();
    code_ = code;
    for (const ipc::Module& module : code_.modules())
      modules_.push_back({nullptr, &module.symbols()});
    return std::nullopt;
  }

  absl::Status Bind(const ipc::RunnerRequest::Bind& bind,
                    const std::vector<ScopedFd>& descriptors) override {
    graph_.reset();
    for (const ipc::Mapping& old : bound_.mappings()) {
      KG_RETURN_IF_ERROR(KG_CUDA(driver_, cuMemUnmap, MappedAddress(old), old.mapped_bytes()));
    }
    bound_ = bind;
    for (int i = 0; i < bind.mappings_size(); ++i) {
      const ipc::Mapping& mapping = bind.mappings(i);
      CUmemGenericAllocationHandle handle = 0;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a descriptor as a pointer.
      void* descriptor = reinterpret_cast<void*>(static_cast<intptr_t>(descriptors[i].get()));
      KG_RETURN_IF_ERROR(KG_CUDA(driver_, cuMemImportFromShareableHandle, &handle, descriptor,
                                 CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
      KG_RETURN_IF_ERROR(
          driver_.Map(handle, MappedAddress(mapping), mapping.mapped_bytes(), mapping.writable()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<PlayResult> Play() override {
    const absl::Status prepared = Prepare();
    return ToPlayResult(prepared.ok() ? graph_->Run() : prepared);
  }

 private:
  absl::Status Unload(cuda::LoadedModule& module) {
    graph_.reset();
    if (module.handle == nullptr) return absl::OkStatus();
    return KG_CUDA(driver_, cuModuleUnload, std::exchange(module.handle, nullptr));
  }

  // A module with variables is loaded anew for each play. That resets even those that have no name
  // to look them up by, such as ones declared in inline PTX.
  absl::Status Prepare() {
    for (int i = 0; i < code_.modules_size(); ++i) {
      const ipc::Module& image = code_.modules(i);
      cuda::LoadedModule& module = modules_[i];
      if (image.has_variables()) KG_RETURN_IF_ERROR(Unload(module));
      if (module.handle != nullptr) continue;
      KG_RETURN_IF_ERROR(KG_CUDA(driver_, cuModuleLoadData, &module.handle, image.cubin().data()));
    }
    if (graph_ != nullptr) return absl::OkStatus();
    ipc::Plan plan = RelocateVariables(bound_.plan(), [this](const ipc::Plan::Variable& variable) {
      CUdeviceptr address = 0;
      if (variable.module() < modules_.size()) {
        driver_.cuModuleGetGlobal(&address, nullptr, modules_[variable.module()].handle,
                                  variable.name().c_str());
      }
      return address;
    });
    KG_RETURN_IF_ERROR(ReplacePlaceholders(
        plan, [this](const ipc::Plan::TensorMap& map) { return driver_.Encode(map); }));
    KG_ASSIGN_OR_RETURN(graph_, cuda::TimedGraph::Build(driver_, stopwatch_, modules_, plan));
    return absl::OkStatus();
  }

  cuda::Driver driver_;
  cuda::Stopwatch stopwatch_;
  bool has_had_code_ = false;
  ipc::Code code_;
  std::vector<cuda::LoadedModule> modules_;  // One for each of `code_`.
  ipc::RunnerRequest::Bind bound_;
  std::unique_ptr<cuda::TimedGraph> graph_;
};

}  // namespace

std::unique_ptr<Player> MakeCudaPlayer() { return std::make_unique<CudaPlayer>(); }

}  // namespace kernelgate
