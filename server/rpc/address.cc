#include "server/rpc/address.h"

#include <arpa/inet.h>

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace kernelgate {
namespace {

std::optional<std::string> HostBeforePort(absl::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == absl::string_view::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return std::nullopt;
  }
  return std::string(address.substr(0, colon));
}

}  // namespace

absl::Status CheckAddress(absl::string_view address) {
  if (absl::StartsWith(address, "unix:") || HostBeforePort(address)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("\"", address, "\" is not HOST:PORT or unix:PATH"));
}

bool IsLoopback(absl::string_view address) {
  if (absl::StartsWith(address, "unix:")) return true;
  const std::optional<std::string> host = HostBeforePort(address);
  if (!host) return false;
  if (absl::EqualsIgnoreCase(*host, "localhost")) return true;
  uint8_t ipv4[4];
  if (inet_pton(AF_INET, host->c_str(), ipv4) == 1) return ipv4[0] == IN_LOOPBACKNET;
  in6_addr ipv6;
  return host->front() == '[' && host->back() == ']' &&
         inet_pton(AF_INET6, host->substr(1, host->size() - 2).c_str(), &ipv6) == 1 &&
         IN6_IS_ADDR_LOOPBACK(&ipv6);
}

}  // namespace kernelgate
