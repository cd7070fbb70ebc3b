#include "graders/timing/rounds.h"

namespace kernelgate {

v1::Comparison::Ratio ToRatio(const Interval& interval) {
  v1::Comparison::Ratio ratio;
  ratio.set_value(interval.median);
  ratio.set_low(interval.low);
  ratio.set_high(interval.high);
  return ratio;
}

void Rounds::Add(double base_us, double head_us, double seconds) {
  if (ratios_.empty()) comparison_.add_series();
  v1::Comparison::Series& series = *comparison_.mutable_series()->rbegin();
  v1::Comparison::Round& round = *series.add_rounds();
  round.set_base_us(base_us);
  round.set_head_us(head_us);
  ratios_.push_back(head_us / base_us);
  seconds_ += seconds;
  const double threshold = comparison_.threshold();
  if (!HasEnoughRounds(ratios_, threshold, seconds_)) return;

  const Interval ratio = RatioInterval(ratios_);
  *series.mutable_ratio() = ToRatio(ratio);
  ratios_.clear();
  seconds_ = 0;
  v1::Comparison::Outcome outcome = v1::Comparison::OUTCOME_SAME;
  if (ratio.low > 1 + threshold) outcome = v1::Comparison::OUTCOME_SLOWER;
  if (ratio.high < 1 / (1 + threshold)) outcome = v1::Comparison::OUTCOME_FASTER;
  if (comparison_.series_size() == 1 && outcome != v1::Comparison::OUTCOME_SAME) {
    first_outcome_ = outcome;
  } else {
    comparison_.set_outcome(outcome == first_outcome_ ? outcome : v1::Comparison::OUTCOME_SAME);
  }
}

}  // namespace kernelgate
