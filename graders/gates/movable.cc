#include "graders/gates/movable.h"

#include <google/protobuf/util/message_differencer.h>

#include <vector>

#include "devices/plan.h"
#include "devices/relocation.h"
#include "graders/session/buffers.h"

namespace kernelgate {
namespace {

// What a configuration asks of the device.
ipc::Plan WorkIn(ipc::Plan plan) {
  plan.clear_alternatives();
  plan.clear_failed_calls();
  plan.clear_movable();
  return plan;
}

}  // namespace

bool IsMovable(const Task& task, const v1::Problem& problem, const ipc::Plan& plan,
               const ipc::Plan& moved) {
  if (ConfigurationCount(plan) != ConfigurationCount(moved)) return false;
  for (int i = 0; i < ConfigurationCount(plan); ++i) {
    const ipc::Plan one = WorkIn(Configuration(plan, i));
    std::vector<uint64_t> addresses;
    for (const ipc::Mapping& buffer : AllMappings(task, problem, one, true)) {
      addresses.push_back(buffer.address());
    }
    if (!google::protobuf::util::MessageDifferencer::Equals(
            MoveBuffers(one, AllMappings(task, problem, one, false), addresses),
            WorkIn(Configuration(moved, i)))) {
      return false;
    }
  }
  return true;
}

}  // namespace kernelgate
