#include "catalog/element_type.h"

#include <algorithm>

namespace kernelgate {

ElementInfo InfoOf(v1::ElementType type) {
  switch (type) {
    case v1::BF16:
      return {2, "bf16", "__nv_bfloat16", "bf16", "bfloat16"};
    case v1::F32:
      return {4, "float", "float", "float", "float32"};
    case v1::I32:
      return {4, "int", "int", "int", "int32"};
    case v1::FP8:
      return {1, "fp8 e4m3", "__nv_fp8_e4m3", "kernelgate::e4m3", "float8_e4m3fn"};
    case v1::I8:
      return {1, "int8", "int8_t", "signed char", "int8"};
    case v1::U8:
      return {1, "uint8", "uint8_t", "unsigned char", "uint8"};
    case v1::F16:
      return {2, "fp16", "__half", "fp16", "float16"};
    case v1::I64:
      return {8, "int64", "int64_t", "long", "int64"};
    case v1::BOOL:
      return {1, "bool", "bool", "bool", "bool"};
    default:
      return {};
  }
}

bool HasBufferOf(const v1::TaskDefinition& definition, v1::ElementType type) {
  const auto has_type = [type](const auto& buffer) { return buffer.type() == type; };
  return std::any_of(definition.inputs().begin(), definition.inputs().end(), has_type) ||
         std::any_of(definition.outputs().begin(), definition.outputs().end(), has_type);
}

bool IsExtendedType(v1::ElementType type) {
  return type == v1::F16 || type == v1::I64 || type == v1::BOOL;
}

std::string IncludesForTypes(const v1::TaskDefinition& definition) {
  const bool has_fp16 = HasBufferOf(definition, v1::F16);
  if (!has_fp16 && !HasBufferOf(definition, v1::I64) && !HasBufferOf(definition, v1::BOOL)) {
    return "";
  }
  const std::string difference = "#include \"types/difference.cuh\"\n";
  return has_fp16 ? difference + "#include \"blocks/fp16.cuh\"\n" : difference;
}

}  // namespace kernelgate
