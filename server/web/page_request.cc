#include "server/web/page_request.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "proto/wording.h"

namespace kernelgate::web {

std::string LinkTo(const std::string& path, const Parameters& parameters) {
  std::string link = path;
  for (const auto& [name, value] : parameters) {
    if (value.empty()) continue;
    absl::StrAppend(&link, link.size() == path.size() ? "?" : "&", name, "=");
    for (const unsigned char byte : value) {
      const bool plain = absl::ascii_isalnum(byte) || byte == '-' || byte == '_' || byte == '.';
      link += plain ? std::string(1, byte) : absl::StrFormat("%%%02X", byte);
    }
  }
  return link;
}

std::string PageRequest::Parameter(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

std::string PageRequest::LinkWith(Parameters changes) const {
  changes.emplace("page", "");
  changes.insert(parameters.begin(), parameters.end());
  return LinkTo(path, changes);
}

absl::StatusOr<v1::EntryFilter> PageRequest::Filter() const {
  v1::EntryFilter filter;
  if (!Parameter("run").empty()) filter.set_run(Parameter("run"));
  if (!Parameter("model").empty()) filter.set_model(Parameter("model"));
  KG_RETURN_IF_ERROR(SetPeriod(Parameter("since"), Parameter("until"), filter));
  return filter;
}

absl::StatusOr<v1::Arena> PageRequest::Arena() const {
  int32_t protocol = 0;
  if (!Parameter("protocol").empty() && !absl::SimpleAtoi(Parameter("protocol"), &protocol)) {
    return absl::InvalidArgumentError("the protocol is not a number");
  }
  v1::Arena arena;
  arena.set_gpu(Parameter("gpu"));
  arena.set_protocol_version(protocol);
  return arena;
}

}  // namespace kernelgate::web
