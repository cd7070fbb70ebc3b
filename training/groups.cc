#include "training/groups.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "base/status_macros.h"

namespace kernelgate {
namespace {

absl::StatusOr<v1::Reward> ScoreAlone(const v1::Grade& grade, const RewardFunction& asked,
                                      bool allow_emulator) {
  const bool emulated = grade.environment().device_kind() == v1::DEVICE_KIND_EMULATOR;
  const RewardFunction* function = &asked;
  if (emulated && allow_emulator) {
    KG_ASSIGN_OR_RETURN(function, FindReward("correctness@1"));
  }
  v1::Reward reward;
  reward.set_id(grade.id());
  reward.set_function(function->FullName());
  if (emulated && !allow_emulator) {
    reward.set_absence(v1::Reward::ABSENCE_EMULATOR);
  } else if (grade.verdict() == v1::VERDICT_UNSUPPORTED) {
    reward.set_absence(v1::Reward::ABSENCE_UNSUPPORTED);
  } else {
    KG_ASSIGN_OR_RETURN(const double value, function->Of(grade));
    reward.set_value(value);
    reward.set_value_alone(value);
  }
  return reward;
}

// The kernels of one machine code, or later of one tie, and the times that they may have.
struct Span {
  double low_us = 0;
  double high_us = 0;
  std::vector<size_t> members;
};

// Joins the spans that overlap, directly or through others.
std::vector<Span> Ties(std::vector<Span> spans) {
  std::sort(spans.begin(), spans.end(),
            [](const Span& a, const Span& b) { return a.low_us < b.low_us; });
  std::vector<Span> ties;
  for (Span& span : spans) {
    if (ties.empty() || span.low_us > ties.back().high_us) {
      ties.push_back(std::move(span));
      continue;
    }
    Span& tie = ties.back();
    tie.high_us = std::max(tie.high_us, span.high_us);
    tie.members.insert(tie.members.end(), span.members.begin(), span.members.end());
  }
  return ties;
}

std::vector<Span> SpansOf(const std::vector<v1::Grade>& grades, const std::vector<size_t>& field) {
  std::vector<Span> spans;
  std::map<std::string, size_t> by_code;
  for (const size_t i : field) {
    const v1::Estimate& time = StandingTime(grades[i].timing());
    const std::string& code = grades[i].code_sha256();
    const size_t at =
        code.empty() ? spans.size() : by_code.emplace(code, spans.size()).first->second;
    if (at == spans.size()) spans.push_back({time.low_us(), time.high_us(), {}});
    spans[at].low_us = std::min(spans[at].low_us, time.low_us());
    spans[at].high_us = std::max(spans[at].high_us, time.high_us());
    spans[at].members.push_back(i);
  }
  return spans;
}

}  // namespace

absl::StatusOr<std::vector<v1::Reward>> ScoreGroup(const std::vector<v1::Grade>& grades,
                                                   const RewardFunction& function,
                                                   bool allow_emulator) {
  std::vector<v1::Reward> rewards;
  // The timed kernels whose times can be compared.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::vector<size_t>>
      fields;
  for (const v1::Grade& grade : grades) {
    KG_ASSIGN_OR_RETURN(const v1::Reward reward, ScoreAlone(grade, function, allow_emulator));
    if (reward.has_value() && grade.verdict() == v1::VERDICT_PASSED && grade.has_timing()) {
      fields[{grade.task(), grade.task_version(), grade.environment().device(),
              grade.timing().baseline()}]
          .push_back(rewards.size());
    }
    rewards.push_back(reward);
  }
  for (const auto& [key, field] : fields) {
    for (const Span& tie : Ties(SpansOf(grades, field))) {
      std::vector<double> values;
      values.reserve(tie.members.size());
      for (const size_t i : tie.members) values.push_back(rewards[i].value_alone());
      std::sort(values.begin(), values.end());
      // Not the mean, which for tiers would be no tier.
      for (const size_t i : tie.members) rewards[i].set_value(values[(values.size() - 1) / 2]);
    }
  }
  return rewards;
}

}  // namespace kernelgate
