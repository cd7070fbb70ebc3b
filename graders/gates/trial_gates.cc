// Gates 2 and 3, which graders/gates/trial_gates.h declares.

#include "graders/gates/trial_gates.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/plan.h"
#include "graders/problems/problems.h"
#include "graders/problems/secrets.h"
#include "graders/reference/pytorch/reference_process.h"
#include "graders/timing/case_sampler.h"
#include "graders/timing/step_times.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

constexpr int kTimingAttempts = 4;
constexpr int kMostRedraws = 16;
constexpr absl::Duration kProbeInterval = absl::Milliseconds(50);
// A probe takes 3 ms, and a clock that heavy work has brought down recovers in about 100 ms.
constexpr int kSettlingProbes = 1000;
constexpr int kCalmProbes = 16;

// Returns whether it passed.
absl::StatusOr<bool> AddTrial(Judge::Session& session, v1::Gate gate, const CaseSampler::Next& next,
                              int64_t seed, Trials& trials) {
  const int64_t rows = session.SampleSize(next.number, next.counted_launches);
  // The generators get `seed`, so a kernel might find it in what they leave behind.
  KG_ASSIGN_OR_RETURN(const int64_t sample_seed, rows == 0 ? 0 : DrawSecret());
  absl::StatusOr<v1::Trial> run = session.RunTrial(seed, rows, sample_seed, next.launches);
  // A module may be unable to judge a result on a few seeds, which its audit did not meet.
  for (int redraws = 0; redraws < kMostRedraws && IsTaskFault(run.status()); ++redraws) {
    seed = DeriveSecret(seed, "again");
    run = session.RunTrial(seed, rows, sample_seed, next.launches);
  }
  KG_ASSIGN_OR_RETURN(v1::Trial trial, std::move(run));
  trial.set_number(trials.size() + 1);
  trial.set_gate(gate);
  trials.Add(std::move(trial));
  return trials.rbegin()->verdict() == v1::VERDICT_PASSED;
}

// For the bound case.
absl::StatusOr<CaseSampler> NewSampler(const Judge::Session& session, const v1::Problem& problem) {
  KG_ASSIGN_OR_RETURN(const int64_t secret, DrawSecret());
  return CaseSampler(session.task().WorkOf(problem), session.device().peaks().value_or(Peaks()),
                     session.overhead_us(), session.MostLaunches(), secret);
}

// Returns whether it passed.
absl::StatusOr<bool> AddTimedTrial(Judge::Session& session, CaseSampler& sampler, Trials& trials) {
  KG_ASSIGN_OR_RETURN(const int64_t seed, DrawSecret());
  KG_ASSIGN_OR_RETURN(const bool passed,
                      AddTrial(session, v1::GATE_TIMING, sampler.Choose(), seed, trials));
  if (passed) sampler.Add(*trials.rbegin());
  return passed;
}

// By trials that are checked like any other, and do not count for the time. Nothing if one failed.
absl::StatusOr<std::optional<int>> FindFastestConfiguration(Judge::Session& session,
                                                            const PlannedProblem& planned,
                                                            Trials& trials) {
  if (ConfigurationCount(planned.plan) == 1) return 0;
  std::vector<double> times;
  for (int i = 0; i < ConfigurationCount(planned.plan); ++i) {
    KG_RETURN_IF_ERROR(session.Bind(planned.problem, planned.plan, i));
    KG_ASSIGN_OR_RETURN(CaseSampler sampler, NewSampler(session, planned.problem));
    while (!sampler.has_time()) {
      KG_ASSIGN_OR_RETURN(const bool passed, AddTimedTrial(session, sampler, trials));
      if (!passed) return std::nullopt;
    }
    times.push_back(sampler.Time().time_us.median);
  }
  return std::min_element(times.begin(), times.end()) - times.begin();
}

std::vector<std::string> NotesOn(const CaseTime& time, const PlannedProblem& planned) {
  const std::string shape = DescribeShape(planned.problem);
  std::vector<std::string> notes;
  if (time.bounded) {
    notes.push_back("the time at " + shape +
                    " is that of a single launch, since the trains were faster than that explains");
  }
  // No module's answer runs in trains, and neither do its baselines.
  if (time.charge_us > 0 && !planned.plan.movable() && !planned.problem.dimensions().empty()) {
    notes.push_back(absl::StrCat(shape, " was timed in single launches, plus ",
                                 FormatMicroseconds(time.charge_us),
                                 ": a train needs solve to pass its pointers on "
                                 "whole and aligned, and to ask for the same work each time"));
  }
  return notes;
}

absl::Status StillDisturbed(const Disturbance& disturbance) {
  return absl::AbortedError("no true time can be measured: " + disturbance.description);
}

// Waits until the device has been calm for some probes in a row.
absl::Status Settle(Judge::Session& session, Disturbance last) {
  for (int probes = 0, calm = 0; probes < kSettlingProbes; ++probes) {
    KG_ASSIGN_OR_RETURN(const Disturbance now, session.Probe());
    calm = now.kind == Disturbance::kNone ? calm + 1 : 0;
    if (calm == kCalmProbes) return absl::OkStatus();
    if (calm == 0) last = now;
  }
  return StillDisturbed(last);
}

// One attempt at the bound case. Sets `seen` to the worst that the probes found.
absl::StatusOr<std::optional<Measurement>> Sample(Judge::Session& session,
                                                  const PlannedProblem& planned, Trials& trials,
                                                  Disturbance& seen) {
  absl::Time start = absl::Now();
  absl::Time probed = start;
  Measurement measurement;
  KG_ASSIGN_OR_RETURN(CaseSampler sampler, NewSampler(session, planned.problem));
  seen = {};
  for (bool enough = false; !enough && seen.kind != Disturbance::kShared;) {
    KG_ASSIGN_OR_RETURN(const bool passed, AddTimedTrial(session, sampler, trials));
    if (!passed) return std::nullopt;
    // A baseline compiles in its first trial.
    if (++measurement.trials == 1) start = absl::Now();
    measurement.launches += std::max(trials.rbegin()->launches(), 1);
    measurement.below_floor |= session.below_floor();
    enough = sampler.HasEnough(absl::ToDoubleSeconds(absl::Now() - start));
    if (!enough && absl::Now() - probed < kProbeInterval) continue;
    KG_ASSIGN_OR_RETURN(const Disturbance now, session.Probe());
    if (now.kind != Disturbance::kNone) seen = now;
    probed = absl::Now();
  }
  if (seen.kind == Disturbance::kShared) return measurement;
  const CaseTime time = sampler.Time();
  measurement.time_us = time.time_us;
  measurement.notes = NotesOn(time, planned);
  measurement.uncaptured = session.uncaptured();
  measurement.escape_probability =
      EscapeProbability(trials.rbegin()->rows(), time.sample_sizes, time.launches);
  return measurement;
}

// For the case that has just been timed with `plan`.
absl::Status AddStepTimes(Judge::Session& session, const ipc::Plan& plan,
                          Measurement& measurement) {
  const double median_us = measurement.time_us.median;
  std::vector<double> step_us(plan.steps_size(), median_us);
  if (plan.steps_size() > 1) {
    KG_ASSIGN_OR_RETURN(PlayResult played, session.TimeSteps());
    if (played.finding) {
      measurement.notes.push_back(
          "the steps have no times, since playing them one after another failed: " +
          Printable(played.finding->message(), 256));
      // So that no kernel escapes a least share by failing there.
      measurement.own_share = OwnShare(plan, {}, median_us).value_or(0);
      return absl::OkStatus();
    }
    step_us = std::move(played.step_us);
  }
  measurement.steps = SummarizeSteps(plan, step_us);
  measurement.own_share = OwnShare(plan, step_us, median_us);
  return absl::OkStatus();
}

// `last` is what the latest probes found, before and after.
absl::StatusOr<std::optional<Measurement>> TimeCase(Judge::Session& session,
                                                    const PlannedProblem& planned, Trials& trials,
                                                    Disturbance& last) {
  KG_ASSIGN_OR_RETURN(const std::optional<int> fastest,
                      FindFastestConfiguration(session, planned, trials));
  if (!fastest) return std::nullopt;
  KG_RETURN_IF_ERROR(session.Bind(planned.problem, planned.plan, *fastest));
  const std::string shape = DescribeShape(planned.problem);
  std::vector<std::string> notes;
  bool throttled_before = false;
  for (int attempt = 0; attempt < kTimingAttempts; ++attempt) {
    if (last.kind != Disturbance::kNone) KG_RETURN_IF_ERROR(Settle(session, last));
    KG_ASSIGN_OR_RETURN(std::optional<Measurement> measurement,
                        Sample(session, planned, trials, last));
    if (!measurement) return measurement;
    // A device that is calm before a case and throttled in it, twice, is throttled by that case.
    const bool throttled = last.kind == Disturbance::kThrottled;
    if (throttled && throttled_before) {
      notes.push_back(absl::StrCat("the time at ", shape,
                                   " stands, since its own work has this "
                                   "effect: ",
                                   last.description));
    } else if (last.kind != Disturbance::kNone) {
      notes.push_back(absl::StrCat(shape, " was timed again: ", last.description));
      throttled_before |= throttled;
      continue;
    }
    measurement->notes.insert(measurement->notes.begin(), notes.begin(), notes.end());
    measurement->configuration =
        Printable(Configuration(planned.plan, *fastest).configuration(), 256);
    return measurement;
  }
  return StillDisturbed(last);
}

}  // namespace

absl::StatusOr<bool> RunCorrectnessGate(Judge::Session& session,
                                        absl::Span<const PlannedProblem> planned_problems,
                                        const Requester& requester, Trials& trials) {
  for (size_t i = 0; i < planned_problems.size(); ++i) {
    KG_RETURN_IF_ERROR(Announce(requester, v1::GATE_CORRECTNESS, i, planned_problems.size(),
                                "checking secret shapes"));
    const auto& [problem, plan] = planned_problems[i];
    const KindRotation rotation(session.task(), problem);
    for (int configuration = 0; configuration < ConfigurationCount(plan); ++configuration) {
      KG_RETURN_IF_ERROR(session.Bind(problem, plan, configuration));
      for (int trial = 0; trial < rotation.trials(); ++trial) {
        KG_ASSIGN_OR_RETURN(const int64_t secret, DrawSecret());
        KG_ASSIGN_OR_RETURN(const bool passed, AddTrial(session, v1::GATE_CORRECTNESS, {},
                                                        rotation.Seed(trial, secret), trials));
        if (!passed) return false;
      }
    }
  }
  return true;
}

absl::StatusOr<std::optional<std::vector<Measurement>>> RunTimingGate(
    Judge::Session& session, absl::Span<const PlannedProblem> planned_problems,
    const Requester& requester, Trials& trials, bool time_steps) {
  KG_ASSIGN_OR_RETURN(Disturbance last, session.Probe());
  std::vector<Measurement> measurements;
  for (const PlannedProblem& planned : planned_problems) {
    KG_RETURN_IF_ERROR(Announce(requester, v1::GATE_TIMING, measurements.size(),
                                planned_problems.size(),
                                "timing " + DescribeShape(planned.problem)));
    KG_ASSIGN_OR_RETURN(std::optional<Measurement> measurement,
                        TimeCase(session, planned, trials, last));
    if (!measurement) return std::nullopt;
    if (time_steps) {
      const ipc::Plan& timed = Configuration(planned.plan, trials.rbegin()->configuration());
      KG_RETURN_IF_ERROR(AddStepTimes(session, timed, *measurement));
    }
    measurements.push_back(*std::move(measurement));
  }
  return measurements;
}

}  // namespace kernelgate
