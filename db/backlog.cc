#include "db/backlog.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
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

// Steps through the index from owner to owner, so that a long queue costs no more.
absl::Status AddCandidates(Connection& connection, int64_t server, const std::string& lane,
                           const std::set<int64_t>& taken,
                           std::map<std::string, Candidate>& found) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> owners,
      connection.Query("WITH RECURSIVE owners (name) AS ("
                       "SELECT min(queue) FROM pending WHERE server = ?1 AND lane = ?2 UNION ALL "
                       "SELECT (SELECT min(queue) FROM pending "
                       "WHERE server = ?1 AND lane = ?2 AND queue > name) "
                       "FROM owners WHERE name IS NOT NULL) "
                       "SELECT name FROM owners WHERE name IS NOT NULL",
                       {server, lane}));
  for (const Row& owner : owners) {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        connection.Query("SELECT submission_id, priority FROM pending WHERE server = ? AND "
                         "lane = ? AND queue = ? ORDER BY priority DESC, submission_id LIMIT ?",
                         {server, lane, owner[0], static_cast<int64_t>(taken.size() + 1)}));
    for (const Row& row : rows) {
      if (taken.contains(IntegerIn(row[0]))) continue;
      const Candidate next = {IntegerIn(row[0]), owner[0],
                              static_cast<v1::Priority>(IntegerIn(row[1]))};
      Candidate& best = found.try_emplace(owner[0], next).first->second;
      if (std::pair(-next.priority, next.id) < std::pair(-best.priority, best.id)) best = next;
      break;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Pending> SelectPending(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection.Query("SELECT attempts, created_at, deaths FROM pending "
                                       "JOIN submissions ON id = submission_id WHERE id = ?",
                                       {id}));
  if (rows.empty()) return absl::InternalError(absl::StrCat("submission ", id, " is not pending"));
  Pending pending;
  pending.id = id;
  pending.attempts = IntegerIn(rows[0][0]);
  pending.deaths = IntegerIn(rows[0][2]);
  absl::ParseTime(absl::RFC3339_full, rows[0][1], &pending.accepted, nullptr);
  KG_ASSIGN_OR_RETURN(pending.submission, SelectSubmission(connection, id));
  return pending;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backlog>> Backlog::Open(Store& store) {
  std::string path;
  KG_RETURN_IF_ERROR(store.ReadAside([&path](Connection& connection) {
    path = connection.RealPath();
    return absl::OkStatus();
  }));
  KG_ASSIGN_OR_RETURN(Presence presence, Presence::Announce(path));
  return std::unique_ptr<Backlog>(new Backlog(store, std::move(presence)));
}

absl::StatusOr<std::vector<Receipt>> Backlog::Add(const std::vector<Request>& requests,
                                                  const Terms& terms) {
  absl::StatusOr<std::vector<Receipt>> receipts;
  KG_RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
    receipts = TakeIn(connection, presence_.number(), requests, terms);
    return receipts.status();
  }));
  return receipts;
}

absl::StatusOr<std::vector<Receipt>> Backlog::FindRepeats(const std::vector<Request>& requests) {
  std::vector<Receipt> receipts;
  KG_RETURN_IF_ERROR(store_.ReadAside([&](Connection& connection) -> absl::Status {
    for (const Request& request : requests) {
      KG_ASSIGN_OR_RETURN(receipts.emplace_back(), SelectRepeat(connection, request.submission));
      if (receipts.back().id == 0) return absl::NotFoundError("the request is new");
    }
    return absl::OkStatus();
  }));
  return receipts;
}

absl::StatusOr<std::optional<Pending>> Backlog::Next(const std::set<int64_t>& taken,
                                                     const Pick& pick,
                                                     const std::vector<std::string>& lanes) {
  std::optional<Pending> next;
  KG_RETURN_IF_ERROR(store_.ReadAside([&](Connection& connection) -> absl::Status {
    std::map<std::string, Candidate> by_owner;
    for (const std::string& lane : lanes) {
      KG_RETURN_IF_ERROR(AddCandidates(connection, presence_.number(), lane, taken, by_owner));
    }
    std::vector<Candidate> candidates;
    candidates.reserve(by_owner.size());
    for (const auto& [owner, candidate] : by_owner) candidates.push_back(candidate);
    if (candidates.empty()) return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(next, SelectPending(connection, pick(candidates)));
    return absl::OkStatus();
  }));
  return next;
}

absl::StatusOr<std::vector<v1::ServerStatus::Waiting>> Backlog::Count() {
  std::vector<v1::ServerStatus::Waiting> counts;
  KG_RETURN_IF_ERROR(store_.ReadAside([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                        connection.Query("SELECT queue, priority, count(*) FROM pending "
                                         "WHERE server = ? GROUP BY queue, priority",
                                         {presence_.number()}));
    for (const Row& row : rows) {
      v1::ServerStatus::Waiting& count = counts.emplace_back();
      count.set_owner(row[0]);
      count.set_priority(static_cast<v1::Priority>(IntegerIn(row[1])));
      count.set_submissions(IntegerIn(row[2]));
    }
    return absl::OkStatus();
  }));
  return counts;
}

absl::Status Backlog::Withdraw(const std::vector<int64_t>& ids) {
  return store_.Write([&](Connection& connection) -> absl::Status {
    for (const int64_t id : ids) {
      KG_RETURN_IF_ERROR(
          connection.Run("DELETE FROM claims WHERE rowid = (SELECT rowid FROM claims "
                         "WHERE submission_id = ? ORDER BY expires_us LIMIT 1)",
                         {id}));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<int64_t>> Backlog::Expire(absl::Time now) {
  std::vector<int64_t> ids;
  // Mostly there are none, and then no lock is taken.
  KG_RETURN_IF_ERROR(store_.ReadAside([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        connection.Query("SELECT submission_id FROM claims CROSS JOIN pending "
                         "USING (submission_id) WHERE expires_us <= ? AND server = ?",
                         {absl::ToUnixMicros(now), presence_.number()}));
    for (const Row& row : rows) ids.push_back(IntegerIn(row[0]));
    return absl::OkStatus();
  }));
  if (ids.empty()) return ids;
  KG_RETURN_IF_ERROR(store_.Write([&](Connection& connection) -> absl::Status {
    for (const int64_t id : ids) {
      KG_RETURN_IF_ERROR(
          connection.Run("DELETE FROM claims WHERE submission_id = ? AND +expires_us <= ?",
                         {id, absl::ToUnixMicros(now)}));
    }
    return absl::OkStatus();
  }));
  return ids;
}

absl::StatusOr<std::vector<int64_t>> Backlog::FailUnclaimed(const std::vector<int64_t>& ids,
                                                            const absl::Status& failure) {
  std::vector<int64_t> failed;
  KG_RETURN_IF_ERROR(store_.Write([&](Connection& connection) -> absl::Status {
    for (const int64_t id : ids) {
      KG_ASSIGN_OR_RETURN(
          const std::vector<Row> deleted,
          connection.Query("DELETE FROM pending WHERE submission_id = ?1 AND server = ?2 AND "
                           "NOT EXISTS (SELECT 1 FROM claims WHERE submission_id = ?1) RETURNING 1",
                           {id, presence_.number()}));
      if (deleted.empty()) continue;
      KG_RETURN_IF_ERROR(InsertFailure(connection, id, failure));
      failed.push_back(id);
    }
    return absl::OkStatus();
  }));
  return failed;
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

absl::Status Backlog::Finish(const v1::Grade& grade, const std::string& rig) {
  return FinishWith(GradeRows(grade), rig);
}

absl::Status Backlog::FinishWith(const GradeRows& rows, const std::string& rig) {
  return Conclude(rows.grade.id(),
                  [&](Connection& connection) { return InsertGradeRows(connection, rows, rig); });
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

absl::Status Backlog::CountDeath(int64_t id) {
  return store_.Write([&](Connection& connection) {
    return connection.Run(
        "UPDATE pending SET deaths = deaths + 1 WHERE submission_id = ? AND server = ?",
        {id, presence_.number()});
  });
}

absl::Status Backlog::Abandon() {
  return store_.Write(
      [this](Connection& connection) { return AbandonAllOf(connection, presence_.number()); });
}

absl::StatusOr<bool> Backlog::Inherit(const Wanted& wanted) {
  std::vector<Row> estates;
  KG_RETURN_IF_ERROR(store_.ReadAside([&](Connection& connection) -> absl::Status {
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
