#include "db/entries.h"

#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/records.h"
#include "db/timestamps.h"
#include "proto/baseline_names.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kStretchEntries = 256;
constexpr int64_t kNoTime = std::numeric_limits<int64_t>::max();

// The statements and the schema's indexes have these numbers.
static_assert(v1::Entry::STATE_LISTED == 1 && v1::Entry::STATE_CONFIRMED == 2 &&
              v1::Entry::STATE_AWAITING_CONFIRMATION == 3 && v1::Entry::STATE_REJECTED == 4 &&
              v1::Entry::STATE_WITHDRAWN == 5);

int64_t Nanoseconds(double microseconds) { return std::llround(1e3 * microseconds); }

// The upper end of the fastest confirmed entry's interval.
absl::StatusOr<int64_t> SelectBar(Connection& connection, int64_t board) {
  return connection.QueryInteger(
      "SELECT coalesce((SELECT high_ns FROM entries WHERE board = ? AND state = 2 "
      "ORDER BY time_ns, high_ns DESC LIMIT 1), ?)",
      {board, kNoTime});
}

// Whether the row of `entries` must be held back, with the bar as ?2.
constexpr char kContends[] =
    "(low_ns <= ?2 AND NOT EXISTS (SELECT 1 FROM entries AS own WHERE own.board = entries.board "
    "AND own.entrant = entries.entrant AND own.state = 2 AND own.time_ns < entries.time_ns))";

// Runs an UPDATE of `entries`, and brings the stretches that it touched up to date.
absl::Status ChangeEntries(Connection& connection, const std::string& update,
                           const std::vector<Value>& values) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query((update + " RETURNING board, entrant, run, stretch").c_str(), values));
  for (const Row& row : std::set<Row>(rows.begin(), rows.end())) {
    KG_RETURN_IF_ERROR(connection.Run(
        "UPDATE stretches SET (best, time_ns, low_ns, high_ns) = (SELECT id, time_ns, low_ns, "
        "high_ns FROM entries WHERE stretch = ?4 AND state <= 2 ORDER BY time_ns, created_us "
        "LIMIT 1) WHERE (board, entrant, run, id) = (?1, ?2, ?3, ?4)",
        {IntegerIn(row[0]), IntegerIn(row[1]), row[2], IntegerIn(row[3])}));
  }
  return absl::OkStatus();
}

// After the confirmed entries have changed.
absl::Status Reconsider(Connection& connection, int64_t board) {
  KG_ASSIGN_OR_RETURN(const int64_t bar, SelectBar(connection, board));
  KG_RETURN_IF_ERROR(ChangeEntries(
      connection,
      absl::StrCat("UPDATE entries SET state = 3 WHERE board = ?1 AND state = 1 AND ", kContends),
      {board, bar}));
  return ChangeEntries(
      connection,
      absl::StrCat("UPDATE entries SET state = 1 WHERE board = ?1 AND state = 3 AND NOT ",
                   kContends),
      {board, bar});
}

// The entry ?1, and its owner's others with the same machine code.
constexpr char kAndItsKin[] = "(id = ?1 OR kin = (SELECT kin FROM entries WHERE id = ?1))";

absl::Status Decide(Connection& connection, const v1::Grade& grade) {
  const v1::Environment& environment = grade.environment();
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> boards,
      connection.Query("SELECT board FROM entries JOIN boards ON boards.id = board WHERE "
                       "(entries.id, gpu, protocol_version, task_version) = (?, ?, ?, ?)",
                       {grade.confirms(), environment.device(),
                        int64_t{environment.protocol_version()}, grade.task_version()}));
  // The server has changed since it was queued.
  if (boards.empty()) return absl::OkStatus();
  const std::string undecided = absl::StrCat(" WHERE state IN (1, 3) AND ", kAndItsKin);
  if (grade.has_timing()) {
    const v1::Estimate& time = grade.timing().time();
    KG_RETURN_IF_ERROR(ChangeEntries(
        connection,
        "UPDATE entries SET state = 2, confirmation = ?2, time_ns = ?3, low_ns = ?4, high_ns = ?5" +
            undecided,
        {grade.confirms(), grade.id(), Nanoseconds(time.median_us()), Nanoseconds(time.low_us()),
         Nanoseconds(time.high_us())}));
  } else {
    // What nvcc refuses is the text. A corrected one may have the same machine code.
    if (!grade.has_coverage()) {
      KG_RETURN_IF_ERROR(connection.Run(
          "UPDATE entries SET kin = NULL WHERE id = ? AND state IN (1, 3)", {grade.confirms()}));
    }
    KG_RETURN_IF_ERROR(ChangeEntries(connection,
                                     "UPDATE entries SET state = 4, confirmation = ?2" + undecided,
                                     {grade.confirms(), grade.id()}));
  }
  return Reconsider(connection, IntegerIn(boards[0][0]));
}

absl::Status SetMarks(Connection& connection, int64_t board, const v1::Timing& timing) {
  const double time = timing.time().median_us();
  std::vector<std::pair<std::string, double>> marks = {{"floor", time * timing.floor_share()}};
  // The fastest of only some baselines must not replace the fastest of all.
  if (timing.baseline() != kFastest || timing.baseline_note().empty()) {
    marks.emplace_back(timing.baseline(), time * timing.speedup());
  }
  for (const v1::OtherBaseline& other : timing.others()) {
    marks.emplace_back(other.name(), time * other.speedup());
  }
  for (const auto& [name, microseconds] : marks) {
    if (!(microseconds > 0)) continue;
    KG_RETURN_IF_ERROR(connection.Run("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)",
                                      {board, name, Nanoseconds(microseconds)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> JoinStretch(Connection& connection, int64_t board, int64_t entrant,
                                    const v1::Grade& grade) {
  return connection.QueryInteger(
      "INSERT INTO stretches (board, entrant, run, id, size, first_us, last_us) "
      "VALUES (?1, ?2, ?3, coalesce((SELECT iif(size < ?6, id, NULL) FROM stretches "
      "WHERE (board, entrant, run) = (?1, ?2, ?3) ORDER BY id DESC LIMIT 1), ?4), 1, ?5, ?5) "
      "ON CONFLICT DO UPDATE SET size = size + 1, first_us = min(first_us, ?5), "
      "last_us = max(last_us, ?5) RETURNING id",
      {board, entrant, grade.run(), grade.id(), MicrosOf(grade.create_time()), kStretchEntries});
}

}  // namespace

absl::StatusOr<int64_t> EntrantOf(Connection& connection, const v1::Grade& grade) {
  KG_RETURN_IF_ERROR(connection.Run("INSERT OR IGNORE INTO entrants (owner, model) VALUES (?, ?)",
                                    {grade.owner(), grade.model()}));
  return connection.QueryInteger("SELECT id FROM entrants WHERE owner = ? AND model = ?",
                                 {grade.owner(), grade.model()});
}

absl::Status EnterOnBoard(Connection& connection, const v1::Grade& grade) {
  const v1::Environment& environment = grade.environment();
  const v1::DeviceKind kind = environment.device_kind();
  if (kind != v1::DEVICE_KIND_CUDA && kind != v1::DEVICE_KIND_HIP) return absl::OkStatus();
  if (grade.confirms() != 0) return Decide(connection, grade);
  if (!grade.has_timing() || grade.has_comparison()) return absl::OkStatus();

  KG_ASSIGN_OR_RETURN(
      const int64_t board,
      connection.QueryInteger(
          "INSERT INTO boards (gpu, protocol_version, task, task_version, entries) "
          "VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET entries = entries + 1 RETURNING id",
          {environment.device(), int64_t{environment.protocol_version()}, grade.task(),
           grade.task_version()}));
  KG_RETURN_IF_ERROR(SetMarks(connection, board, grade.timing()));
  KG_ASSIGN_OR_RETURN(const int64_t entrant, EntrantOf(connection, grade));
  KG_ASSIGN_OR_RETURN(const int64_t stretch, JoinStretch(connection, board, entrant, grade));
  const Value kin =
      grade.code_sha256().empty()
          ? Value()
          : Sha256(absl::StrCat(board, " ", grade.code_sha256(), grade.owner())).substr(0, 32);
  const v1::Timing& timing = grade.timing();
  const v1::Estimate& time = timing.repeat() ? timing.standing_time() : timing.time();
  KG_RETURN_IF_ERROR(connection.Run(
      "INSERT INTO entries (id, board, entrant, task, run, stretch, created_us, kin, time_ns, "
      "low_ns, high_ns, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
      {grade.id(), board, entrant, grade.task(), grade.run(), stretch,
       MicrosOf(grade.create_time()), kin, Nanoseconds(time.median_us()),
       Nanoseconds(time.low_us()), Nanoseconds(time.high_us())}));
  // Sending the same code again changes neither its time nor its state.
  KG_RETURN_IF_ERROR(connection.Run(
      "UPDATE entries SET (time_ns, low_ns, high_ns, state, confirmation, reason) = (SELECT "
      "time_ns, low_ns, high_ns, state, confirmation, reason FROM entries WHERE kin = ?2 AND "
      "id != ?1 LIMIT 1) WHERE id = ?1 AND EXISTS (SELECT 1 FROM entries WHERE kin = ?2 AND id != "
      "?1)",
      {grade.id(), kin}));
  KG_ASSIGN_OR_RETURN(const int64_t bar, SelectBar(connection, board));
  return ChangeEntries(connection,
                       absl::StrCat("UPDATE entries SET state = iif(state IN (1, 3), iif(",
                                    kContends, ", 3, 1), state) WHERE id = ?1"),
                       {grade.id(), bar});
}

absl::Status WithdrawEntry(Connection& connection, int64_t id, const std::string& reason) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> boards,
                      connection.Query("SELECT board FROM entries WHERE id = ?", {id}));
  if (boards.empty()) return absl::NotFoundError(absl::StrCat("grade ", id, " is on no board"));
  KG_RETURN_IF_ERROR(ChangeEntries(
      connection, absl::StrCat("UPDATE entries SET state = 5, reason = ?2 WHERE ", kAndItsKin),
      {id, reason}));
  return Reconsider(connection, IntegerIn(boards[0][0]));
}

absl::StatusOr<std::vector<int64_t>> SelectDueEntries(Connection& connection,
                                                      const BoardTest& can_grade, absl::Time now) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> boards,
      connection.Query("SELECT id, gpu, protocol_version, task, task_version FROM boards WHERE "
                       "EXISTS (SELECT 1 FROM entries WHERE board = boards.id AND state = 3)"));
  std::vector<int64_t> due;
  for (const Row& board : boards) {
    v1::Arena arena;
    arena.set_gpu(board[1]);
    arena.set_protocol_version(IntegerIn(board[2]));
    if (!can_grade(arena, board[3], board[4])) continue;
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        connection.Query("SELECT id FROM entries WHERE board = ?1 AND state = 3 AND retry_us <= ?2 "
                         "AND NOT EXISTS (SELECT 1 FROM entries JOIN pending ON submission_id = "
                         "confirmation WHERE board = ?1 AND state = 3) ORDER BY time_ns LIMIT 1",
                         {IntegerIn(board[0]), absl::ToUnixMicros(now)}));
    if (!rows.empty()) due.push_back(IntegerIn(rows[0][0]));
  }
  return due;
}

absl::Status QueueConfirmation(Connection& connection, int64_t id, int64_t server, Terms terms) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("SELECT gpu, tries FROM entries JOIN boards ON boards.id = board WHERE "
                       "entries.id = ? AND state = 3 AND retry_us <= ?",
                       {id, absl::ToUnixMicros(terms.now)}));
  // Another server has been quicker.
  if (rows.empty()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const Submission first, SelectSubmission(connection, id));
  Request request = {{first.task, first.file_name, first.source, first.owner}};
  Submission& second = request.submission;
  second.baseline = first.baseline;
  second.route = "strict";
  second.thorough = true;
  second.model = first.model;
  second.gpu = rows[0][0];
  second.confirms = id;
  request.fresh = true;
  request.priority = v1::PRIORITY_HIGH;
  terms.limit = std::numeric_limits<int64_t>::max();
  KG_ASSIGN_OR_RETURN(const auto receipts, TakeIn(connection, server, {request}, terms));
  const absl::Duration pause = absl::Seconds(30 << std::min<int64_t>(IntegerIn(rows[0][1]), 11));
  return connection.Run(
      "UPDATE entries SET confirmation = ?2, tries = tries + 1, retry_us = ?3 WHERE id = ?1",
      {id, receipts[0].id, absl::ToUnixMicros(terms.now + pause)});
}

}  // namespace kernelgate::db
