#include "db/upkeep/pruning.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "db/timestamps.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kGradesAtOnce = 32;

absl::Status PruneGrade(Connection& connection, int64_t id, bool dry_run,
                        v1::PruneTrialsResponse& total) {
  KG_ASSIGN_OR_RETURN(
      const int64_t trials,
      connection.QueryInteger(
          "SELECT count(*) FROM trials WHERE submission_id = ? AND verdict = 'VERDICT_PASSED'",
          {id}));
  total.set_trials(total.trials() + trials);
  total.set_grades(total.grades() + (trials > 0 ? 1 : 0));
  if (dry_run) return absl::OkStatus();
  KG_RETURN_IF_ERROR(connection.Run(
      "DELETE FROM trials WHERE submission_id = ? AND verdict = 'VERDICT_PASSED'", {id}));
  return connection.Run(
      "UPDATE grades SET pruned_trials = pruned_trials + ? WHERE submission_id = ?", {trials, id});
}

}  // namespace

absl::StatusOr<v1::PruneTrialsResponse> PruneTrials(Connection& connection, absl::Time cutoff,
                                                    bool dry_run,
                                                    const std::function<bool()>& go_on) {
  // As text, the year 999 would come after every submission.
  const std::string before = TimestampText(std::max(cutoff, absl::UnixEpoch()));
  v1::PruneTrialsResponse total;
  for (int64_t last = 0; go_on();) {
    KG_ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                        connection.QueryColumn<int64_t>(
                            "SELECT id FROM submissions WHERE id > ? AND created_at < ? AND EXISTS "
                            "(SELECT 1 FROM trials WHERE submission_id = id AND "
                            "verdict = 'VERDICT_PASSED') ORDER BY id LIMIT ?",
                            {last, before, kGradesAtOnce}));
    if (ids.empty()) return total;
    last = ids.back();
    const auto prune_batch = [&]() -> absl::Status {
      for (const int64_t id : ids) {
        KG_RETURN_IF_ERROR(PruneGrade(connection, id, dry_run, total));
      }
      return absl::OkStatus();
    };
    const absl::Time start = absl::Now();
    KG_RETURN_IF_ERROR(dry_run ? prune_batch() : connection.Transact(prune_batch));
    // Other writers poll for the lock, so they get it only if it is often free.
    if (!dry_run) absl::SleepFor(std::min(absl::Now() - start, absl::Seconds(1)));
  }
  return absl::CancelledError("pruning was stopped");
}

}  // namespace kernelgate::db
