// Turns what the gates found into the parts of a Grade.

#ifndef KERNELGATE_GRADERS_SUMMARY_H_
#define KERNELGATE_GRADERS_SUMMARY_H_

#include <string>
#include <vector>

#include "graders/floor.h"
#include "graders/gates.h"
#include "kernelgate/v1/baseline.pb.h"

namespace kernelgate {

// What a submission's times are set against.
struct Baseline {
  static Baseline From(const v1::Baseline& stored);

  std::vector<Measurement> naive;  // The times of the baseline that `name` names, by timed case.
  Rates rates;
  std::string name = "naive";
  std::string library = "";
};

v1::Estimate ToEstimate(const Interval& interval);

v1::Timing SummarizeTiming(const Task& task, absl::Span<const Job> jobs,
                           const std::vector<Measurement>& measured, const Baseline& baseline,
                           const Peaks& peaks);

// One line for a gate that passed: "17 secret problems, 3,145,728 elements checked, ...".
std::string SummarizeTrials(const Trials& trials, v1::Gate gate);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_SUMMARY_H_
