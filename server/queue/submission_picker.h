// Chooses the submission that a server takes up next.

#ifndef KERNELGATE_SERVER_QUEUE_SUBMISSION_PICKER_H_
#define KERNELGATE_SERVER_QUEUE_SUBMISSION_PICKER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "db/queue/backlog.h"
#include "scheduler/fair_share.h"
#include "server/executors/executor.h"

namespace kernelgate {

// Owners take turns, and each model of GPU has as many places as keep its executor busy. Not
// thread-safe. All that it is given must outlive it.
class SubmissionPicker {
 public:
  // What a submission that has been taken up counts against.
  struct Place {
    std::string gpu;    // As in its spec.
    std::string owner;  // As in db::Candidate.
  };
  using Taken = std::map<int64_t, Place>;  // By id.

  struct Choice {
    db::Pending pending;
    Place place;
  };

  SubmissionPicker(db::Backlog& backlog, Executor& executor)
      : backlog_(backlog), executor_(executor) {}

  // Nothing if no submission that waits may have a place. `grown` says whether the backlog may have
  // new ones since the last call.
  absl::StatusOr<std::optional<Choice>> Next(const Taken& taken, bool grown);

 private:
  struct Pool {
    std::vector<std::string> gpus;  // The values of GradeSpec.gpu that it serves.
    int places = 0;
  };

  std::vector<Pool> Pools();

  db::Backlog& backlog_;
  Executor& executor_;
  FairShare fair_share_;
  // The first names of the full pools in which one owner has every place and no other waits.
  std::set<std::string> uncontested_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_SUBMISSION_PICKER_H_
