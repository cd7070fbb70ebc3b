// Submissions, grades and failures as rows. The caller provides the transaction.

#ifndef KERNELGATE_DB_RECORDS_H_
#define KERNELGATE_DB_RECORDS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/connection.h"
#include "db/store.h"

namespace kernelgate::db {

// These behave as the functions of Store that call them.
absl::StatusOr<int64_t> InsertSubmission(Connection& connection, const Submission& submission,
                                         absl::Time now);
absl::Status InsertGrade(Connection& connection, v1::Grade grade, const std::string& rig = "");
absl::Status InsertFailure(Connection& connection, int64_t id, const absl::Status& failure);

absl::StatusOr<Submission> SelectSubmission(Connection& connection, int64_t id);
absl::StatusOr<Fate> SelectFate(Connection& connection, int64_t id);
absl::StatusOr<v1::Grade> SelectGrade(Connection& connection, int64_t id);
absl::StatusOr<v1::Grade> SelectGradeWithoutTrials(Connection& connection, int64_t id);

// Turning trials into rows and back costs more than SQLite's work on them. These do it apart, so
// that it needs no lock.
struct GradeRows {
  explicit GradeRows(v1::Grade whole);

  v1::Grade grade;  // Without trials.
  std::vector<std::vector<Value>> trials;
};
absl::Status InsertGradeRows(Connection& connection, const GradeRows& rows, const std::string& rig);
absl::StatusOr<std::vector<Row>> SelectTrialRows(Connection& connection, int64_t id);
absl::Status AddTrialRows(const std::vector<Row>& rows, v1::Grade& grade);

// Equal for submissions that ask for the same, whoever asks and under whatever request id.
std::string DigestOf(const Submission& submission);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_RECORDS_H_
