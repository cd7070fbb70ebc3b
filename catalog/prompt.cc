#include "catalog/prompt.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

constexpr char kRules[] = R"(## Rules

- Reply with one complete CUDA file. `solve` is host code that launches your kernels on `stream`.
  HIP is accepted too, with hipStream_t and HIP's own bf16 and fp8 types in the signature.
- `solve` runs once for each shape, before any data exists, and its launches are replayed. It cannot
  read device memory, and nothing that it or a kernel stores survives to another call.
- Buffers are aligned to 256 bytes. Inputs are read-only. Unless it is updated in place, an output
  starts as garbage, and every element must be written. For temporary memory use cudaMallocAsync,
  which is not timed and is not cleared.
- You can use C++20 with its standard library, inline PTX, and on NVIDIA mma.h, cooperative groups,
  libcu++, CUB, tensor maps, CUTLASS and CuTe. You cannot use cuBLAS, cuDNN, PyTorch, CUDA graphs or
  launches from a kernel.
- A result must not depend on the order in which warps or blocks run. That is checked.
- Every timed launch gets new inputs and a cold L2 cache, and its result is checked.
)";

// A large power of two is written as one.
std::string Bound(double value) {
  int exponent = 0;
  const bool is_power = std::abs(std::frexp(value, &exponent)) == 0.5 && std::abs(value) > 4096;
  return is_power ? absl::StrCat(value < 0 ? "-" : "", "2^", exponent - 1) : absl::StrCat(value);
}

std::string RangeOf(const v1::TaskDefinition::Buffer& buffer) {
  if (!buffer.has_range()) return "";
  return absl::StrCat(", with values from ", Bound(buffer.range().min()), " to ",
                      Bound(buffer.range().max()), buffer.in_place() ? " on entry" : "");
}

std::string Arguments(const v1::TaskDefinition& definition) {
  std::string text =
      "Arrays are dense, row-major and in device memory. Indices start at 0, and a quotient of "
      "indices or sizes is rounded down. Inputs span their ranges, and are finite "
      "unless the text says otherwise.\n\n";
  for (const bool is_output : {false, true}) {
    for (const auto& buffer : is_output ? definition.outputs() : definition.inputs()) {
      absl::StrAppend(&text, "- `", buffer.name(), "`: ",
                      buffer.in_place() ? "updated in place, "
                      : is_output       ? "output, "
                                        : "input, ",
                      InfoOf(buffer.type()).short_name, " [", absl::StrJoin(buffer.shape(), ", "),
                      "]", RangeOf(buffer), buffer.exact() ? ", must be exact\n" : "\n");
    }
  }
  for (const auto& scalar : definition.scalars()) {
    absl::StrAppend(&text, "- `", scalar.name(), "`: ", absl::StrJoin(scalar.values(), " or "),
                    "\n");
  }
  if (HasBufferOf(definition, v1::BOOL)) text += "\nA bool is one byte, which is 0 or 1.\n";
  if (HasBufferOf(definition, v1::F16)) {
    text += "\nThe subnormal values of fp16 count, so only fp32 may be flushed to zero.\n";
  }
  return text;
}

std::string Shapes(const Task& task) {
  const v1::TaskDefinition& definition = task.definition;
  std::string text = "The result must be right for every shape with:\n\n";
  for (const auto& dimension : definition.dimensions()) {
    absl::StrAppend(&text, "- ", dimension.min(), " <= ", dimension.name(), " <= ", dimension.max(),
                    dimension.multiple_of().empty() ? "" : ", a multiple of ",
                    dimension.multiple_of(), "\n");
  }
  for (const auto& limit : definition.limits()) {
    absl::StrAppend(&text, "- ", limit.expression(), " <= ", limit.max(), "\n");
  }
  text += "\nand for each kind of input:\n\n";
  for (const auto& distribution : definition.distributions()) {
    absl::StrAppend(&text, "- ", distribution.name(), ": ", distribution.description(), "\n");
  }
  text += "\nSpeed is the geometric mean over these cases, for which you may specialise:\n\n";
  for (int i = 0; i < definition.timed_cases_size(); ++i) {
    const v1::Problem problem = task.TimedProblem(i);
    absl::StrAppend(&text, "- ", DescribeShape(problem), ", ", problem.distribution(), "\n");
  }
  return text;
}

std::string Accuracy(const v1::TaskDefinition& definition) {
  if (definition.permitted_roundings().empty()) return "";
  return absl::StrCat(
      "## Accuracy\n\n", definition.permitted_roundings(),
      " Round to nearest. All else is computed in fp32 or better. Sums may be taken "
      "in any order, and fast intrinsics (tanh.approx too) and flushing to zero are fine. The "
      "tolerance is derived from exactly these roundings, so a narrower type or a "
      "skipped term fails.\n\n");
}

}  // namespace

std::string WritePrompt(const Task& task, const std::string& device) {
  const v1::TaskDefinition& definition = task.definition;
  return absl::StrCat("# ", task.name, ": ", definition.summary(), "\n\n",
                      "Write a correct and fast CUDA implementation for ", device, ".\n\n",
                      definition.statement(), "\n\n## Signature\n\n```cpp\n", task.Declaration(),
                      ";\n```\n\n", Arguments(definition), "\n## Shapes\n\n", Shapes(task), "\n",
                      Accuracy(definition), kRules);
}

}  // namespace kernelgate
