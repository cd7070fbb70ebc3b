#include "db/leaderboard/runs.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/leaderboard/entries.h"
#include "db/timestamps.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kLeastStepGrades = 8;
// A stored step holds up to this share of the grades so far, so a million take 1,000 rows.
constexpr int64_t kStepDivisor = 128;
constexpr int64_t kMostShownSteps = 60;
constexpr double kMillionths = 1e6;

// A row of `run_steps`, or the sum of several.
struct Tally {
  void Add(const Tally& other) {
    end_us = std::max(end_us, other.end_us);
    grades += other.grades;
    compiled += other.compiled;
    passed += other.passed;
    timed += other.timed;
    log_shares += other.log_shares;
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

// For a statement that gives Tally's fields in order, and takes the run's id.
absl::StatusOr<std::vector<Tally>> SelectTallies(Connection& connection, const char* sql,
                                                 int64_t run) {
  std::vector<Tally> tallies;
  KG_RETURN_IF_ERROR(connection.ForEachRow(
      sql, {run},
      [&](int64_t end_us, int64_t grades, int64_t compiled, int64_t passed, int64_t timed,
          int64_t log_shares) {
        tallies.push_back({end_us, grades, compiled, passed, timed, log_shares});
      }));
  return tallies;
}

}  // namespace

absl::Status CountInRun(Connection& connection, const v1::Grade& grade) {
  if (grade.run().empty()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const int64_t entrant, EntrantOf(connection, grade));
  const int64_t now = MicrosOf(grade.create_time());
  int64_t run = 0;
  int64_t run_grades = 0;
  KG_RETURN_IF_ERROR(connection.ForEachRow(
      "INSERT INTO runs (entrant, name, gpu, protocol_version, start_us, grades) "
      "VALUES (?, ?, ?, ?, ?5, 1) ON CONFLICT DO UPDATE SET grades = grades + 1, "
      "start_us = min(start_us, ?5) RETURNING id, grades",
      {entrant, grade.run(), grade.environment().device(),
       int64_t{grade.environment().protocol_version()}, now},
      [&](int64_t id, int64_t grades) {
        run = id;
        run_grades = grades;
      }));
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
      {run, std::max(kLeastStepGrades, run_grades / kStepDivisor), now, int64_t{compiled},
       int64_t{grade.verdict() == v1::VERDICT_PASSED}, int64_t{timed}, log_share});
}

absl::StatusOr<std::vector<v1::Run>> SelectRuns(Connection& connection,
                                                const std::optional<std::string>& owner,
                                                int64_t before, int64_t limit) {
  std::vector<v1::Run> runs;
  KG_RETURN_IF_ERROR(connection.ForEachRow(
      "SELECT runs.id, name, owner, model, gpu, protocol_version, start_us FROM runs "
      "CROSS JOIN entrants ON entrants.id = entrant WHERE runs.id <= ? AND "
      "owner = coalesce(?, owner) ORDER BY runs.id DESC LIMIT ?",
      {before, owner ? Value(*owner) : Value(), limit},
      [&](int64_t id, const std::string& name, const std::string& run_owner,
          const std::string& model, const std::string& gpu, int protocol_version,
          int64_t start_us) {
        v1::Run& run = runs.emplace_back();
        run.set_id(id);
        run.set_name(name);
        run.mutable_entrant()->set_owner(run_owner);
        run.mutable_entrant()->set_model(model);
        run.mutable_arena()->set_gpu(gpu);
        run.mutable_arena()->set_protocol_version(protocol_version);
        *run.mutable_start_time() = TimestampAt(start_us);
      }));
  for (v1::Run& run : runs) {
    KG_ASSIGN_OR_RETURN(
        const std::vector<Tally> total,
        SelectTallies(connection,
                      "SELECT max(end_us), sum(grades), sum(compiled), sum(passed), "
                      "sum(timed), sum(log_shares) FROM run_steps WHERE run = ?",
                      run.id()));
    *run.mutable_total() = total[0].ToStep();
  }
  return runs;
}

absl::StatusOr<v1::Run> SelectRun(Connection& connection, int64_t id) {
  KG_ASSIGN_OR_RETURN(std::vector<v1::Run> runs, SelectRuns(connection, std::nullopt, id, 1));
  if (runs.empty() || runs[0].id() != id) {
    return absl::NotFoundError(absl::StrCat("there is no run ", id));
  }
  v1::Run& run = runs[0];
  KG_ASSIGN_OR_RETURN(const std::vector<Tally> rows,
                      SelectTallies(connection,
                                    "SELECT end_us, grades, compiled, passed, timed, log_shares "
                                    "FROM run_steps WHERE run = ? ORDER BY number",
                                    id));
  const int64_t size = run.total().grades() / kMostShownSteps + 1;
  Tally step;
  for (const Tally& row : rows) {
    step.Add(row);
    if (step.grades < size && &row != &rows.back()) continue;
    *run.add_steps() = step.ToStep();
    step = {.end_us = step.end_us};
  }
  return run;
}

}  // namespace kernelgate::db
