#include "graders/timing/paired_timing.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

using Outcome = v1::Comparison::Outcome;
using Medians = std::vector<double>;  // By timed case.

v1::Comparison::Ratio ToRatio(const Interval& interval) {
  v1::Comparison::Ratio ratio;
  ratio.set_value(interval.median);
  ratio.set_low(interval.low);
  ratio.set_high(interval.high);
  return ratio;
}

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
    KG_ASSIGN_OR_RETURN(Outcome outcome, RunSeries());
    if (outcome != v1::Comparison::OUTCOME_SAME && !ended_) {
      KG_ASSIGN_OR_RETURN(const Outcome repeat, RunSeries());
      if (repeat != outcome) outcome = v1::Comparison::OUTCOME_SAME;
    }
    if (ended_) return BaseFailed(threshold_, failure_);
    result_.set_outcome(outcome);
    result_.set_threshold(threshold_);
    for (size_t i = 0; i < head_.timed.size(); ++i) AddCase(i);
    return result_;
  }

 private:
  absl::StatusOr<Outcome> RunSeries() {
    const absl::Duration before = gates_.device_time;
    const auto seconds = [&] { return absl::ToDoubleSeconds(gates_.device_time - before); };
    v1::Comparison::Series& series = *result_.add_series();
    std::vector<double> ratios;
    while (!HasEnoughRounds(ratios, threshold_, seconds())) {
      KG_RETURN_IF_ERROR(
          Announce(requester_, v1::GATE_TIMING, 1, 1,
                   absl::StrCat("against the base, round ", base_times_.size() + 1)));
      const bool base_first = ratios.size() % 2 == 0;
      for (const bool is_base : {base_first, !base_first}) {
        KG_RETURN_IF_ERROR(Time(is_base));
        if (ended_) return v1::Comparison::OUTCOME_SAME;
      }
      v1::Comparison::Round& round = *series.add_rounds();
      round.set_base_us(GeometricMean(base_times_.back()));
      round.set_head_us(GeometricMean(head_times_.back()));
      ratios.push_back(round.head_us() / round.base_us());
    }
    const Interval ratio = RatioInterval(ratios);
    *series.mutable_ratio() = ToRatio(ratio);
    if (ratio.low > 1 + threshold_) return v1::Comparison::OUTCOME_SLOWER;
    return ratio.high < 1 / (1 + threshold_) ? v1::Comparison::OUTCOME_FASTER
                                             : v1::Comparison::OUTCOME_SAME;
  }

  absl::Status Time(bool is_base) {
    const CompiledSide& side = is_base ? base_ : head_;
    // A base that is fast by being wrong must not fail the change that corrects it.
    const auto secret = is_base && base_times_.empty() ? side.secret : absl::Span<const Job>();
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

  void AddCase(size_t index) {
    std::vector<double> bases;
    std::vector<double> heads;
    std::vector<double> ratios;
    for (size_t round = 0; round < base_times_.size(); ++round) {
      bases.push_back(base_times_[round][index]);
      heads.push_back(head_times_[round][index]);
      ratios.push_back(heads.back() / bases.back());
    }
    v1::Comparison::Case& one = *result_.add_cases();
    *one.mutable_problem() = head_.timed[index].problem;
    one.set_base_us(GeometricMean(bases));
    one.set_head_us(GeometricMean(heads));
    *one.mutable_ratio() = ToRatio(RatioInterval(ratios));
  }

  Card& card_;
  const Task& task_;
  const CompiledSide& base_;
  const CompiledSide& head_;
  const double threshold_;
  const Requester& requester_;
  DeviceGatesResult& gates_;
  v1::Comparison result_;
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
