// A plan's steps as one HIP graph, which has one first node and one last, so that events before
// and after its launch enclose all of its work.

#ifndef KERNELGATE_DEVICES_HIP_PLAN_GRAPH_H_
#define KERNELGATE_DEVICES_HIP_PLAN_GRAPH_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/hip/loaded_module.h"
#include "devices/hip/runtime.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

// In the order of ipc::Code.
using LoadedModules = std::vector<std::unique_ptr<LoadedModule>>;

// The runtime and the modules must outlive it.
class PlanGraph {
 public:
  // INVALID_ARGUMENT where the device refuses a step, and UNIMPLEMENTED for a kind of launch that a
  // HIP graph cannot hold.
  static absl::StatusOr<std::unique_ptr<PlanGraph>> Build(const Runtime& runtime,
                                                          const LoadedModules& modules,
                                                          const ipc::Plan& plan);
  PlanGraph(const PlanGraph&) = delete;
  PlanGraph& operator=(const PlanGraph&) = delete;
  ~PlanGraph();

  absl::Status Queue(Stream stream) const;
  int steps() const { return steps_; }

 private:
  using Nodes = std::vector<Node>;

  PlanGraph(const Runtime& runtime, const LoadedModules& modules, int steps)
      : runtime_(runtime), modules_(modules), steps_(steps) {}
  absl::Status Assemble(const ipc::Plan& plan);
  absl::StatusOr<Node> Join(const Nodes& after);
  absl::StatusOr<Node> Add(const ipc::Plan::Launch& launch, const Nodes& after);
  absl::StatusOr<Node> Add(const ipc::Plan::Memset& memset, const Nodes& after);
  absl::StatusOr<Node> Add(const ipc::Plan::Copy& copy, const Nodes& after);

  const Runtime& runtime_;
  const LoadedModules& modules_;
  const int steps_;
  Graph graph_ = nullptr;
  GraphExec executable_ = nullptr;
  std::vector<void*> staged_;
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_PLAN_GRAPH_H_
