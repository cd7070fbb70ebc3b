#include "proto/token_limits.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/text.h"
#include "proto/wording.h"

namespace kernelgate {

absl::StatusOr<v1::Quota> ParseQuota(absl::string_view text) {
  const std::map<absl::string_view, int> hours = {{"hour", 1}, {"day", 24}, {"week", 7 * 24}};
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  const auto period = hours.find(absl::StripAsciiWhitespace(parts.second));
  int64_t limit = 0;
  if (!absl::SimpleAtoi(parts.first, &limit) || limit < 1 ||
      (absl::StrContains(text, '/') && period == hours.end())) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", Printable(text, 64),
                     "\" is not a quota of at least 1, such as 100, 20/hour, 20/day or 20/week"));
  }
  v1::Quota quota;
  quota.set_limit(limit);
  if (period != hours.end()) quota.set_hours(period->second);
  return quota;
}

std::string DescribeQuota(const v1::Quota& quota) {
  const std::string limit = WithCommas(quota.limit());
  if (quota.hours() == 0) return limit + " in all";
  if (quota.hours() == 1) return limit + " in any hour";
  return quota.hours() > 24 ? absl::StrCat(limit, " in any ", quota.hours() / 24, " days")
                            : absl::StrCat(limit, " in any ", quota.hours(), " hours");
}

std::string DescribeQuotaLeft(const v1::Quota& quota) {
  std::string text = absl::StrCat(WithCommas(quota.left()), " left of ", DescribeQuota(quota));
  if (!quota.has_renew_time()) return text;
  return absl::StrCat(text, ", and one more at ",
                      DescribeDeadline(absl::FromUnixSeconds(quota.renew_time().seconds())));
}

absl::StatusOr<std::set<v1::Priority>> ParsePriorities(
    const google::protobuf::RepeatedPtrField<std::string>& names) {
  std::set<v1::Priority> priorities;
  for (const std::string& name : names) {
    if (name != "low" && name != "normal" && name != "high") {
      return absl::InvalidArgumentError(absl::StrCat("there is no priority \"", Printable(name, 64),
                                                     "\"; there are low, normal and high"));
    }
    priorities.insert(name == "low"    ? v1::PRIORITY_LOW
                      : name == "high" ? v1::PRIORITY_HIGH
                                       : v1::PRIORITY_NORMAL);
  }
  return priorities;
}

}  // namespace kernelgate
