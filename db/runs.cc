#include "db/runs.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/entries.h"
#include "db/timestamps.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kLeastStepGrades = 8;
// A stored step holds up to this share of the grades so far, so a million take 1,000 rows.
constexpr int64_t kStepDivisor = 128;
constexpr int64_t kMostShownSteps = 60;
constexpr double kMillionths = 1e6;

// Of rows with the last six columns of `run_steps`.
struct Tally {
  void Add(const Row& row) {
    end_us = std::max(end_us, IntegerIn(row[0]));
    grades += IntegerIn(row[1]);
    compiled += IntegerIn(row[2]);
    passed += IntegerIn(row[3]);
    timed += IntegerIn(row[4]);
    log_shares += IntegerIn(row[5]);
  }

  v1::Run::Step ToStep() const {
    v1::Run::Step step;
    *step.mutable_end_time() = TimestampAt(end_us);
    step.set_grades(grades);
    step.set_compiled(compiled);
    step.set_passed(passed);
    if (timed > 0) step.set_floor_share(std::exp(log_shares / kMillionths / timed));
    return step;
  }

  int64_t end_us = 0;
  int64_t grades = 0;
  int64_t compiled = 0;
  int64_t passed = 0;
  int64_t timed = 0;
  int64_t log_shares = 0;
};

}  // namespace

absl::Status CountInRun(Connection& connection, const v1::Grade& grade) {
  if (grade.run().empty()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const int64_t entrant, EntrantOf(connection, grade));
  const int64_t now = MicrosOf(grade.create_time());
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> runs,
      connection.Query("INSERT INTO runs (entrant, name, gpu, protocol_version, start_us, grades) "
                       "VALUES (?, ?, ?, ?, ?5, 1) ON CONFLICT DO UPDATE SET grades = grades + 1, "
                       "start_us = min(start_us, ?5) RETURNING id, grades",
                       {entrant, grade.run(), grade.environment().device(),
                        int64_t{grade.environment().protocol_version()}, now}));
  const bool compiled =
      !grade.gates().empty() && grade.gates(0).state() == v1::GateResult::STATE_PASSED;
  const bool timed = grade.timing().floor_share() > 0;
  const int64_t log_share =
      timed ? std::llround(kMillionths * std::log(grade.timing().floor_share())) : 0;
  return connection.Run(
      "INSERT INTO run_steps VALUES (?1, coalesce((SELECT number + (grades >= ?2) FROM run_steps "
      "WHERE run = ?1 ORDER BY number DESC LIMIT 1), 0), ?3, 1, ?4, ?5, ?6, ?7) ON CONFLICT DO "
      "UPDATE SET end_us = max(end_us, ?3), grades = grades + 1, compiled = compiled + ?4, "
      "passed = passed + ?5, timed = timed + ?6, log_shares = log_shares + ?7",
      {IntegerIn(runs[0][0]), std::max(kLeastStepGrades, IntegerIn(runs[0][1]) / kStepDivisor), now,
       int64_t{compiled}, int64_t{grade.verdict() == v1::VERDICT_PASSED}, int64_t{timed},
       log_share});
}

absl::StatusOr<std::vector<v1::Run>> SelectRuns(Connection& connection,
                                                const std::optional<std::string>& owner,
                                                int64_t before, int64_t limit) {
  KG_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      connection.Query("SELECT runs.id, name, owner, model, gpu, protocol_version, start_us FROM "
                       "runs CROSS JOIN entrants ON entrants.id = entrant WHERE runs.id <= ? AND "
                       "owner = coalesce(?, owner) ORDER BY runs.id DESC LIMIT ?",
                       {before, owner ? Value(*owner) : Value(), limit}));
  std::vector<v1::Run> runs;
  for (const Row& row : rows) {
    v1::Run& run = runs.emplace_back();
    run.set_id(IntegerIn(row[0]));
    run.set_name(row[1]);
    run.mutable_entrant()->set_owner(row[2]);
    run.mutable_entrant()->set_model(row[3]);
    run.mutable_arena()->set_gpu(row[4]);
    run.mutable_arena()->set_protocol_version(IntegerIn(row[5]));
    *run.mutable_start_time() = TimestampAt(IntegerIn(row[6]));
    KG_ASSIGN_OR_RETURN(
        const std::vector<Row> sums,
        connection.Query("SELECT max(end_us), sum(grades), sum(compiled), sum(passed), sum(timed), "
                         "sum(log_shares) FROM run_steps WHERE run = ?",
                         {run.id()}));
    Tally total;
    total.Add(sums[0]);
    *run.mutable_total() = total.ToStep();
  }
  return runs;
}

absl::StatusOr<v1::Run> SelectRun(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(std::vector<v1::Run> runs, SelectRuns(connection, std::nullopt, id, 1));
  if (runs.empty() || runs[0].id() != id) {
    return absl::NotFoundError(absl::StrCat("there is no run ", id));
  }
  v1::Run& run = runs[0];
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                      connection.Query("SELECT end_us, grades, compiled, passed, timed, log_shares "
                                       "FROM run_steps WHERE run = ? ORDER BY number",
                                       {id}));
  const int64_t size = run.total().grades() / kMostShownSteps + 1;
  Tally step;
  for (const Row& row : rows) {
    step.Add(row);
    if (step.grades < size && &row != &rows.back()) continue;
    *run.add_steps() = step.ToStep();
    step = {.end_us = step.end_us};
  }
  return run;
}

}  // namespace kernelgate::db
