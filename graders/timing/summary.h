// Turns what the gates found into the parts of a Grade.

#ifndef KERNELGATE_GRADERS_TIMING_SUMMARY_H_
#define KERNELGATE_GRADERS_TIMING_SUMMARY_H_

#include <string>
#include <vector>

#include "graders/gates/trial_gates.h"
#include "graders/timing/floor.h"
#include "kernelgate/v1/baseline.pb.h"

namespace kernelgate {

// What a submission's times are set against.
struct GradeBaselines {
  // At least one. Each case's speedup is over the fastest of them in that case.
  std::vector<v1::Baseline> contenders;
  std::vector<v1::Baseline> others;  // As in Timing. They may be contenders too.
  std::string note;                  // As Timing.baseline_note.
};

v1::Estimate ToEstimate(const Interval& interval);

v1::Timing SummarizeTiming(const Task& task, absl::Span<const PlannedProblem> planned_problems,
                           const std::vector<Measurement>& measured,
                           const GradeBaselines& baselines, const Peaks& peaks);

// One line for a gate that passed: "17 secret problems, 3,145,728 elements checked, ...".
std::string SummarizeTrials(const Trials& trials, v1::Gate gate);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_TIMING_SUMMARY_H_
