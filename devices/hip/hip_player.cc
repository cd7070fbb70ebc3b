#include "devices/hip/hip_player.h"

#include "base/status_macros.h"
#include "devices/hip/mapped_memory.h"
#include "devices/hip/stopwatch.h"
#include "devices/layout.h"
#include "devices/plan.h"

namespace kernelgate {
namespace {

class HipPlayer : public Player {
 public:
  explicit HipPlayer(uint64_t cache_bytes) : cache_bytes_(cache_bytes) {}

  absl::Status Start(const ipc::RunnerRequest::Start& start) override {
    KG_ASSIGN_OR_RETURN(runtime_, hip::Runtime::Open(start.driver_library()));
    KG_ASSIGN_OR_RETURN(const std::string id, runtime_.BusId());
    if (id != start.device_id()) {
      return absl::InternalError("it sees the GPU at " + id + ", not " + start.device_id());
    }
    void* const wanted = hip::AsPointer(kArenaAddress);
    void* arena = nullptr;
    KG_RETURN_IF_ERROR(KG_HIP(runtime_, hipMemAddressReserve, &arena, kArenaBytes, 0, wanted, 0));
    if (arena != wanted) return absl::InternalError("the buffers' addresses are taken");
    KG_ASSIGN_OR_RETURN(stopwatch_,
                        hip::Stopwatch::Create(runtime_, start.harness(), cache_bytes_));
    return absl::OkStatus();
  }

  absl::StatusOr<Finding> Load(const ipc::Code& code) override {
    graph_.reset();
    loaded_.clear();
    loaded_.resize(code.modules_size());
    code_ = code;
    return std::nullopt;
  }

  absl::Status Bind(const ipc::RunnerRequest::Bind& bind,
                    const std::vector<ScopedFd>& descriptors) override {
    graph_.reset();
    buffers_.clear();
    plan_ = bind.plan();
    for (int i = 0; i < bind.mappings_size(); ++i) {
      KG_ASSIGN_OR_RETURN(
          buffers_.emplace_back(),
          hip::MappedMemory::Import(runtime_, descriptors[i].get(), bind.mappings(i)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<PlayResult> Play() override {
    const absl::Status prepared = Prepare();
    return ToPlayResult(prepared.ok() ? stopwatch_->Time(*graph_) : prepared);
  }

 private:
  // Loading a module anew resets all of its variables, even those that have no name.
  absl::Status Prepare() {
    for (int i = 0; i < code_.modules_size(); ++i) {
      if (loaded_[i] != nullptr && !code_.modules(i).has_variables()) continue;
      graph_.reset();
      loaded_[i].reset();
      KG_ASSIGN_OR_RETURN(loaded_[i], hip::LoadedModule::Load(runtime_, code_.modules(i)));
    }
    if (graph_ != nullptr) return absl::OkStatus();
    const ipc::Plan plan = RelocateVariables(plan_, [this](const ipc::Plan::Variable& variable) {
      const uint32_t module = variable.module();
      return module < loaded_.size() ? loaded_[module]->AddressOf(variable.name()) : 0;
    });
    KG_ASSIGN_OR_RETURN(graph_, hip::PlanGraph::Build(runtime_, loaded_, plan));
    return absl::OkStatus();
  }

  const uint64_t cache_bytes_;
  hip::Runtime runtime_;
  std::unique_ptr<hip::Stopwatch> stopwatch_;
  ipc::Code code_;
  ipc::Plan plan_;
  std::vector<std::unique_ptr<hip::MappedMemory>> buffers_;
  hip::LoadedModules loaded_;  // One for each of `code_`, null until it is played.
  std::unique_ptr<hip::PlanGraph> graph_;
};

}  // namespace

std::unique_ptr<Player> MakeHipPlayer(uint64_t cache_bytes) {
  return std::make_unique<HipPlayer>(cache_bytes);
}

}  // namespace kernelgate
