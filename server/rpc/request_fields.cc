#include "server/rpc/request_fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/rpc/limits.h"

namespace kernelgate {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The low three bits of a tag. Groups, which no proto3 message has, are left out.
enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// Adds to `count`, and stops once that is past the limit. False if the bytes are no message. No
// request's type contains itself, so the depth is that of the schema.
bool CountFields(absl::string_view bytes, const Descriptor& type, int64_t& count) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               bytes.size());
  while (input.CurrentPosition() < std::ssize(bytes) && ++count <= kMaxRequestFields) {
    const uint32_t tag = input.ReadTag();
    const uint32_t wire_type = tag & 7;
    if (tag >> 3 == 0) return false;
    if (wire_type == kFixed64 || wire_type == kFixed32) {
      if (!input.Skip(wire_type == kFixed64 ? 8 : 4)) return false;
      continue;
    }
    uint64_t number = 0;
    if ((wire_type != kVarint && wire_type != kDelimited) || !input.ReadVarint64(&number)) {
      return false;
    }
    if (wire_type == kVarint) continue;
    const absl::string_view inside = bytes.substr(input.CurrentPosition(), number);
    if (inside.size() != number || !input.Skip(inside.size())) return false;
    const FieldDescriptor* const field = type.FindFieldByNumber(tag >> 3);
    if (field == nullptr) continue;
    if (field->message_type() != nullptr) {
      if (!CountFields(inside, *field->message_type(), count)) return false;
    } else if (field->is_packable()) {
      // Each varint has one byte without the top bit. Numbers of fixed size do not grow.
      count += std::ranges::count_if(inside, [](unsigned char byte) { return byte < 0x80; });
    }
  }
  return true;
}

}  // namespace

absl::Status CheckFieldCount(absl::string_view bytes, const Descriptor& type) {
  int64_t count = 0;
  if (!CountFields(bytes, type, count)) {
    return absl::InvalidArgumentError("the request is not a valid " + type.full_name());
  }
  if (count <= kMaxRequestFields) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the request has more than the limit of ",
                                                 WithCommas(kMaxRequestFields),
                                                 " fields and entries of lists"));
}

}  // namespace kernelgate
