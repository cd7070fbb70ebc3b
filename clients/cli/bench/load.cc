// How many grades a second there are, and how well a time repeats meanwhile.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "clients/cli/bench/measurements.h"
#include "proto/describe.h"

namespace kernelgate::cli {
namespace {

// From the first reply to the last, so without the first compile.
double RateOf(const std::vector<TimedGrade>& replies) {
  return (replies.size() - 1) / (replies.back().seconds - replies.front().seconds);
}

void AddSpread(BenchClient& client, const std::string& name,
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
  client.AddFigure(
      "repeatability", name, std::sqrt(squares / (times.size() - 1)), "µs",
      absl::StrFormat("standard deviation; the median is %.2f µs, and %d of %d intervals hold it",
                      middle, held, times.size()));
}

void AddRepeatability(BenchClient& client, const std::vector<TimedGrade>& replies) {
  std::vector<v1::Estimate> overall;
  std::map<std::string, std::vector<v1::Estimate>> by_case;
  for (const TimedGrade& reply : replies) {
    if (reply.grade.task() != "rmsnorm" || !reply.grade.has_timing()) continue;
    overall.push_back(reply.grade.timing().time());
    for (const v1::CaseTiming& one : reply.grade.timing().cases()) {
      by_case[DescribeShape(one.problem())].push_back(one.time());
    }
  }
  if (!overall.empty()) AddSpread(client, "rmsnorm under load", overall);
  for (const auto& [shape, times] : by_case) AddSpread(client, "  " + shape, times);
}

}  // namespace

absl::Status BenchNorms(BenchClient& client) {
  std::vector<std::pair<std::string, std::string>> sources;
  for (const auto& [name, task] : client.catalog().tasks()) {
    if (task.definition.family() != "norm") continue;
    sources.emplace_back(name, client.ReadTaskFile(name, "fast.cu").value_or(task.naive_source));
  }
  const auto rounds = [&](int count) {
    std::vector<v1::GradeSourceRequest> requests;
    for (int round = 0; round < count; ++round) {
      for (const auto& [task, source] : sources)
        requests.push_back(client.UncachedRequest(task, source));
    }
    return client.GradeBatch(requests);
  };
  KG_RETURN_IF_ERROR(rounds(1).status());  // For the references and the baselines.
  KG_ASSIGN_OR_RETURN(const std::vector<TimedGrade> all, rounds(client.ScaledCount(30)));
  client.AddFigure("throughput", "norm tasks", RateOf(all), "/s",
                   absl::StrCat(all.size(), " new sources of ", sources.size(),
                                " tasks; naive ones, but for rmsnorm"));
  AddPhases(client, "throughput", all);
  AddRepeatability(client, all);

  std::erase_if(sources, [](const auto& source) { return source.first != "rmsnorm"; });
  KG_ASSIGN_OR_RETURN(const std::vector<TimedGrade> tuned, rounds(client.ScaledCount(60)));
  client.AddFigure("throughput", "the tuned rmsnorm alone", RateOf(tuned), "/s",
                   absl::StrCat(tuned.size(), " new sources"));
  return absl::OkStatus();
}

absl::Status BenchGemm(BenchClient& client, const v1::GradeSourceRequest& compiled) {
  KG_RETURN_IF_ERROR(client.GradeOne(compiled).status());
  KG_ASSIGN_OR_RETURN(
      const std::vector<TimedGrade> all,
      client.GradeBatch(std::vector<v1::GradeSourceRequest>(client.ScaledCount(12), compiled)));
  client.AddFigure("gemm", "the CUTLASS gemm", RateOf(all), "/s",
                   absl::StrCat(all.size(), " fresh grades of one source, compiled before"));
  AddPhases(client, "gemm", all);
  return absl::OkStatus();
}

}  // namespace kernelgate::cli
