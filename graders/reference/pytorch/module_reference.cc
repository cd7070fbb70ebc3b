#include "graders/reference/pytorch/module_reference.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status_macros.h"
#include "graders/modules/prepared_task.h"
#include "graders/reference/mismatch.h"

namespace kernelgate {
namespace {

class BoundModule : public BoundReference {
 public:
  BoundModule(ReferenceProcess& process, Device& device, const Task& task, v1::Problem problem)
      : process_(process), device_(device), task_(task), problem_(std::move(problem)) {}
  ~BoundModule() override {
    if (!bound_.empty()) process_.Release();
  }

  absl::Status Prepare(const Buffers& buffers, const ipc::Plan& plan, int64_t seed) override {
    ipc::ReferenceRequest::Bind bind;
    bind.mutable_buffers()->Add(buffers.mappings().begin(), buffers.mappings().end());
    *bind.mutable_draws() = plan.draws();
    if (std::string wanted = bind.SerializeAsString(); wanted != bound_) {
      bound_ = std::move(wanted);
      bind.MergeFrom(BindFor(task_, problem_.distribution()));
      KG_RETURN_IF_ERROR(process_.Bind(bind, buffers.Descriptors()));
    }
    KG_RETURN_IF_ERROR(device_.Synchronize());  // The poison is written in another context.
    ipc::ReferenceRequest request;
    request.set_draw_weights(seed);
    return process_.Ask(request).status();
  }

  absl::Status GenerateInputs(absl::Span<const CheckedLaunch> launches) override {
    KG_RETURN_IF_ERROR(device_.Synchronize());
    ipc::ReferenceRequest request;
    request.set_generate_inputs(launches.front().seed);
    return process_.Ask(request).status();
  }

  absl::StatusOr<Finding> Check(absl::Span<const CheckedLaunch> launches,
                                v1::Trial& trial) override {
    ipc::ReferenceRequest request;
    request.set_check(launches.front().seed);
    KG_ASSIGN_OR_RETURN(const ipc::ReferenceReply reply, process_.Ask(request));
    const std::vector<BufferShape> buffers = task_.Buffers(problem_);
    trial.set_output_elements(OutputElements(task_.prepared->recorded()));
    trial.set_rows(1);
    trial.set_checked_elements(reply.checked_elements());
    AddErrorSizes({reply.max_error() * abi::kMaxError, reply.rms_error(), reply.tolerance_share()},
                  trial);
    if (!reply.has_mismatch()) return std::nullopt;

    // The reference names an output by its number, and an element by its place among all.
    size_t index = 0;
    if (!absl::SimpleAtoi(reply.mismatch().output(), &index) ||
        reply.mismatch().index_size() != 1 ||
        (index += task_.definition.inputs_size()) >= buffers.size()) {
      return absl::InternalError("the reference names no element");
    }
    v1::Mismatch& mismatch = *trial.mutable_mismatch() = reply.mismatch();
    mismatch.clear_index();
    const double noise = mismatch.tolerance() / abi::kMaxError;
    const bool is_int64 = buffers[index].definition->type() == v1::I64;
    return ReportMismatch(device_,
                          {buffers[index],
                           launches.front().addresses[index],
                           reply.mismatch().index(0),
                           {mismatch.expected(), is_int64 ? 0 : noise * noise}},
                          trial);
  }

  absl::StatusOr<std::vector<v1::WrongOutput>> Locate(const CheckedLaunch& launch) override {
    ipc::ReferenceRequest request;
    request.set_locate(launch.seed);
    KG_ASSIGN_OR_RETURN(const ipc::ReferenceReply reply, process_.Ask(request));
    std::vector<v1::WrongOutput> found;
    const auto& outputs = task_.definition.outputs();
    for (int i = 0; i < std::min(outputs.size(), reply.wrong_outputs_size()); ++i) {
      if (reply.wrong_outputs(i).wrong_elements() == 0) continue;
      found.emplace_back(reply.wrong_outputs(i)).set_output(outputs[i].name());
    }
    return found;
  }

 private:
  ReferenceProcess& process_;
  Device& device_;
  const Task& task_;
  const v1::Problem problem_;
  std::string bound_;  // The buffers and draws that the process has, serialized.
};

class LoadedModuleReference : public LoadedReference {
 public:
  LoadedModuleReference(std::shared_ptr<ReferenceProcess> process, Device& device)
      : process_(std::move(process)), device_(device) {}

  absl::StatusOr<std::unique_ptr<BoundReference>> Bind(const Task& task,
                                                       const v1::Problem& problem) override {
    return std::make_unique<BoundModule>(*process_, device_, task, problem);
  }

 private:
  const std::shared_ptr<ReferenceProcess> process_;
  Device& device_;
};

class ModuleReference : public Reference {
 public:
  explicit ModuleReference(std::shared_ptr<ReferenceProcess> process)
      : process_(std::move(process)) {}

  absl::StatusOr<std::unique_ptr<LoadedReference>> Load(TrustedLauncher& launcher) const override {
    return std::make_unique<LoadedModuleReference>(process_, launcher.device());
  }

 private:
  const std::shared_ptr<ReferenceProcess> process_;
};

}  // namespace

ReferenceFactory ModuleReferences(std::shared_ptr<ReferenceProcess> process) {
  return [process = std::move(process)](
             const Task& /*task*/,
             const Compiler& /*compiler*/) -> absl::StatusOr<std::unique_ptr<Reference>> {
    return std::make_unique<ModuleReference>(process);
  };
}

ipc::ReferenceRequest::Bind BindFor(const Task& task, const std::string& distribution) {
  ipc::ReferenceRequest::Bind bind;
  bind.set_graph(task.prepared->recorded().graph());
  bind.set_distribution(distribution);
  bind.set_in_parts(task.prepared->in_parts());
  bind.set_draws_on_cpu(IsSmall(task.prepared->recorded()));
  // On its other inputs, a task's result may well be zeros.
  bind.set_zeros_must_fail(distribution == task.prepared->audit().timed_distribution());
  return bind;
}

}  // namespace kernelgate
