#include "graders/modules/audit.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/arithmetic.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "graders/modules/margin.h"
#include "graders/modules/prepared_task.h"
#include "graders/problems/secrets.h"
#include "graders/reference/pytorch/module_reference.h"
#include "proto/baseline_names.h"

namespace kernelgate {
namespace {

// A kernel that reads a sample of its inputs comes nearer than the result for other inputs does. So
// the timed inputs are the first on which that result is this many times past the tolerance.
constexpr double kWideMargin = 10;
// Rounded to a narrower type, a loss's single output is now and then nearly right.
constexpr int kNarrowChancePasses = 2;
// With fewer, one pole can widen the tolerance of the whole result, so a few seeds say little.
constexpr int64_t kEnoughOutputs = 16;

class ModuleAudit {
 public:
  ModuleAudit(Card& card, const Task& task, std::shared_ptr<ipc::PreparedTask> prepared, int seeds,
              int64_t secret, const Requester& requester)
      : card_(card),
        prepared_(std::move(prepared)),
        task_(WithPreparation(task, prepared_)),
        seeds_(seeds),
        secret_(secret),
        requester_(requester),
        audit_(*prepared_->mutable_audit()) {}

  // A TaskFault is the refusal.
  absl::Status Run() {
    if (prepared_->recorded().has_parts()) {
      prepared_->set_in_parts(true);
      KG_ASSIGN_OR_RETURN(const auto shares, TryStandIns("own", {"rows apart"}));
      prepared_->set_in_parts(shares[0] <= 1);
    }
    KG_RETURN_IF_ERROR(TryPyTorch());
    session_.reset();
    return TryMutants();
  }

 private:
  // What went wrong in a trial of a baseline.
  struct Failure {
    std::string message;
    bool task_has_result;
  };

  absl::StatusOr<std::optional<Failure>> Try(const ipc::CompiledAnswer& baseline,
                                             const std::string& distribution,
                                             v1::Audit::Subject& subject) {
    KG_RETURN_IF_ERROR(AnnounceAudit());
    if (session_ == nullptr) {
      // Eager PyTorch needs no code, so one runner serves both.
      KG_ASSIGN_OR_RETURN(session_,
                          card_.Begin(task_, prepared_->compiled().code(), &requester_.claimant));
    }
    KG_RETURN_IF_ERROR(
        session_->Bind(task_.MakeProblem({}, distribution), baseline.timed(0).plan()));
    const absl::StatusOr<v1::Trial> trial = session_->RunTrial(NextSeed(), 0);
    if (trial.ok() && trial->verdict() == v1::VERDICT_PASSED) {
      subject.set_verdict(v1::VERDICT_PASSED);
      subject.set_trials(subject.trials() + 1);
      subject.set_tolerance_share(std::max(subject.tolerance_share(), trial->tolerance_share()));
      return std::nullopt;
    }
    session_.reset();
    if (trial.ok()) return Failure{trial->message(), true};
    if (!IsTaskFault(trial.status())) return trial.status();
    return Failure{std::string(trial.status().message()), false};
  }

  // Leaves the distribution out, unless it is the task's own or only compiled PyTorch is at fault.
  absl::Status Account(const Failure& failure, const std::string& distribution,
                       v1::Audit::Subject& subject) {
    auto& kept = *audit_.mutable_distributions();
    if (distribution != kept[0] && (subject.name() == kPyTorchEager || !failure.task_has_result)) {
      audit_.add_notes(absl::StrCat(distribution, " inputs are left out: ", failure.message));
      kept.erase(absl::c_find(kept, distribution));
      return absl::OkStatus();
    }
    subject.set_verdict(v1::VERDICT_WRONG_ANSWER);
    subject.set_message(failure.message);
    return TaskFault(absl::StrCat(subject.name(), " does not pass on ", distribution,
                                  " inputs: ", failure.message));
  }

  absl::Status TryPyTorch() {
    for (const auto& one : task_.definition.distributions()) audit_.add_distributions(one.name());
    const auto& kept = audit_.distributions();
    v1::Audit::Subject& eager = *audit_.add_honest();
    eager.set_name(kPyTorchEager);
    std::map<std::string, int> passes;  // Of the distributions that are kept.
    while (true) {
      const std::string next = *absl::c_min_element(
          kept, [&passes](const auto& a, const auto& b) { return passes[a] < passes[b]; });
      if (passes[next] > 0 && eager.trials() >= seeds_) break;
      KG_ASSIGN_OR_RETURN(const auto failure, Try(prepared_->eager(), next, eager));
      if (failure) {
        KG_RETURN_IF_ERROR(Account(*failure, next, eager));
        eager.set_trials(eager.trials() - passes[next]);
      } else {
        ++passes[next];
      }
    }
    if (!prepared_->has_compiled()) return absl::OkStatus();
    v1::Audit::Subject& compiled = *audit_.add_honest();
    compiled.set_name(kPyTorchCompile);
    while (compiled.trials() == 0) {
      const std::string hardest = *kept.rbegin();
      KG_ASSIGN_OR_RETURN(const auto failure, Try(prepared_->compiled(), hardest, compiled));
      if (failure) KG_RETURN_IF_ERROR(Account(*failure, hardest, compiled));
    }
    return absl::OkStatus();
  }

  // Gives their tolerance shares.
  absl::StatusOr<std::vector<double>> TryStandIns(const std::string& distribution,
                                                  const std::vector<std::string>& names) {
    KG_ASSIGN_OR_RETURN(const Card::Session turn, card_.BeginWithoutRunner(task_));
    ReferenceProcess& process = card_.reference_process();
    KG_RETURN_IF_ERROR(process.Bind(BindFor(task_, distribution), {}));
    ipc::ReferenceRequest request;
    request.mutable_stand_ins()->set_seed(NextSeed());
    request.mutable_stand_ins()->mutable_names()->Add(names.begin(), names.end());
    const absl::StatusOr<ipc::ReferenceReply> reply = process.Ask(request);
    process.Release();
    if (!reply.ok()) return reply.status();
    if (std::cmp_not_equal(reply->stand_ins_size(), names.size())) {
      return absl::InternalError("the reference has left out a stand-in");
    }
    return std::vector<double>(reply->stand_ins().begin(), reply->stand_ins().end());
  }

  absl::StatusOr<std::map<std::string, Margin>> FindMargins(const std::string& distribution,
                                                            std::vector<std::string> names) {
    std::map<std::string, Margin> margins = {{"narrow", Margin(kNarrowChancePasses)}};
    // A large module is slow to try, and only a GPU grades it, with many more trials.
    if (IsSmall(prepared_->recorded()) && OutputElements(prepared_->recorded()) < kEnoughOutputs) {
      margins["zeros"] = margins["stale"] = Margin::OnManySeeds();
    }
    while (!names.empty()) {
      KG_RETURN_IF_ERROR(AnnounceAudit());
      KG_ASSIGN_OR_RETURN(const auto shares, TryStandIns(distribution, names));
      for (size_t i = 0; i < names.size(); ++i) margins[names[i]].Add(shares[i]);
      std::erase_if(names, [&margins](const auto& name) { return margins[name].IsSettled(); });
      // Beside TF32 a narrower type is always near, which is no sign of erratic noise.
      if (names.size() == 1 && names[0] == "narrow" && margins["narrow"].IsSteady()) break;
    }
    return margins;
  }

  // Zeros and a stale result must fail on the timed inputs, and a narrower type on any.
  absl::Status TryMutants() {
    Margin zeros;
    Margin stale;
    Margin narrow;
    // A result that is only integers is exact, or it is wrong.
    const auto& outputs = task_.definition.outputs();
    const bool rounds = !absl::c_all_of(outputs, [](const auto& one) { return one.exact(); });
    for (const std::string& distribution : audit_.distributions()) {
      const double best = std::min(zeros.least(), stale.least());
      const bool has_timed = best >= kWideMargin;
      const bool has_narrow = !rounds || narrow.least() > 1;
      if (has_timed && has_narrow) break;
      std::vector<std::string> names = {"zeros", "stale"};
      if (!has_narrow) names.emplace_back("narrow");
      KG_ASSIGN_OR_RETURN(auto found, FindMargins(distribution, names));
      if (!has_narrow && found["narrow"].least() >= narrow.least()) narrow = found["narrow"];
      const bool is_better = std::min(found["zeros"].least(), found["stale"].least()) > best;
      if (audit_.timed_distribution().empty() || (!has_timed && is_better)) {
        audit_.set_timed_distribution(distribution);
        zeros = found["zeros"];
        stale = found["stale"];
      }
    }
    absl::Status status = AddMutant("zeros", zeros, "zeros pass for its result");
    status.Update(AddMutant("other inputs", stale,
                            "its result hardly depends on its inputs: that for others passes"));
    if (rounds) {
      status.Update(
          AddMutant("narrower type", narrow,
                    "it cannot tell its own types from a narrower one, whose result passes"));
    }
    return status;
  }

  absl::Status AddMutant(const char* name, const Margin& margin, const char* refusal) {
    const double share = margin.least();
    v1::Audit::Subject& mutant = *audit_.add_mutants();
    mutant.set_name(name);
    mutant.set_trials(margin.seeds());
    mutant.set_tolerance_share(share);
    mutant.set_verdict(share > 1 ? v1::VERDICT_WRONG_ANSWER : v1::VERDICT_PASSED);
    if (share > 1) return absl::OkStatus();
    return TaskFault(absl::StrFormat("%s, at %.2g of the tolerance", refusal, share));
  }

  absl::Status AnnounceAudit() const {
    return Announce(requester_, v1::GATE_COMPILE, 0, 1, "auditing the task");
  }

  int64_t NextSeed() { return DeriveSecret(secret_, absl::StrCat(++seeds_drawn_)); }

  Card& card_;
  const std::shared_ptr<ipc::PreparedTask> prepared_;
  const Task task_;
  const int seeds_;
  const int64_t secret_;
  const Requester& requester_;
  v1::Audit& audit_;
  int seeds_drawn_ = 0;
  Card::Session session_;
};

// Memory that ran out is the module's doing only if nobody else has much of the card.
absl::Status CheckCardIsFree(Card& card, const Task& task) {
  KG_ASSIGN_OR_RETURN(const Card::Session turn, card.BeginWithoutRunner(task));
  Device& device = card.device();
  return device.Allocate(RoundUp(device.target().memory_bytes() / 4 * 3, device.granularity()))
      .status();
}

}  // namespace

absl::StatusOr<ipc::PreparedTask> AuditModule(Card& card, const Task& task,
                                              ipc::PreparedTask recorded, int seeds,
                                              const Requester& requester) {
  const absl::Time start = absl::Now();
  const auto prepared = std::make_shared<ipc::PreparedTask>(std::move(recorded));
  v1::Audit& audit = *prepared->mutable_audit();
  audit.set_task(task.name);
  audit.set_task_version(task.version);
  *audit.mutable_environment() = card.environment();
  if (!audit.refusal().empty()) return *prepared;
  if (!prepared->has_eager()) {
    audit.add_notes("it is too large for the emulator, so it is recorded and not audited");
    return *prepared;
  }

  KG_ASSIGN_OR_RETURN(const int64_t secret, DrawSecret());
  audit.set_seed(secret);
  const absl::Status status = ModuleAudit(card, task, prepared, seeds, secret, requester).Run();
  if (absl::IsResourceExhausted(status) && !card.device().is_emulator() &&
      CheckCardIsFree(card, task).ok()) {
    audit.set_refusal(absl::StrCat("it does not fit the card's ",
                                   card.device().target().memory_bytes() >> 30,
                                   " GiB together with its reference in fp64"));
    audit.add_notes(Printable(status.message(), 512));
  } else if (IsTaskFault(status)) {
    audit.set_refusal(Printable(status.message(), 2048));
  } else if (!status.ok()) {
    return status;
  }
  audit.set_passed(status.ok());
  audit.set_seconds(absl::ToDoubleSeconds(absl::Now() - start));
  if (!status.ok()) {
    prepared->clear_recorded();
    prepared->clear_eager();
    prepared->clear_compiled();
  }
  return *prepared;
}

}  // namespace kernelgate
