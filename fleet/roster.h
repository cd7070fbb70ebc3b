// The workers that a server has heard from.

#ifndef KERNELGATE_FLEET_ROSTER_H_
#define KERNELGATE_FLEET_ROSTER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernelgate/worker/fleet.pb.h"
#include "server/grading.h"

namespace kernelgate::fleet {

// Not thread-safe.
class Roster {
 public:
  // With no `default_gpu`, the first worker's is the default.
  explicit Roster(std::string default_gpu) : default_gpu_(std::move(default_gpu)) {}

  void Hear(const worker::Heartbeat& heartbeat);
  // Counts a second in which the broker worked. Forgets and gives the workers that have been silent
  // for more than `lease` of those.
  std::vector<worker::Heartbeat> Tick(int lease);

  bool Knows(const std::string& worker) const { return members_.contains(worker); }
  // Whether a worker with this model of GPU would accept the ticket.
  bool CanServe(const std::string& gpu, const worker::Ticket& ticket) const;
  std::vector<WorkerPool> Pools() const;

 private:
  struct Member {
    worker::Heartbeat last;
    int silence = 0;
  };

  std::string default_gpu_;
  std::map<std::string, Member> members_;
  std::map<std::string, v1::Environment> models_;  // The latest of each that there has been.
};

// Whether the worker of this heartbeat has the ticket's versions of the task and the protocol.
bool Accepts(const worker::Heartbeat& worker, const worker::Ticket& ticket);

}  // namespace kernelgate::fleet

#endif  // KERNELGATE_FLEET_ROSTER_H_
