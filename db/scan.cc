#include "db/scan.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace kernelgate::db {
namespace {

// Each may hold a source of 1 MiB.
constexpr int64_t kSubmissionsAtOnce = 8;

constexpr char kScanQuery[] = R"sql(
SELECT id, created_at, owner, task, file_name, request_id, source_sha256, iif(?1, source, NULL),
       error, grade, pruned_trials
FROM submissions LEFT JOIN grades ON submission_id = id
WHERE id > ?2 AND id <= ?3 AND (?4 IS NULL OR owner = ?4) ORDER BY id LIMIT ?5
)sql";

absl::StatusOr<ScannedSubmission> ReadScanned(Connection& connection, Row row, bool with_trials) {
  ScannedSubmission found = {IntegerIn(row[0]), row[1], row[2], row[3], row[4], row[5], row[6],
                             std::move(row[7]), row[8], {}};
  if (row[10].empty()) return found;
  v1::Grade& grade = found.grade.emplace();
  bool intact = grade.ParseFromString(row[9]);
  grade.set_pruned_trials(IntegerIn(row[10]));
  if (with_trials) {
    KG_ASSIGN_OR_RETURN(const std::vector<Row> trials,
                        connection.Query("SELECT trial FROM trials WHERE submission_id = ? "
                                         "ORDER BY number",
                                         {found.id}));
    for (const Row& trial : trials) intact &= grade.add_trials()->ParseFromString(trial[0]);
  }
  if (!intact) return absl::DataLossError(absl::StrCat("grade ", found.id, " is damaged"));
  return found;
}

}  // namespace

absl::Status ScanSubmissions(Connection& connection, const ScanOptions& options,
                             const std::function<absl::Status(ScannedSubmission)>& visit) {
  KG_ASSIGN_OR_RETURN(const int64_t newest,
                      connection.QueryInteger("SELECT coalesce(max(id), 0) FROM submissions"));
  const Value owner = options.only_owner ? Value(*options.only_owner) : Value();
  for (int64_t last = 0;;) {
    KG_ASSIGN_OR_RETURN(std::vector<Row> rows,
                        connection.Query(kScanQuery, {int64_t{options.sources}, last, newest, owner,
                                                      kSubmissionsAtOnce}));
    if (rows.empty()) return absl::OkStatus();
    for (Row& row : rows) {
      KG_ASSIGN_OR_RETURN(ScannedSubmission submission,
                          ReadScanned(connection, std::move(row), options.trials));
      last = submission.id;
      KG_RETURN_IF_ERROR(visit(std::move(submission)));
    }
  }
}

}  // namespace kernelgate::db
