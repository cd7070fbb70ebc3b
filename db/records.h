// Submissions, grades and failures as rows. The caller provides the transaction.

#ifndef KERNELGATE_DB_RECORDS_H_
#define KERNELGATE_DB_RECORDS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/connection.h"
#include "db/store.h"

namespace kernelgate::db {

// These behave as the functions of Store that call them.
absl::StatusOr<int64_t> InsertSubmission(Connection& connection, const Submission& submission,
                                         absl::Time now);
absl::Status InsertGrade(Connection& connection, v1::Grade grade);
absl::Status InsertFailure(Connection& connection, int64_t id, const absl::Status& failure);

absl::StatusOr<Submission> SelectSubmission(Connection& connection, int64_t id);
absl::StatusOr<Fate> SelectFate(Connection& connection, int64_t id);
absl::StatusOr<v1::Grade> SelectGrade(Connection& connection, int64_t id);

// The submission that has this one's owner and request id, or 0 if there is none.
// INVALID_ARGUMENT if it asked for something else.
absl::StatusOr<int64_t> SelectRepeat(Connection& connection, const Submission& submission);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_RECORDS_H_
