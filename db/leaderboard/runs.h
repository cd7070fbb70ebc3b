// The progress of runs, summed as their grades are stored. The caller provides the transaction.

#ifndef KERNELGATE_DB_LEADERBOARD_RUNS_H_
#define KERNELGATE_DB_LEADERBOARD_RUNS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "db/sqlite/connection.h"
#include "kernelgate/v1/leaderboard.pb.h"

namespace kernelgate::db {

// Does nothing for a grade that names no run.
absl::Status CountInRun(Connection& connection, const v1::Grade& grade);

// NOT_FOUND if there is none.
absl::StatusOr<v1::Run> SelectRun(Connection& connection, int64_t id);
// Without steps, newest first, from the id `before` down. With `owner`, only theirs.
absl::StatusOr<std::vector<v1::Run>> SelectRuns(Connection& connection,
                                                const std::optional<std::string>& owner,
                                                int64_t before, int64_t limit);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_LEADERBOARD_RUNS_H_
