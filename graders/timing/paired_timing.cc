#include "graders/timing/paired_timing.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "graders/timing/rounds.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

using Medians = std::vector<double>;  // By timed case.

class PairedTiming {
 public:
  PairedTiming(Card& card, const Task& task, const CompiledSide& base, const CompiledSide& head,
               double threshold, const Requester& requester, DeviceGatesResult& gates)
      : card_(card),
        task_(task),
        base_(base),
        head_(head),
        threshold_(threshold),
        requester_(requester),
        gates_(gates) {}

  absl::StatusOr<v1::Comparison> Run() {
    Rounds rounds(threshold_);
    while (!rounds.is_decided()) {
      KG_RETURN_IF_ERROR(
          Announce(requester_, v1::GATE_TIMING, 1, 1,
                   absl::StrCat("against the base, round ", base_times_.size() + 1)));
      const absl::Duration before = gates_.device_time;
      for (const bool is_base : {rounds.base_goes_first(), !rounds.base_goes_first()}) {
        KG_RETURN_IF_ERROR(Time(is_base));
        if (ended_) return BaseFailed(threshold_, failure_);
      }
      rounds.Add(GeometricMean(base_times_.back()), GeometricMean(head_times_.back()),
                 absl::ToDoubleSeconds(gates_.device_time - before));
    }
    v1::Comparison result = rounds.comparison();
    for (size_t i = 0; i < head_.timed.size(); ++i) *result.add_cases() = SummarizeCase(i);
    return result;
  }

 private:
  absl::Status Time(bool is_base) {
    const CompiledSide& side = is_base ? base_ : head_;
    // A base that is fast by being wrong must not fail the change that corrects it.
    const auto secret =
        is_base && base_times_.empty() ? side.secret : absl::Span<const PlannedProblem>();
    KG_ASSIGN_OR_RETURN(DeviceGatesResult timed,
                        RunDeviceGates(card_, task_, side.code, secret, side.timed, gates_.thorough,
                                       {requester_.claimant}));
    gates_.device_wait += timed.device_wait;
    gates_.device_time += timed.device_time;
    gates_.timing_time += timed.device_time;
    ended_ = !timed.measured;
    if (ended_) failure_ = DescribeFailure(*timed.trials.rbegin());
    if (!is_base) Adopt(timed);
    if (!timed.measured) return absl::OkStatus();
    Medians& medians = (is_base ? base_times_ : head_times_).emplace_back();
    for (const Measurement& one : *timed.measured) medians.push_back(one.time_us.median);
    return absl::OkStatus();
  }

  void Adopt(DeviceGatesResult& timed) {
    for (v1::Trial& trial : timed.trials) {
      trial.set_number(gates_.trials.size() + 1);
      trial.set_gate(v1::GATE_TIMING);
      gates_.trials.Add(std::move(trial));
    }
    if (!timed.measured) gates_.measured.reset();
  }

  v1::Comparison::Case SummarizeCase(size_t index) const {
    std::vector<double> bases;
    std::vector<double> heads;
    std::vector<double> ratios;
    for (size_t round = 0; round < base_times_.size(); ++round) {
      bases.push_back(base_times_[round][index]);
      heads.push_back(head_times_[round][index]);
      ratios.push_back(heads.back() / bases.back());
    }
    v1::Comparison::Case one;
    *one.mutable_problem() = head_.timed[index].problem;
    one.set_base_us(GeometricMean(bases));
    one.set_head_us(GeometricMean(heads));
    *one.mutable_ratio() = ToRatio(RatioInterval(ratios));
    return one;
  }

  Card& card_;
  const Task& task_;
  const CompiledSide& base_;
  const CompiledSide& head_;
  const double threshold_;
  const Requester& requester_;
  DeviceGatesResult& gates_;
  // By round, of all series.
  std::vector<Medians> base_times_;
  std::vector<Medians> head_times_;
  // A side has failed a trial.
  bool ended_ = false;
  std::string failure_;
};

}  // namespace

absl::StatusOr<v1::Comparison> RunPairedTiming(Card& card, const Task& task,
                                               const CompiledSide& base, const CompiledSide& head,
                                               double threshold, const Requester& requester,
                                               DeviceGatesResult& gates) {
  return PairedTiming(card, task, base, head, threshold, requester, gates).Run();
}

v1::Comparison BaseFailed(double threshold, const std::string& why) {
  v1::Comparison comparison;
  comparison.set_outcome(v1::Comparison::OUTCOME_BASE_FAILED);
  comparison.set_threshold(threshold);
  comparison.set_base_message(Printable(why, 2048));
  return comparison;
}

}  // namespace kernelgate
