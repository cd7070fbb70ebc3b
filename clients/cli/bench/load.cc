// How many grades a second there are, and how well a time repeats meanwhile.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "clients/cli/bench/driver.h"
#include "proto/describe.h"

namespace kernelgate::cli {
namespace {

// From the first reply to the last, so without the first compile.
double RateOf(const std::vector<Arrival>& arrivals) {
  return (arrivals.size() - 1) / (arrivals.back().seconds - arrivals.front().seconds);
}

void AddSpread(BenchDriver& driver, const std::string& name,
               const std::vector<v1::Estimate>& times) {
  std::vector<double> medians;
  double mean = 0;
  for (const v1::Estimate& time : times) {
    medians.push_back(time.median_us());
    mean += time.median_us() / times.size();
  }
  const double middle = MedianOf(medians);
  double squares = 0;
  int held = 0;
  for (const v1::Estimate& time : times) {
    squares += std::pow(time.median_us() - mean, 2);
    held += time.low_us() <= middle && middle <= time.high_us() ? 1 : 0;
  }
  driver.Add(
      "repeatability", name, std::sqrt(squares / (times.size() - 1)), "µs",
      absl::StrFormat("standard deviation; the median is %.2f µs, and %d of %d intervals hold it",
                      middle, held, times.size()));
}

void AddRepeatability(BenchDriver& driver, const std::vector<Arrival>& arrivals) {
  std::vector<v1::Estimate> overall;
  std::map<std::string, std::vector<v1::Estimate>> by_case;
  for (const Arrival& arrival : arrivals) {
    if (arrival.grade.task() != "rmsnorm" || !arrival.grade.has_timing()) continue;
    overall.push_back(arrival.grade.timing().time());
    for (const v1::CaseTiming& one : arrival.grade.timing().cases()) {
      by_case[DescribeShape(one.problem())].push_back(one.time());
    }
  }
  if (!overall.empty()) AddSpread(driver, "rmsnorm under load", overall);
  for (const auto& [shape, times] : by_case) AddSpread(driver, "  " + shape, times);
}

}  // namespace

absl::Status BenchNorms(BenchDriver& driver) {
  std::vector<std::pair<std::string, std::string>> sources;
  for (const auto& [name, task] : driver.catalog().tasks()) {
    if (task.definition.family() != "norm") continue;
    sources.emplace_back(name, driver.Solution(name, "fast.cu").value_or(task.naive_source));
  }
  const auto rounds = [&](int count) {
    std::vector<v1::GradeSourceRequest> requests;
    for (int round = 0; round < count; ++round) {
      for (const auto& [task, source] : sources) requests.push_back(driver.New(task, source));
    }
    return driver.Batch(requests);
  };
  KG_RETURN_IF_ERROR(rounds(1).status());  // For the references and the baselines.
  KG_ASSIGN_OR_RETURN(const std::vector<Arrival> all, rounds(driver.Count(30)));
  driver.Add("throughput", "norm tasks", RateOf(all), "/s",
             absl::StrCat(all.size(), " new sources of ", sources.size(),
                          " tasks; naive ones, but for rmsnorm"));
  AddPhases(driver, "throughput", all);
  AddRepeatability(driver, all);

  std::erase_if(sources, [](const auto& source) { return source.first != "rmsnorm"; });
  KG_ASSIGN_OR_RETURN(const std::vector<Arrival> tuned, rounds(driver.Count(60)));
  driver.Add("throughput", "the tuned rmsnorm alone", RateOf(tuned), "/s",
             absl::StrCat(tuned.size(), " new sources"));
  return absl::OkStatus();
}

absl::Status BenchGemm(BenchDriver& driver, const v1::GradeSourceRequest& compiled) {
  KG_RETURN_IF_ERROR(driver.One(compiled).status());
  KG_ASSIGN_OR_RETURN(
      const std::vector<Arrival> all,
      driver.Batch(std::vector<v1::GradeSourceRequest>(driver.Count(12), compiled)));
  driver.Add("gemm", "the CUTLASS gemm", RateOf(all), "/s",
             absl::StrCat(all.size(), " fresh grades of one source, compiled before"));
  AddPhases(driver, "gemm", all);
  return absl::OkStatus();
}

}  // namespace kernelgate::cli
