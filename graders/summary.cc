#include "graders/summary.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"

namespace kernelgate {

v1::Estimate ToEstimate(const Interval& interval) {
  v1::Estimate estimate;
  estimate.set_median_us(interval.median);
  estimate.set_low_us(interval.low);
  estimate.set_high_us(interval.high);
  return estimate;
}

Baseline Baseline::From(const v1::Baseline& stored) {
  const v1::Control& control = stored.control();
  Baseline baseline = {{},
                       {control.empty_launch_us(), control.bytes_per_second(), control.spin_us()},
                       stored.key().name(),
                       stored.key().library()};
  for (const v1::Baseline::Case& one : stored.cases()) {
    const v1::Estimate& time = one.time();
    baseline.naive.push_back(
        {{time.median_us(), time.low_us(), time.high_us()}, one.trials(), one.uncaptured()});
  }
  return baseline;
}

v1::Timing SummarizeTiming(const Task& task, absl::Span<const Job> jobs,
                           const std::vector<Measurement>& measured, const Baseline& baseline,
                           const Peaks& peaks) {
  v1::Timing timing;
  timing.set_baseline(baseline.name);
  timing.set_baseline_library(baseline.library);
  timing.set_method("median of checked graph launches, each on new inputs with a cold L2");
  for (size_t i = 0; i < jobs.size(); ++i) {
    const double median = measured[i].time_us.median;
    v1::CaseTiming& one = *timing.add_cases();
    *one.mutable_problem() = jobs[i].problem;
    one.set_trials(measured[i].trials);
    *one.mutable_time() = ToEstimate(measured[i].time_us);
    *one.mutable_baseline_time() = ToEstimate(baseline.naive[i].time_us);
    one.set_baseline_uncaptured(baseline.naive[i].uncaptured);
    one.set_below_floor(measured[i].below_floor);
    one.set_speedup(baseline.naive[i].time_us.median / median);
    one.set_floor_us(ReportedFloorUs(task.WorkOf(jobs[i].problem), peaks, baseline.rates));
    one.set_floor_share(one.floor_us() / median);
  }
  const auto mean = [&timing](double (*value)(const v1::CaseTiming&)) {
    std::vector<double> values;
    for (const v1::CaseTiming& one : timing.cases()) values.push_back(value(one));
    return GeometricMean(values);
  };
  // The cases share a runner, so their errors are taken to go together.
  *timing.mutable_time() = ToEstimate({mean([](const auto& one) { return one.time().median_us(); }),
                                       mean([](const auto& one) { return one.time().low_us(); }),
                                       mean([](const auto& one) { return one.time().high_us(); })});
  *timing.mutable_standing_time() = timing.time();
  timing.set_speedup(mean([](const auto& one) { return one.speedup(); }));
  timing.set_floor_share(mean([](const auto& one) { return one.floor_share(); }));
  return timing;
}

std::string SummarizeTrials(const Trials& trials, v1::Gate gate) {
  int count = 0;
  int64_t checked = 0;
  int64_t elements = 0;
  double max_error = 0;
  for (const v1::Trial& trial : trials) {
    if (trial.gate() != gate) continue;
    ++count;
    checked += trial.checked_elements();
    elements += trial.output_elements();
    max_error = std::max(max_error, trial.max_error());
  }
  return absl::StrCat(count, gate == v1::GATE_TIMING ? " launches, " : " secret problems, ",
                      checked == elements ? "all " : WithCommas(checked) + " of ",
                      WithCommas(elements), " elements ",
                      max_error == 0 ? "exact"
                                     : absl::StrFormat("within %.0f%% of tolerance",
                                                       100 * max_error / abi::kMaxError));
}

}  // namespace kernelgate
