// Deletes old trials, which are most of a database.

#ifndef KERNELGATE_DB_UPKEEP_PRUNING_H_
#define KERNELGATE_DB_UPKEEP_PRUNING_H_

#include <functional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/sqlite/connection.h"
#include "kernelgate/v1/admin.pb.h"

namespace kernelgate::db {

// Deletes the passed trials of submissions from before `cutoff`, and adds their number to
// grades.pruned_trials. It takes a few grades a transaction, and asks `go_on` before each. After an
// error, or CANCELLED, each grade is either pruned or as it was.
absl::StatusOr<v1::PruneTrialsResponse> PruneTrials(Connection& connection, absl::Time cutoff,
                                                    bool dry_run,
                                                    const std::function<bool()>& go_on);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_UPKEEP_PRUNING_H_
