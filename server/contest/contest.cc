#include "server/contest/contest.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_format.h"
#include "db/timestamps.h"
#include "proto/describe.h"
#include "proto/token_limits.h"
#include "proto/wording.h"
#include "server/rpc/address.h"
#include "server/rpc/limits.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxContestFileBytes = 1 << 20;

absl::Status MistakeIn(absl::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat(place, ": ", status.message()));
}

}  // namespace

absl::StatusOr<Contest> Contest::Read(const std::filesystem::path& file, const Catalog& catalog) {
  const absl::StatusOr<std::string> bytes = ReadFile(file, kMaxContestFileBytes + 1);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  if (bytes->size() > kMaxContestFileBytes) {
    return absl::InvalidArgumentError(file.string() + " is larger than the limit of 1 MiB");
  }
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(*bytes, file.string()));
  v1::ContestDefinition definition;
  KG_RETURN_IF_ERROR(MistakeIn(file.string(), ParseTextFormat(text, definition)));
  Contest contest;
  KG_RETURN_IF_ERROR(MistakeIn(file.string(), contest.Define(definition, catalog)));
  return contest;
}

absl::Status Contest::Define(const v1::ContestDefinition& definition, const Catalog& catalog) {
  exists_ = true;
  KG_RETURN_IF_ERROR(CheckLabel(definition.title(), "the title"));
  if (Printable(definition.rules(), std::string::npos) != definition.rules()) {
    return absl::InvalidArgumentError("the rules must be text in UTF-8");
  }
  KG_RETURN_IF_ERROR(CheckLabel(definition.address(), "the address"));
  if (!definition.address().empty()) {
    KG_RETURN_IF_ERROR(MistakeIn("address", CheckAddress(definition.address())));
  }
  settings_.set_title(definition.title());
  settings_.set_rules(definition.rules());
  settings_.set_address(definition.address());
  settings_.set_rank_models(definition.rank_models());

  db::Allowance& allowance = default_allowance_;
  if (!definition.opens().empty()) {
    KG_RETURN_IF_ERROR(
        MistakeIn("opens", ParseInstant(definition.opens(), *settings_.mutable_open_time())));
    allowance.opens = absl::FromUnixMicros(db::MicrosOf(settings_.open_time()));
  }
  if (!definition.closes().empty()) {
    KG_RETURN_IF_ERROR(
        MistakeIn("closes", ParseInstant(definition.closes(), *settings_.mutable_close_time())));
    allowance.closes = absl::FromUnixMicros(db::MicrosOf(settings_.close_time()));
  }
  if (allowance.closes <= allowance.opens) {
    return absl::InvalidArgumentError("the contest must close after it opens");
  }
  if (!definition.quota().empty()) {
    KG_ASSIGN_OR_RETURN(allowance.quota, ParseQuota(definition.quota()));
  }
  KG_ASSIGN_OR_RETURN(default_priorities_, ParsePriorities(definition.priorities()));
  for (const std::string& name : definition.tasks()) KG_RETURN_IF_ERROR(tasks_.Add(catalog, name));
  return absl::OkStatus();
}

bool Contest::NeedsTokens() const {
  return settings_.has_open_time() || settings_.has_close_time() || default_allowance_.quota ||
         !default_priorities_.empty();
}

db::Allowance Contest::AllowanceOf(const Caller& caller) const {
  if (caller.admin) return {};
  db::Allowance allowance = default_allowance_;
  allowance.token = caller.token;
  if (caller.quota) allowance.quota = caller.quota;
  return allowance;
}

absl::Status Contest::EmbargoOn(const Caller& caller, absl::Time now) const {
  return db::CheckOpen({.opens = AllowanceOf(caller).opens}, now);
}

const std::set<v1::Priority>& Contest::PrioritiesOf(const Caller& caller) const {
  return caller.admin || !caller.priorities.empty() ? caller.priorities : default_priorities_;
}

absl::StatusOr<v1::Priority> Contest::PriorityFor(const Caller& caller, v1::Priority asked) const {
  const std::set<v1::Priority>& allowed = PrioritiesOf(caller);
  const v1::Priority priority = asked == v1::PRIORITY_UNSPECIFIED ? v1::PRIORITY_NORMAL : asked;
  if (allowed.empty() || allowed.contains(priority)) return priority;
  if (asked == v1::PRIORITY_UNSPECIFIED) return *allowed.begin();
  std::vector<std::string> names;
  names.reserve(allowed.size());
  for (const v1::Priority one : allowed) names.push_back(DescribePriority(one));
  return absl::PermissionDeniedError(absl::StrCat("the token may not use the priority ",
                                                  DescribePriority(asked), ", only ",
                                                  absl::StrJoin(names, " or ")));
}

// Where there are no tokens, the server's own user is an admin and the only entrant.
bool Contest::IsPractice(const Caller& caller) const {
  return exists_ && caller.admin && caller.token != 0;
}

void Contest::Bind(const Caller& caller, db::Request& request) const {
  request.allowance = AllowanceOf(caller);
  request.spec.set_practice(IsPractice(caller));
  request.spec.set_contest_opens_us(db::MicrosOf(settings_.open_time()));
  // One owner could otherwise fill a board, with one kernel under many names.
  if (exists_ && !settings_.rank_models()) request.spec.clear_model();
}

v1::EntryFilter Contest::Narrow(v1::EntryFilter filter) const {
  if (settings_.has_open_time() &&
      (!filter.has_since() || db::MicrosOf(filter.since()) < db::MicrosOf(settings_.open_time()))) {
    *filter.mutable_since() = settings_.open_time();
  }
  if (settings_.has_close_time() &&
      (!filter.has_until() ||
       db::MicrosOf(filter.until()) > db::MicrosOf(settings_.close_time()))) {
    *filter.mutable_until() = settings_.close_time();
  }
  return filter;
}

v1::Contest Contest::Describe(const Caller& caller, absl::Time now) const {
  v1::Contest contest = settings_;
  if (exists_) {
    contest.set_phase(now < default_allowance_.opens    ? v1::Contest::PHASE_UPCOMING
                      : now < default_allowance_.closes ? v1::Contest::PHASE_OPEN
                                                        : v1::Contest::PHASE_CLOSED);
  }
  if (!EmbargoOn(caller, now).ok()) contest.clear_rules();
  contest.set_token_id(caller.token);
  if (caller.token != 0) contest.set_owner(caller.name);
  if (const db::Allowance allowance = AllowanceOf(caller); allowance.quota) {
    *contest.mutable_quota() = *allowance.quota;
  }
  for (const v1::Priority priority : PrioritiesOf(caller)) {
    contest.add_priorities(DescribePriority(priority));
  }
  contest.set_practice(IsPractice(caller));
  return contest;
}

}  // namespace kernelgate
