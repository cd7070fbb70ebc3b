// The workers that a server has heard from.

#ifndef KERNELGATE_SERVER_EXECUTORS_FLEET_ROSTER_H_
#define KERNELGATE_SERVER_EXECUTORS_FLEET_ROSTER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernelgate/ipc/fleet.pb.h"
#include "server/executors/executor.h"

namespace kernelgate::fleet {

// Not thread-safe.
class Roster {
 public:
  // With no `default_gpu`, the first worker's is the default.
  explicit Roster(std::string default_gpu) : default_gpu_(std::move(default_gpu)) {}

  void Hear(const ipc::Heartbeat& heartbeat);
  // Counts a second in which the broker worked. Forgets and gives the workers that have been silent
  // for more than `lease` of those.
  std::vector<ipc::Heartbeat> Tick(int lease);

  bool Knows(const std::string& worker) const { return members_.contains(worker); }
  // Whether a worker with this model of GPU would accept the ticket.
  bool CanServe(const std::string& gpu, const ipc::Ticket& ticket) const;
  std::vector<WorkerPool> Pools() const;

 private:
  struct Member {
    ipc::Heartbeat last;
    int silence = 0;
  };

  std::string default_gpu_;
  std::map<std::string, Member> members_;
  std::map<std::string, v1::Environment> models_;  // The latest of each that there has been.
};

// Whether the worker of this heartbeat has the ticket's versions of the task and the protocol.
bool Accepts(const ipc::Heartbeat& worker, const ipc::Ticket& ticket);

}  // namespace kernelgate::fleet

#endif  // KERNELGATE_SERVER_EXECUTORS_FLEET_ROSTER_H_
