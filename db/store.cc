#include "db/store.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/migrations.h"
#include "proto/describe.h"

namespace kernelgate::db {
namespace {

Value RealIf(bool present, double value) { return present ? Value(value) : Value(); }

absl::Status NoSuchGrade(int64_t id) {
  return absl::NotFoundError(absl::StrCat("there is no grade ", id));
}

absl::Status InsertGrade(Connection& connection, v1::Grade grade) {
  google::protobuf::RepeatedPtrField<v1::Trial> trials;
  trials.Swap(grade.mutable_trials());
  const v1::Environment& environment = grade.environment();
  KG_RETURN_IF_ERROR(
      connection
          .Query("INSERT INTO grades (submission_id, task_version, device, driver, compile_route, "
                 "protocol_version, verdict, time_us, speedup, baseline, grade) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 {grade.id(), grade.task_version(), environment.device(), environment.driver(),
                  environment.compile_route(), int64_t{environment.protocol_version()},
                  v1::Verdict_Name(grade.verdict()),
                  RealIf(grade.has_timing(), grade.timing().time().median_us()),
                  RealIf(grade.has_timing(), grade.timing().speedup()),
                  grade.has_timing() ? Value(grade.timing().baseline()) : Value(),
                  Blob{grade.SerializeAsString()}})
          .status());
  for (const v1::Trial& trial : trials) {
    KG_RETURN_IF_ERROR(
        connection
            .Query("INSERT INTO trials (submission_id, number, gate, problem, seed, verdict, "
                   "time_us, max_error, trial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {grade.id(), int64_t{trial.number()}, int64_t{trial.gate()},
                    DescribeProblem(trial.problem()), trial.seed(),
                    v1::Verdict_Name(trial.verdict()), RealIf(trial.has_time_us(), trial.time_us()),
                    trial.max_error(), Blob{trial.SerializeAsString()}})
            .status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(Connection connection, OpenMigrated(path));
  return std::unique_ptr<Store>(new Store(std::move(connection)));
}

absl::StatusOr<int64_t> Store::AddSubmission(const Submission& submission, absl::Time now) {
  const absl::MutexLock lock(&mutex_);
  return connection_.QueryInteger(
      "INSERT INTO submissions (created_at, task, file_name, source, source_sha256) "
      "VALUES (?, ?, ?, ?, ?) RETURNING id",
      {absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", now, absl::UTCTimeZone()), submission.task,
       submission.file_name, Blob{submission.source}, Sha256(submission.source)});
}

absl::Status Store::AddGrade(const v1::Grade& grade) {
  const absl::MutexLock lock(&mutex_);
  Connection& connection = connection_;
  return connection.Transact([&] { return InsertGrade(connection, grade); });
}

absl::Status Store::AddFailure(int64_t id, const std::string& error) {
  const absl::MutexLock lock(&mutex_);
  return connection_.Query("UPDATE submissions SET error = ? WHERE id = ?", {error, id}).status();
}

absl::StatusOr<Submission> Store::GetSubmission(int64_t id) {
  const absl::MutexLock lock(&mutex_);
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection_.Query("SELECT task, file_name, source FROM submissions WHERE id = ?", {id}));
  if (rows.empty()) return NoSuchGrade(id);
  return Submission{rows[0][0], rows[0][1], rows[0][2]};
}

absl::StatusOr<v1::Grade> Store::GetGrade(int64_t id) {
  const absl::MutexLock lock(&mutex_);
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection_.Query("SELECT grade, error FROM submissions LEFT JOIN grades "
                                        "ON submission_id = id WHERE id = ?",
                                        {id}));
  if (rows.empty()) return NoSuchGrade(id);
  if (rows[0][0].empty()) {
    const std::string& error = rows[0][1];
    return absl::FailedPreconditionError(absl::StrCat(
        "submission ", id,
        " has no grade: ", error.empty() ? "it is being graded, or its server stopped" : error));
  }
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> trials,
      connection_.Query("SELECT trial FROM trials WHERE submission_id = ? ORDER BY number", {id}));
  v1::Grade grade;
  bool intact = grade.ParseFromString(rows[0][0]);
  for (const Row& trial : trials) intact &= grade.add_trials()->ParseFromString(trial[0]);
  if (!intact) return absl::DataLossError(absl::StrCat("grade ", id, " is damaged"));
  return grade;
}

absl::Status Store::PutBaseline(const v1::Baseline& baseline) {
  const v1::Baseline::Key& key = baseline.key();
  const absl::MutexLock lock(&mutex_);
  return connection_
      .Query(
          "INSERT OR REPLACE INTO baselines (key_sha256, task, task_version, name, library, "
          "device, baseline) VALUES (?, ?, ?, ?, ?, ?, ?)",
          {Sha256(key.SerializeAsString()), key.task(), key.task_version(), key.name(),
           key.library(), key.environment().device(), Blob{baseline.SerializeAsString()}})
      .status();
}

absl::StatusOr<v1::Baseline> Store::GetBaseline(const v1::Baseline::Key& key) {
  const absl::MutexLock lock(&mutex_);
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection_.Query("SELECT baseline FROM baselines WHERE key_sha256 = ?",
                                        {Sha256(key.SerializeAsString())}));
  v1::Baseline baseline;
  // A damaged one is as good as none, since it can be measured again.
  if (rows.empty() || !baseline.ParseFromString(rows[0][0])) {
    return absl::NotFoundError("no such baseline is stored");
  }
  return baseline;
}

}  // namespace kernelgate::db
