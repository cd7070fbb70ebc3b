// Quotas and priorities, between the words that a host writes and their messages.

#ifndef KERNELGATE_PROTO_TOKEN_LIMITS_H_
#define KERNELGATE_PROTO_TOKEN_LIMITS_H_

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "kernelgate/v1/contest.pb.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// Sets `limit` and `hours`. INVALID_ARGUMENT unless the text is as in Token.quota, and not empty.
absl::StatusOr<v1::Quota> ParseQuota(absl::string_view text);
// "100 in all", or "20 in any 24 hours"
std::string DescribeQuota(const v1::Quota& quota);
// "3 left of 20 in any 24 hours, and one more at 2026-03-01 14:05:09 UTC"
std::string DescribeQuotaLeft(const v1::Quota& quota);

// INVALID_ARGUMENT for a name that is no priority.
absl::StatusOr<std::set<v1::Priority>> ParsePriorities(
    const google::protobuf::RepeatedPtrField<std::string>& names);

}  // namespace kernelgate

#endif  // KERNELGATE_PROTO_TOKEN_LIMITS_H_
