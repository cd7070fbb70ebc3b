#include "db/intake.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/records.h"

namespace kernelgate::db {
namespace {

// Whether a stored grade's speedups are over the baselines that a new grade would have.
bool SpeedupsStand(const std::string& stored, const Request& request) {
  v1::Grade grade;
  return grade.ParseFromString(stored) && grade.timing().baseline_note().empty() &&
         grade.timing().baseline_version() == request.baseline_version;
}

class Intake {
 public:
  Intake(Connection& connection, int64_t server, const Terms& terms, int64_t held)
      : connection_(connection), server_(server), terms_(terms), held_(held) {}

  absl::StatusOr<Receipt> Take(const Request& request) {
    KG_ASSIGN_OR_RETURN(Receipt receipt, SelectRepeat(connection_, request.submission));
    if (receipt.id != 0) return receipt;
    if (!request.fresh) {
      KG_ASSIGN_OR_RETURN(receipt.id, FindEqual(request));
    }
    receipt.reused = receipt.id != 0;
    if (receipt.reused) {
      KG_RETURN_IF_ERROR(Join(receipt.id, request));
    } else {
      KG_ASSIGN_OR_RETURN(receipt.id, Enqueue(request));
    }
    if (request.claim) {
      KG_RETURN_IF_ERROR(connection_.Run(
          "INSERT INTO claims SELECT submission_id, ? FROM pending WHERE submission_id = ?",
          {absl::ToUnixMicros(terms_.now + *request.claim), receipt.id}));
    }
    return receipt;
  }

 private:
  // The newest, or 0. A failure has neither row, and so is never reused.
  absl::StatusOr<int64_t> FindEqual(const Request& request) {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        connection_.Query(
            "SELECT id, iif(time_us IS NULL, NULL, grade) FROM submissions "
            "LEFT JOIN pending ON pending.submission_id = id "
            "LEFT JOIN grades ON grades.submission_id = id "
            "WHERE owner = ? AND digest = ? "
            "AND (server = ? OR (rig_sha256 = ? AND task_version = ?)) "
            // What the grader lacked may have been installed since.
            "AND verdict IS NOT 'VERDICT_UNSUPPORTED' "
            "ORDER BY id DESC LIMIT 1",
            {request.submission.owner, DigestOf(request.submission), server_,
             request.submission.gpu.empty() ? terms_.rig : request.rig, request.task_version}));
    if (rows.empty()) return 0;
    const std::string& timed_grade = rows[0][1];
    return timed_grade.empty() || SpeedupsStand(timed_grade, request) ? IntegerIn(rows[0][0]) : 0;
  }

  absl::Status Join(int64_t id, const Request& request) {
    const Submission& submission = request.submission;
    KG_RETURN_IF_ERROR(connection_.Run(
        "UPDATE pending SET priority = ?1 WHERE submission_id = ?2 AND priority < ?1",
        {int64_t{request.priority}, id}));
    if (submission.request_id.empty()) return absl::OkStatus();
    return connection_.Run("INSERT INTO aliases VALUES (?, ?, ?)",
                           {submission.owner, submission.request_id, id});
  }

  absl::Status CheckRoom(const Request& request) {
    if (held_ + added_ < terms_.limit) return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(
        const int64_t own,
        connection_.QueryInteger(
            "SELECT count(*) FROM pending WHERE (server, queue, priority) = (?, ?, ?)",
            {server_, request.submission.owner, int64_t{request.priority}}));
    if (own < terms_.limit / 100) return absl::OkStatus();
    return absl::OutOfRangeError(absl::StrCat("the queue has ", WithCommas(held_),
                                              " submissions, and its limit is ",
                                              WithCommas(terms_.limit)));
  }

  absl::StatusOr<int64_t> Enqueue(const Request& request) {
    KG_RETURN_IF_ERROR(CheckRoom(request));
    KG_ASSIGN_OR_RETURN(const int64_t id,
                        InsertSubmission(connection_, request.submission, terms_.now));
    const std::string& gpu = request.submission.gpu;
    const bool named = !gpu.empty() && !terms_.device.empty();
    KG_RETURN_IF_ERROR(connection_.Run(
        "INSERT INTO pending (submission_id, server, device, queue, priority, lane) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        {id, server_, named ? DeviceNamed(gpu) : terms_.device, request.submission.owner,
         int64_t{request.priority}, gpu}));
    ++added_;
    return id;
  }

  Connection& connection_;
  const int64_t server_;
  const Terms& terms_;
  const int64_t held_;
  int64_t added_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Receipt>> TakeIn(Connection& connection, int64_t server,
                                            const std::vector<Request>& requests,
                                            const Terms& terms) {
  KG_ASSIGN_OR_RETURN(
      const int64_t held,
      connection.QueryInteger("SELECT count(*) FROM pending WHERE server = ?", {server}));
  Intake intake(connection, server, terms, held);
  std::vector<Receipt> receipts;
  for (const Request& request : requests) {
    KG_ASSIGN_OR_RETURN(receipts.emplace_back(), intake.Take(request));
  }
  return receipts;
}

absl::StatusOr<Receipt> SelectRepeat(Connection& connection, const Submission& submission) {
  if (submission.request_id.empty()) return Receipt();
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query(
          "SELECT id, request_id IS NOT ?2, "
          "(task, source_sha256, asked_baseline, asked_route, asked_thorough, asked_others, "
          "run, model, asked_gpu, asked_base) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) "
          "FROM submissions WHERE id = coalesce("
          "(SELECT id FROM submissions WHERE owner = ?1 AND request_id = ?2), "
          "(SELECT submission_id FROM aliases WHERE owner = ?1 AND request_id = ?2))",
          {submission.owner, submission.request_id, submission.task, Sha256(submission.source),
           submission.baseline, submission.route, int64_t{submission.thorough},
           submission.other_baselines, submission.run, submission.model, submission.gpu,
           Blob{submission.base}}));
  if (rows.empty()) return Receipt();
  if (rows[0][2] == "1") return Receipt{IntegerIn(rows[0][0]), rows[0][1] == "1"};
  return absl::InvalidArgumentError(
      absl::StrCat("the request id \"", Printable(submission.request_id),
                   "\" is already in use for another source, task or options"));
}

}  // namespace kernelgate::db
