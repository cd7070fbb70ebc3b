// The tables `grades` and `trials`. The caller provides the transaction.
//
// Turning trials into rows and back costs more than SQLite's work on them. It is a step of its own
// here, so that it needs no lock.

#ifndef KERNELGATE_DB_GRADES_H_
#define KERNELGATE_DB_GRADES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "db/sqlite/connection.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate::db {

// A grade that is ready to be stored. Its id is its submission's.
struct GradeRows {
  explicit GradeRows(v1::Grade whole);

  v1::Grade grade;  // Without trials.
  std::vector<Values> trials;
};

// Also counts it in its run and enters it on its board. Code that its owner has had timed before,
// for the same task version and environment but on any card, is stored as a repeat, with the first
// time as its standing time. `reuse_key` is as in Terms.
absl::Status InsertGrade(Connection& connection, const GradeRows& rows,
                         const std::string& reuse_key);

// NOT_FOUND if there is no such submission, FAILED_PRECONDITION with the reason if it has no grade,
// and DATA_LOSS if the grade is damaged.
absl::StatusOr<v1::Grade> SelectGradeWithoutTrials(Connection& connection, int64_t id);

// A grade's trials in order, still serialized.
absl::StatusOr<std::vector<std::string>> SelectTrials(Connection& connection, int64_t id);
// DATA_LOSS if one is damaged.
absl::Status AddTrials(const std::vector<std::string>& trials, v1::Grade& grade);

// DATA_LOSS.
absl::Status DamagedGrade(int64_t id);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_GRADES_H_
