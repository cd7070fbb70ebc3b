#include "db/boards.h"

#include <algorithm>
#include <limits>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/timestamps.h"

namespace kernelgate::db {
namespace {

using Int64 = std::numeric_limits<int64_t>;

double MicrosecondsIn(const std::string& nanoseconds) { return IntegerIn(nanoseconds) / 1e3; }

int64_t SinceOf(const v1::EntryFilter& filter) {
  return filter.has_since() ? MicrosOf(filter.since()) : Int64::min();
}

int64_t UntilOf(const v1::EntryFilter& filter) {
  return filter.has_until() ? MicrosOf(filter.until()) : Int64::max();
}

constexpr char kMatchingStretches[] =
    " WHERE s.board = ?1 AND s.best IS NOT NULL AND s.run = coalesce(?2, s.run) AND "
    "(?3 IS NULL OR s.entrant IN (SELECT id FROM entrants WHERE model = ?3)) AND ";

// With min(), SQLite takes the other columns from the row that has it.
std::string WholeStretchesQuery() {
  return absl::StrCat("SELECT entrant, best, min(time_ns), low_ns, high_ns FROM stretches AS s",
                      kMatchingStretches, "first_us >= ?4 AND last_us < ?5 GROUP BY entrant");
}

std::string CutStretchesQuery() {
  return absl::StrCat(
      "SELECT s.entrant, e.id, min(e.time_ns), e.low_ns, e.high_ns FROM stretches AS s "
      "CROSS JOIN entries AS e ON e.id = (SELECT id FROM entries WHERE stretch = s.id AND "
      "state <= 2 AND created_us >= ?4 AND created_us < ?5 ORDER BY time_ns, created_us LIMIT 1)",
      kMatchingStretches,
      "last_us >= ?4 AND first_us < ?5 AND (first_us < ?4 OR last_us >= ?5) GROUP BY s.entrant");
}

}  // namespace

absl::StatusOr<std::vector<v1::Arena>> SelectArenas(Connection& connection) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection.Query("SELECT gpu, protocol_version FROM boards GROUP BY 1, 2 "
                                       "ORDER BY 2 DESC, sum(entries) DESC, 1"));
  std::vector<v1::Arena> arenas;
  for (const Row& row : rows) {
    arenas.emplace_back().set_gpu(row[0]);
    arenas.back().set_protocol_version(IntegerIn(row[1]));
  }
  return arenas;
}

absl::StatusOr<int64_t> FindBoard(Connection& connection, const v1::Arena& arena,
                                  const std::string& task, const std::string& version) {
  return connection.QueryInteger(
      "SELECT coalesce((SELECT id FROM boards WHERE (gpu, protocol_version, task, task_version) = "
      "(?, ?, ?, ?)), 0)",
      {arena.gpu(), int64_t{arena.protocol_version()}, task, version});
}

absl::Status DescribeBoard(Connection& connection, int64_t id, v1::Board& board) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("SELECT name, time_ns FROM marks WHERE board = ? ORDER BY time_ns", {id}));
  for (const Row& row : rows) {
    v1::Board::Mark& mark = *board.add_marks();
    mark.set_name(row[0]);
    mark.set_time_us(MicrosecondsIn(row[1]));
  }
  KG_ASSIGN_OR_RETURN(
      const int64_t awaiting,
      connection.QueryInteger("SELECT count(*) FROM entries WHERE board = ? AND state = 3", {id}));
  board.set_awaiting_confirmation(awaiting);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Best>> SelectBests(Connection& connection, int64_t board,
                                              const v1::EntryFilter& filter) {
  const std::vector<Value> values = {board, filter.has_run() ? Value(filter.run()) : Value(),
                                     filter.has_model() ? Value(filter.model()) : Value(),
                                     SinceOf(filter), UntilOf(filter)};
  std::vector<std::string> queries = {WholeStretchesQuery()};
  if (filter.has_since() || filter.has_until()) queries.push_back(CutStretchesQuery());
  std::vector<Best> bests;
  for (const std::string& query : queries) {
    KG_ASSIGN_OR_RETURN(const std::vector<Row> rows, connection.Query(query.c_str(), values));
    for (const Row& row : rows) {
      bests.push_back({IntegerIn(row[0]), IntegerIn(row[1]), MicrosecondsIn(row[2]),
                       MicrosecondsIn(row[3]), MicrosecondsIn(row[4])});
    }
  }
  std::sort(bests.begin(), bests.end(), [](const Best& a, const Best& b) {
    return std::pair(a.time_us, a.entry) < std::pair(b.time_us, b.entry);
  });
  std::set<int64_t> seen;
  std::vector<Best> firsts;
  for (const Best& best : bests) {
    if (seen.insert(best.entrant).second) firsts.push_back(best);
  }
  return firsts;
}

absl::StatusOr<v1::Entrant> SelectEntrant(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection.Query("SELECT owner, model FROM entrants WHERE id = ?", {id}));
  if (rows.empty()) return absl::DataLossError(absl::StrCat("entrant ", id, " is missing"));
  v1::Entrant entrant;
  entrant.set_owner(rows[0][0]);
  entrant.set_model(rows[0][1]);
  return entrant;
}

absl::StatusOr<v1::Entry> SelectEntry(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query(
          "SELECT owner, model, run, boards.task, task_version, gpu, protocol_version, "
          "created_us, time_ns, low_ns, high_ns, state, confirmation, reason FROM "
          "entries JOIN entrants ON entrants.id = entrant JOIN boards ON "
          "boards.id = board WHERE entries.id = ?",
          {id}));
  if (rows.empty()) return absl::NotFoundError(absl::StrCat("grade ", id, " is on no board"));
  const Row& row = rows[0];
  v1::Entry entry;
  entry.set_grade_id(id);
  entry.mutable_entrant()->set_owner(row[0]);
  entry.mutable_entrant()->set_model(row[1]);
  entry.set_run(row[2]);
  entry.set_task(row[3]);
  entry.set_task_version(row[4]);
  entry.mutable_arena()->set_gpu(row[5]);
  entry.mutable_arena()->set_protocol_version(IntegerIn(row[6]));
  *entry.mutable_create_time() = TimestampAt(IntegerIn(row[7]));
  entry.mutable_time()->set_median_us(MicrosecondsIn(row[8]));
  entry.mutable_time()->set_low_us(MicrosecondsIn(row[9]));
  entry.mutable_time()->set_high_us(MicrosecondsIn(row[10]));
  entry.set_state(static_cast<v1::Entry::State>(IntegerIn(row[11])));
  entry.set_confirmation_id(IntegerIn(row[12]));
  entry.set_reason(row[13]);
  return entry;
}

absl::StatusOr<std::vector<v1::Entry>> SelectHistory(Connection& connection,
                                                     const v1::GetHistoryRequest& request,
                                                     bool hidden, int64_t after, int64_t limit) {
  const v1::EntryFilter& filter = request.filter();
  // Entries come before this time and id.
  std::pair<int64_t, int64_t> end = {UntilOf(filter), 0};
  if (after != 0) {
    KG_ASSIGN_OR_RETURN(const v1::Entry last, SelectEntry(connection, after));
    end = std::min(end, {MicrosOf(last.create_time()), after});
  }
  const bool by_task = !request.task().empty();
  const std::string query =
      absl::StrCat("SELECT id FROM entries INDEXED BY ",
                   by_task            ? "entries_by_task"
                   : filter.has_run() ? "entries_by_run"
                                      : "entries_by_time",
                   " WHERE entrant = (SELECT id FROM entrants WHERE owner = ?1 AND model = ?2)",
                   by_task ? " AND task = ?3" : "", filter.has_run() ? " AND run = ?4" : "",
                   " AND created_us BETWEEN ?5 AND ?6 AND (created_us < ?6 OR id < ?7)",
                   hidden ? "" : " AND state <= 2", " ORDER BY created_us DESC, id DESC LIMIT ?8");
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query(query.c_str(),
                       {request.entrant().owner(), request.entrant().model(), request.task(),
                        filter.run(), SinceOf(filter), end.first, end.second, limit}));
  std::vector<v1::Entry> entries;
  for (const Row& row : rows) {
    KG_ASSIGN_OR_RETURN(entries.emplace_back(), SelectEntry(connection, IntegerIn(row[0])));
  }
  return entries;
}

}  // namespace kernelgate::db
