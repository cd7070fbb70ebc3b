#include "db/backlog.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/migrations.h"
#include "db/records.h"

namespace kernelgate::db {
namespace {

absl::Status AbandonAllOf(Connection& connection, int64_t server) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("DELETE FROM pending WHERE server = ? RETURNING submission_id", {server}));
  for (const Row& row : rows) {
    KG_RETURN_IF_ERROR(
        InsertFailure(connection, IntegerIn(row[0]),
                      absl::AbortedError("its private server stopped before it was graded")));
  }
  return absl::OkStatus();
}

// Each row is a dead server, a device and a task.
absl::StatusOr<std::vector<Row>> SelectEstates(Connection& connection, const Presence& presence) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> servers,
                      connection.Query("SELECT DISTINCT server FROM pending"));
  std::vector<Row> estates;
  for (const Row& server : servers) {
    if (presence.IsAlive(IntegerIn(server[0]))) continue;
    KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                        connection.Query("SELECT DISTINCT server, device, task FROM pending "
                                         "JOIN submissions ON id = submission_id WHERE server = ?",
                                         {IntegerIn(server[0])}));
    estates.insert(estates.end(), rows.begin(), rows.end());
  }
  return estates;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backlog>> Backlog::Open(Store& store) {
  // SQLite's own name for the file, which is the same by whatever link it was reached.
  std::vector<Row> rows;
  KG_RETURN_IF_ERROR(store.Read([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(rows, connection.Query("SELECT file FROM pragma_database_list"));
    return absl::OkStatus();
  }));
  KG_ASSIGN_OR_RETURN(Presence presence, Presence::Announce(rows[0][0]));
  return std::unique_ptr<Backlog>(new Backlog(store, std::move(presence)));
}

absl::StatusOr<std::vector<int64_t>> Backlog::Add(const std::vector<Submission>& submissions,
                                                  const std::string& device, int64_t limit,
                                                  absl::Time now) {
  std::vector<int64_t> ids;
  KG_RETURN_IF_ERROR(store_.Write([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(const int64_t held,
                        connection.QueryInteger("SELECT count(*) FROM pending WHERE server = ?",
                                                {presence_.number()}));
    int64_t room = limit - held;
    for (const Submission& submission : submissions) {
      KG_ASSIGN_OR_RETURN(ids.emplace_back(), SelectRepeat(connection, submission));
      if (ids.back() != 0) continue;
      if (--room < 0) {
        return absl::OutOfRangeError(absl::StrCat("the queue has ", WithCommas(held),
                                                  " submissions, and its limit is ",
                                                  WithCommas(limit)));
      }
      KG_ASSIGN_OR_RETURN(ids.back(), InsertSubmission(connection, submission, now));
      KG_RETURN_IF_ERROR(
          connection
              .Query("INSERT INTO pending (submission_id, server, device) VALUES (?, ?, ?)",
                     {ids.back(), presence_.number(), device})
              .status());
    }
    return absl::OkStatus();
  }));
  return ids;
}

absl::StatusOr<std::vector<int64_t>> Backlog::FindRepeats(
    const std::vector<Submission>& submissions) {
  std::vector<int64_t> ids;
  KG_RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> absl::Status {
    for (const Submission& submission : submissions) {
      KG_ASSIGN_OR_RETURN(ids.emplace_back(), SelectRepeat(connection, submission));
      if (ids.back() == 0) return absl::NotFoundError("the request is new");
    }
    return absl::OkStatus();
  }));
  return ids;
}

absl::StatusOr<std::optional<Pending>> Backlog::Next(const std::set<int64_t>& taken) {
  std::optional<Pending> next;
  KG_RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        connection.Query("SELECT id, attempts, created_at FROM pending JOIN submissions "
                         "ON id = submission_id WHERE server = ? ORDER BY submission_id LIMIT ?",
                         {presence_.number(), static_cast<int64_t>(taken.size() + 1)}));
    for (const Row& row : rows) {
      if (taken.contains(IntegerIn(row[0]))) continue;
      next.emplace();
      next->id = IntegerIn(row[0]);
      next->attempts = IntegerIn(row[1]);
      absl::ParseTime(absl::RFC3339_full, row[2], &next->accepted, nullptr);
      KG_ASSIGN_OR_RETURN(next->submission, SelectSubmission(connection, next->id));
      break;
    }
    return absl::OkStatus();
  }));
  return next;
}

absl::Status Backlog::Conclude(int64_t id, const Store::Body& record) {
  return store_.Write([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> deleted,
        connection.Query("DELETE FROM pending WHERE submission_id = ? AND server = ? RETURNING 1",
                         {id, presence_.number()}));
    return deleted.empty() ? absl::OkStatus() : record(connection);
  });
}

absl::Status Backlog::Finish(const v1::Grade& grade) {
  return Conclude(grade.id(),
                  [&](Connection& connection) { return InsertGrade(connection, grade); });
}

absl::Status Backlog::Fail(int64_t id, const absl::Status& failure) {
  return Conclude(id,
                  [&](Connection& connection) { return InsertFailure(connection, id, failure); });
}

absl::Status Backlog::CountAttempt(int64_t id) {
  return store_.Write([&](Connection& connection) {
    return connection
        .Query("UPDATE pending SET attempts = attempts + 1 WHERE submission_id = ? AND server = ?",
               {id, presence_.number()})
        .status();
  });
}

absl::Status Backlog::Abandon() {
  return store_.Write(
      [this](Connection& connection) { return AbandonAllOf(connection, presence_.number()); });
}

absl::StatusOr<bool> Backlog::Inherit(const Wanted& wanted) {
  std::vector<Row> estates;
  KG_RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> absl::Status {
    KG_RETURN_IF_ERROR(CheckSchema(connection));
    KG_ASSIGN_OR_RETURN(estates, SelectEstates(connection, presence_));
    return absl::OkStatus();
  }));
  std::erase_if(estates,
                [&](const Row& row) { return !row[1].empty() && !wanted(row[1], row[2]); });
  if (estates.empty()) return false;

  // The dead stay dead, and what another heir has taken meanwhile no longer names them.
  bool adopted = false;
  KG_RETURN_IF_ERROR(store_.Write([&](Connection& connection) -> absl::Status {
    for (const Row& estate : estates) {
      if (estate[1].empty()) {
        KG_RETURN_IF_ERROR(AbandonAllOf(connection, IntegerIn(estate[0])));
        continue;
      }
      KG_ASSIGN_OR_RETURN(
          const std::vector<Row> rows,
          connection.Query(
              "UPDATE pending SET server = ? WHERE server = ? AND device = ? AND "
              "(SELECT task FROM submissions WHERE id = submission_id) = ? RETURNING 1",
              {presence_.number(), IntegerIn(estate[0]), estate[1], estate[2]}));
      adopted |= !rows.empty();
    }
    return absl::OkStatus();
  }));
  return adopted;
}

absl::Status Backlog::Probe() {
  return store_.Write([](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(const int64_t version, connection.QueryInteger("PRAGMA user_version"));
    return connection.RunScript(absl::StrCat("PRAGMA user_version = ", version));
  });
}

}  // namespace kernelgate::db
