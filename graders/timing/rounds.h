// The rule that decides a comparison with a base. It sees only times.

#ifndef KERNELGATE_GRADERS_TIMING_ROUNDS_H_
#define KERNELGATE_GRADERS_TIMING_ROUNDS_H_

#include <vector>

#include "graders/timing/statistics.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate {

v1::Comparison::Ratio ToRatio(const Interval& interval);

// Rounds are added until a series of them is long enough. The series finds a difference if its
// whole interval lies beyond the threshold, and a difference counts only if a second series finds
// the same.
class Rounds {
 public:
  // `threshold` is the share by which the times must differ, such as 0.02.
  explicit Rounds(double threshold) { comparison_.set_threshold(threshold); }

  bool is_decided() const { return comparison_.outcome() != v1::Comparison::OUTCOME_UNSPECIFIED; }
  // Which side the next round is to time first. They alternate, so that drift cancels.
  bool base_goes_first() const { return ratios_.size() % 2 == 0; }

  // `seconds` is how long the round had the device. Call it only until the comparison is decided.
  void Add(double base_us, double head_us, double seconds);

  // With its threshold and series, and its outcome once it is decided.
  const v1::Comparison& comparison() const { return comparison_; }

 private:
  v1::Comparison comparison_;
  v1::Comparison::Outcome first_outcome_ = v1::Comparison::OUTCOME_UNSPECIFIED;
  // Of the series that is under way.
  std::vector<double> ratios_;
  double seconds_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_TIMING_ROUNDS_H_
