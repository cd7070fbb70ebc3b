// One server's share of the table `pending`: the submissions that it has to finish.
//
// A submission and its row in `pending` are written in one transaction. The row is deleted in the
// one that stores the grade or the failure, and only by the server that it names. So at any moment
// a submission is either pending or finished, and it is finished once.

#ifndef KERNELGATE_DB_BACKLOG_H_
#define KERNELGATE_DB_BACKLOG_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/presence.h"
#include "db/store.h"

namespace kernelgate::db {

struct Pending {
  int64_t id = 0;
  Submission submission;
  absl::Time accepted;
  int attempts = 0;  // That were cut short.
};

// Thread-safe. Its server counts as alive until it is destroyed. The store must outlive it.
class Backlog {
 public:
  static absl::StatusOr<std::unique_ptr<Backlog>> Open(Store& store);

  Store& store() { return store_; }
  const Presence& presence() const { return presence_; }

  // Adds all or none, and gives their ids. One that repeats a request gets that request's id.
  // `device` is what a server must have to adopt them; if it is empty, none may. OUT_OF_RANGE if
  // this server would have more than `limit`, and INVALID_ARGUMENT for a misused request id.
  absl::StatusOr<std::vector<int64_t>> Add(const std::vector<Submission>& submissions,
                                           const std::string& device, int64_t limit,
                                           absl::Time now);
  // The same without writing: NOT_FOUND unless every one repeats a request.
  absl::StatusOr<std::vector<int64_t>> FindRepeats(const std::vector<Submission>& submissions);

  // The oldest that is not in `taken`.
  absl::StatusOr<std::optional<Pending>> Next(const std::set<int64_t>& taken);

  // These three do nothing to a submission that is finished, or is another server's.
  absl::Status Finish(const v1::Grade& grade);
  absl::Status Fail(int64_t id, const absl::Status& failure);
  absl::Status CountAttempt(int64_t id);

  // Ends all of this server's in a failure that says that it stopped.
  absl::Status Abandon();

  // Looks at what dead servers left. Abandons what none may adopt, adopts what `wanted` picks, and
  // returns whether it adopted any. FAILED_PRECONDITION if the schema has become newer.
  using Wanted = std::function<bool(const std::string& device, const std::string& task)>;
  absl::StatusOr<bool> Inherit(const Wanted& wanted);

  // Makes a write that changes nothing.
  absl::Status Probe();

 private:
  Backlog(Store& store, Presence presence) : store_(store), presence_(std::move(presence)) {}

  absl::Status Conclude(int64_t id, const Store::Body& record);

  Store& store_;
  const Presence presence_;
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_BACKLOG_H_
