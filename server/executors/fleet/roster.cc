#include "server/executors/fleet/roster.h"

#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/log.h"

namespace kernelgate::fleet {

bool Accepts(const ipc::Heartbeat& worker, const ipc::Ticket& ticket) {
  return worker.status().environment().protocol_version() == ticket.protocol_version() &&
         absl::c_linear_search(worker.task_versions(), ticket.task_version());
}

void Roster::Hear(const ipc::Heartbeat& heartbeat) {
  const v1::ServerStatus::Worker& status = heartbeat.status();
  const std::string& gpu = status.environment().device();
  if (heartbeat.leaving() == Knows(heartbeat.worker())) {
    Log(Severity::kNotice, heartbeat.leaving() ? "worker_left" : "worker_joined",
        absl::StrCat("the worker ", status.name(),
                     heartbeat.leaving() ? " has left" : " has joined"),
        {{"worker", status.name()}, {"gpu", gpu}});
  }
  if (heartbeat.leaving()) {
    members_.erase(heartbeat.worker());
    return;
  }
  members_[heartbeat.worker()] = {heartbeat};
  (models_[gpu] = status.environment()).clear_device_id();
  if (default_gpu_.empty()) default_gpu_ = gpu;
}

std::vector<ipc::Heartbeat> Roster::Tick(int lease) {
  std::vector<ipc::Heartbeat> dead;
  for (auto& [name, member] : members_) {
    if (++member.silence > lease) dead.push_back(member.last);
  }
  for (const ipc::Heartbeat& last : dead) members_.erase(last.worker());
  return dead;
}

bool Roster::CanServe(const std::string& gpu, const ipc::Ticket& ticket) const {
  return absl::c_any_of(members_, [&](const auto& member) {
    const ipc::Heartbeat& last = member.second.last;
    return last.status().environment().device() == gpu && Accepts(last, ticket);
  });
}

std::vector<WorkerPool> Roster::Pools() const {
  std::vector<WorkerPool> pools;
  for (const auto& [gpu, environment] : models_) {
    WorkerPool pool = {environment, "", gpu == default_gpu_};
    std::set<std::string> tools;
    for (const auto& [name, member] : members_) {
      const v1::ServerStatus::Worker& status = member.last.status();
      if (status.environment().device() != gpu) continue;
      // So that workers with different drivers do not take turns in describing the pool.
      if (pool.workers.empty()) (pool.environment = status.environment()).clear_device_id();
      pool.workers.push_back(status);
      pool.slots += status.slots();
      tools.insert(member.last.tools());
    }
    pool.tools = absl::StrJoin(tools, "\n");
    pools.push_back(std::move(pool));
  }
  return pools;
}

}  // namespace kernelgate::fleet
