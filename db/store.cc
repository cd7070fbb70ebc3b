#include "db/store.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/migrations.h"
#include "db/records.h"

namespace kernelgate::db {

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(Connection connection, OpenMigrated(path));
  // Shared commits need savepoints, whose journal would otherwise spill to a file.
  KG_RETURN_IF_ERROR(connection.RunScript("PRAGMA temp_store = MEMORY"));
  std::optional<Connection> reader;
  if (!connection.RealPath().empty()) {
    KG_ASSIGN_OR_RETURN(reader, Connection::Open(path));
    // SQLite opens the log at the first read, by when the disk might be full.
    KG_RETURN_IF_ERROR(CheckSchema(*reader));
  }
  return std::unique_ptr<Store>(new Store(std::move(connection), std::move(reader)));
}

void Store::SetPatience(absl::Duration patience) {
  const absl::MutexLock lock(&mutex_);
  patience_ = patience;
  const absl::MutexLock reader_lock(&reader_mutex_);
  if (reader_) reader_->SetPatience(patience);
}

absl::Status Store::ReadOn(Connection& connection, const Body& body) {
  KG_RETURN_IF_ERROR(connection.Run("BEGIN", {}));
  absl::Status status = body(connection);
  connection.Run("ROLLBACK", {}).IgnoreError();
  return status;
}

absl::Status Store::Read(const Body& body) {
  const absl::MutexLock lock(&mutex_);
  return ReadOn(connection_, body);
}

absl::Status Store::ReadAside(const Body& body) {
  return Reading([&](Connection& connection) { return ReadOn(connection, body); });
}

absl::Status Store::Write(const Body& body) {
  Job job = {body};
  {
    const absl::MutexLock lock(&jobs_mutex_);
    jobs_.push_back(&job);
  }
  const absl::MutexLock lock(&mutex_);
  if (job.done) return job.status;
  std::vector<Job*> jobs;
  {
    const absl::MutexLock jobs_lock(&jobs_mutex_);
    jobs.swap(jobs_);
  }
  Commit(jobs);
  return job.status;
}

void Store::Commit(const std::vector<Job*>& jobs) {
  Connection& connection = connection_;
  // Otherwise each thread behind the mutex would wait for the same lock in turn.
  const bool hopeless = absl::Now() - found_locked_ < absl::Seconds(3);
  connection.SetPatience(hopeless ? absl::Milliseconds(5) : patience_);
  const absl::Status status = connection.Transact([&]() -> absl::Status {
    KG_RETURN_IF_ERROR(CheckSchema(connection));
    if (jobs.size() == 1) return jobs[0]->body(connection);
    for (Job* job : jobs) {
      KG_RETURN_IF_ERROR(connection.Run("SAVEPOINT job", {}));
      job->status = job->body(connection);
      // This fails where SQLite has rolled back the whole transaction.
      if (!job->status.ok() && !connection.Run("ROLLBACK TO job", {}).ok()) return job->status;
      KG_RETURN_IF_ERROR(connection.Run("RELEASE job", {}));
    }
    return absl::OkStatus();
  });
  connection.SetPatience(patience_);
  found_locked_ = absl::IsUnavailable(status) ? absl::Now() : absl::InfinitePast();
  for (Job* job : jobs) {
    if (!status.ok()) job->status = status;
    job->done = true;
  }
}

absl::StatusOr<int64_t> Store::AddSubmission(const Submission& submission, absl::Time now) {
  absl::StatusOr<int64_t> id;
  KG_RETURN_IF_ERROR(Write([&](Connection& connection) {
    id = InsertSubmission(connection, submission, now);
    return id.status();
  }));
  return id;
}

absl::Status Store::AddGrade(const v1::Grade& grade) {
  return Write([&](Connection& connection) { return InsertGrade(connection, grade); });
}

absl::Status Store::AddFailure(int64_t id, const std::string& error) {
  return Write([&](Connection& connection) {
    return InsertFailure(connection, id, absl::InternalError(error));
  });
}

absl::StatusOr<Fate> Store::GetFate(int64_t id) {
  return Reading([id](Connection& connection) { return SelectFate(connection, id); });
}

absl::StatusOr<Submission> Store::GetSubmission(int64_t id) {
  return Reading([id](Connection& connection) { return SelectSubmission(connection, id); });
}

absl::StatusOr<v1::Grade> Store::GetGrade(int64_t id) {
  v1::Grade grade;
  std::vector<Row> trials;
  // In one transaction, since another process may be pruning its trials.
  KG_RETURN_IF_ERROR(ReadAside([&](Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(grade, SelectGradeWithoutTrials(connection, id));
    KG_ASSIGN_OR_RETURN(trials, SelectTrialRows(connection, id));
    return absl::OkStatus();
  }));
  KG_RETURN_IF_ERROR(AddTrialRows(trials, grade));
  return grade;
}

absl::StatusOr<v1::Grade> Store::GetGradeWithoutTrials(int64_t id) {
  return Reading([id](Connection& connection) { return SelectGradeWithoutTrials(connection, id); });
}

absl::Status Store::PutBaseline(const v1::Baseline& baseline) {
  const v1::Baseline::Key& key = baseline.key();
  return Write([&](Connection& connection) {
    return connection
        .Query(
            "INSERT OR REPLACE INTO baselines (key_sha256, task, task_version, name, library, "
            "device, baseline) VALUES (?, ?, ?, ?, ?, ?, ?)",
            {Sha256(key.SerializeAsString()), key.task(), key.task_version(), key.name(),
             key.library(), key.environment().device(), Blob{baseline.SerializeAsString()}})
        .status();
  });
}

absl::StatusOr<v1::Baseline> Store::GetBaseline(const v1::Baseline::Key& key) {
  const auto select = [&](Connection& connection) {
    return connection.Query("SELECT baseline FROM baselines WHERE key_sha256 = ?",
                            {Sha256(key.SerializeAsString())});
  };
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows, Reading(select));
  v1::Baseline baseline;
  // A damaged one is as good as none, since it can be measured again.
  if (rows.empty() || !baseline.ParseFromString(rows[0][0])) {
    return absl::NotFoundError("no such baseline is stored");
  }
  return baseline;
}

}  // namespace kernelgate::db
