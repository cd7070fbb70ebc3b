#include "db/records.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "db/entries.h"
#include "db/runs.h"
#include "proto/describe.h"

namespace kernelgate::db {
namespace {

Value RealIf(bool present, double value) { return present ? Value(value) : Value(); }

Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value(text); }

absl::Status NoSuchGrade(int64_t id) {
  return absl::NotFoundError(absl::StrCat("there is no grade ", id));
}

absl::Status DamagedGrade(absl::string_view id) {
  return absl::DataLossError(absl::StrCat("grade ", id, " is damaged"));
}

absl::Status MarkIfRepeat(Connection& connection, const std::string& environment_sha256,
                          v1::Grade& grade) {
  if (!grade.has_timing() || grade.code_sha256().empty()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query(
          "SELECT id, grade FROM grades JOIN submissions ON id = submission_id "
          "WHERE code_sha256 = ? AND time_us IS NOT NULL AND task_version = ? "
          "AND environment_sha256 = ? "
          "AND owner = (SELECT owner FROM submissions WHERE id = ?) LIMIT 1",
          {grade.code_sha256(), grade.task_version(), environment_sha256, grade.id()}));
  if (rows.empty()) return absl::OkStatus();
  v1::Grade earlier;
  if (!earlier.ParseFromString(rows[0][1])) return DamagedGrade(rows[0][0]);
  // Grades are not stored in the order of their ids, but each repeat carries the first time.
  const v1::Timing& timing = earlier.timing();
  *grade.mutable_timing()->mutable_standing_time() =
      timing.repeat() ? timing.standing_time() : timing.time();
  grade.mutable_timing()->set_repeat(true);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int64_t> InsertSubmission(Connection& connection, const Submission& submission,
                                         absl::Time now) {
  return connection.QueryInteger(
      "INSERT INTO submissions (created_at, task, file_name, source, source_sha256, owner, "
      "request_id, asked_baseline, asked_route, asked_thorough, asked_others, flaw, digest, "
      "run, model, asked_gpu, asked_base, confirms) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
      {absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", now, absl::UTCTimeZone()), submission.task,
       submission.file_name, Blob{submission.source}, Sha256(submission.source), submission.owner,
       TextOrNull(submission.request_id), submission.baseline, submission.route,
       int64_t{submission.thorough}, submission.other_baselines, submission.flaw,
       DigestOf(submission), submission.run, submission.model, submission.gpu,
       Blob{submission.base}, submission.confirms});
}

GradeRows::GradeRows(v1::Grade whole) : grade(std::move(whole)) {
  google::protobuf::RepeatedPtrField<v1::Trial> taken;
  taken.Swap(grade.mutable_trials());
  std::map<std::string, std::string> descriptions;  // Most trials share a problem.
  for (const v1::Trial& trial : taken) {
    std::string& problem = descriptions[trial.problem().SerializeAsString()];
    if (problem.empty()) problem = DescribeProblem(trial.problem());
    trials.push_back({grade.id(), int64_t{trial.number()}, int64_t{trial.gate()}, problem,
                      trial.seed(), v1::Verdict_Name(trial.verdict()),
                      RealIf(trial.has_time_us(), trial.time_us()), trial.max_error(),
                      Blob{trial.SerializeAsString()}});
  }
}

absl::Status InsertGrade(Connection& connection, v1::Grade grade, const std::string& rig) {
  return InsertGradeRows(connection, GradeRows(std::move(grade)), rig);
}

absl::Status InsertGradeRows(Connection& connection, const GradeRows& rows,
                             const std::string& rig) {
  v1::Grade grade = rows.grade;
  v1::Environment environment = grade.environment();
  environment.clear_device_id();
  const std::string environment_sha256 = Sha256(environment.SerializeAsString());
  KG_RETURN_IF_ERROR(MarkIfRepeat(connection, environment_sha256, grade));
  KG_RETURN_IF_ERROR(
      connection
          .Query("INSERT INTO grades (submission_id, task_version, device, driver, compile_route, "
                 "protocol_version, verdict, time_us, speedup, baseline, code_sha256, "
                 "environment_sha256, rig_sha256, grade) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 {grade.id(), grade.task_version(), environment.device(), environment.driver(),
                  environment.compile_route(), int64_t{environment.protocol_version()},
                  v1::Verdict_Name(grade.verdict()),
                  RealIf(grade.has_timing(), grade.timing().time().median_us()),
                  RealIf(grade.has_timing(), grade.timing().speedup()),
                  grade.has_timing() ? Value(grade.timing().baseline()) : Value(),
                  TextOrNull(grade.code_sha256()), environment_sha256, TextOrNull(rig),
                  Blob{grade.SerializeAsString()}})
          .status());
  for (const std::vector<Value>& trial : rows.trials) {
    KG_RETURN_IF_ERROR(
        connection.Run("INSERT INTO trials (submission_id, number, gate, problem, seed, verdict, "
                       "time_us, max_error, trial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       trial));
  }
  KG_RETURN_IF_ERROR(CountInRun(connection, grade));
  return EnterOnBoard(connection, grade);
}

absl::Status InsertFailure(Connection& connection, int64_t id, const absl::Status& failure) {
  return connection
      .Query("UPDATE submissions SET error = ?, error_code = ? WHERE id = ?",
             {std::string(failure.message()), int64_t{failure.raw_code()}, id})
      .status();
}

absl::StatusOr<Submission> SelectSubmission(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("SELECT task, file_name, source, owner, request_id, asked_baseline, "
                       "asked_route, asked_thorough, asked_others, flaw, run, model, "
                       "asked_gpu, asked_base, confirms FROM submissions WHERE id = ?",
                       {id}));
  if (rows.empty()) return NoSuchGrade(id);
  const Row& row = rows[0];
  return Submission{row[0],  row[1],  row[2],        row[3],  row[4],
                    row[5],  row[6],  row[7] == "1", row[8],  row[9],
                    row[10], row[11], row[12],       row[13], IntegerIn(row[14])};
}

absl::StatusOr<Fate> SelectFate(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("SELECT owner, id IN (SELECT submission_id FROM grades), error, error_code, "
                       "server, device FROM submissions LEFT JOIN pending ON submission_id = id "
                       "WHERE id = ?",
                       {id}));
  if (rows.empty()) return NoSuchGrade(id);
  const Row& row = rows[0];
  // Earlier schemas kept the text of a failure, and not its code.
  const bool codeless = !row[2].empty() && row[3].empty();
  const auto code =
      codeless ? absl::StatusCode::kInternal : static_cast<absl::StatusCode>(IntegerIn(row[3]));
  return Fate{row[0], row[1] == "1", absl::Status(code, row[2]), IntegerIn(row[4]), row[5]};
}

absl::StatusOr<v1::Grade> SelectGradeWithoutTrials(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection.Query("SELECT grade, error, owner, pruned_trials FROM submissions "
                                       "LEFT JOIN grades ON submission_id = id WHERE id = ?",
                                       {id}));
  if (rows.empty()) return NoSuchGrade(id);
  if (rows[0][0].empty()) {
    const std::string& error = rows[0][1];
    return absl::FailedPreconditionError(absl::StrCat(
        "submission ", id,
        " has no grade: ", error.empty() ? "it is being graded, or its server stopped" : error));
  }
  v1::Grade grade;
  if (!grade.ParseFromString(rows[0][0])) return DamagedGrade(absl::StrCat(id));
  grade.set_owner(rows[0][2]);
  grade.set_pruned_trials(IntegerIn(rows[0][3]));
  return grade;
}

absl::StatusOr<std::vector<Row>> SelectTrialRows(Connection& connection, int64_t id) {
  return connection.Query("SELECT trial FROM trials WHERE submission_id = ? ORDER BY number", {id});
}

absl::Status AddTrialRows(const std::vector<Row>& rows, v1::Grade& grade) {
  for (const Row& trial : rows) {
    if (!grade.add_trials()->ParseFromString(trial[0]))
      return DamagedGrade(absl::StrCat(grade.id()));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Grade> SelectGrade(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(v1::Grade grade, SelectGradeWithoutTrials(connection, id));
  KG_ASSIGN_OR_RETURN(const std::vector<Row> trials, SelectTrialRows(connection, id));
  KG_RETURN_IF_ERROR(AddTrialRows(trials, grade));
  return grade;
}

std::string DigestOf(const Submission& submission) {
  std::string all = submission.thorough ? "thorough" : "";
  for (const std::string* part :
       {&submission.task, &submission.file_name, &submission.source, &submission.baseline,
        &submission.route, &submission.other_baselines, &submission.flaw}) {
    absl::StrAppend(&all, " ", part->size(), " ", *part);
  }
  // These count only where they are set, so that digests of schema 4 stay true.
  const std::string confirms = submission.confirms == 0 ? "" : absl::StrCat(submission.confirms);
  for (const auto& [name, part] : {std::pair("run", &submission.run),
                                   {"model", &submission.model},
                                   {"gpu", &submission.gpu},
                                   {"base", &submission.base},
                                   {"confirms", &confirms}}) {
    if (!part->empty()) absl::StrAppend(&all, " ", name, " ", part->size(), " ", *part);
  }
  return Sha256(all);
}

}  // namespace kernelgate::db
