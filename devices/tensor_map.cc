#include "devices/tensor_map.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/status_macros.h"

namespace kernelgate {
namespace {

// The words before these are all ones.
constexpr size_t kMarkWord = CU_TENSOR_MAP_NUM_QWORDS - 2;
constexpr size_t kIndexWord = CU_TENSOR_MAP_NUM_QWORDS - 1;
constexpr std::string_view kMark(
    "\x9d"
    "kg\xf1"
    "tma\xc7");

absl::Status ReplaceIn(std::string& bytes, const ipc::Plan& plan, const TensorMapEncoder& encode) {
  constexpr size_t kMarkOffset = kMarkWord * sizeof(uint64_t);
  for (size_t at = bytes.find(kMark, kMarkOffset); at != bytes.npos;
       at = bytes.find(kMark, at + 1)) {
    CUtensorMap placeholder = {};
    const size_t start = at - kMarkOffset;
    if (bytes.size() - start < sizeof placeholder) break;
    std::memcpy(&placeholder, &bytes[start], sizeof placeholder);
    const std::optional<size_t> index = PlaceholderIndex(placeholder, plan);
    if (!index) continue;
    KG_ASSIGN_OR_RETURN(CUtensorMap map, encode(plan.tensor_maps(static_cast<int>(*index))));
    for (size_t word = 0; word < kMarkWord; ++word) map.opaque[word] &= placeholder.opaque[word];
    std::memcpy(&bytes[start], &map, sizeof map);
  }
  return absl::OkStatus();
}

}  // namespace

CUtensorMap TensorMapPlaceholder(size_t index) {
  CUtensorMap placeholder;
  std::fill_n(placeholder.opaque, kMarkWord, UINT64_MAX);
  std::memcpy(&placeholder.opaque[kMarkWord], kMark.data(), kMark.size());
  placeholder.opaque[kIndexWord] = index;
  return placeholder;
}

std::optional<size_t> PlaceholderIndex(const CUtensorMap& placeholder, const ipc::Plan& plan) {
  const bool marked = std::memcmp(&placeholder.opaque[kMarkWord], kMark.data(), kMark.size()) == 0;
  const size_t index = placeholder.opaque[kIndexWord];
  if (!marked || index >= static_cast<size_t>(plan.tensor_maps_size())) return std::nullopt;
  return index;
}

absl::Status ReplacePlaceholders(ipc::Plan& plan, const TensorMapEncoder& encode) {
  if (plan.tensor_maps().empty()) return absl::OkStatus();
  for (ipc::Plan::Step& step : *plan.mutable_steps()) {
    if (step.has_launch()) {
      KG_RETURN_IF_ERROR(ReplaceIn(*step.mutable_launch()->mutable_parameters(), plan, encode));
    } else if (step.copy().has_data()) {
      KG_RETURN_IF_ERROR(ReplaceIn(*step.mutable_copy()->mutable_data(), plan, encode));
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
