#include "graders/reference_source.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "base/arithmetic.h"

namespace kernelgate {
namespace {

using Stage = v1::TaskDefinition::Stage;

std::string Declarations(const v1::TaskDefinition& definition) {
  std::string text = "#include \"reference.cuh\"\nenum class Distribution {";
  for (const auto& distribution : definition.distributions()) {
    absl::StrAppend(&text, distribution.name(), ", ");
  }
  text += "};\nstruct Args {\n";
  for (const auto& input : definition.inputs()) {
    absl::SubstituteAndAppend(&text, "const $0* $1;\n", InfoOf(input.type()).short_name,
                              input.name());
  }
  for (const auto& size : definition.dimensions())
    absl::StrAppend(&text, "int ", size.name(), ";\n");
  for (const auto& scalar : definition.scalars())
    absl::StrAppend(&text, "float ", scalar.name(), ";\n");
  text += "Distribution distribution;\n};\nstruct Row {\nIndex index;\n";
  for (const Stage& stage : definition.stages())
    absl::StrAppend(&text, "Real* ", stage.name(), ";\n");
  return text + "};\n";
}

std::string Kernels(const v1::TaskDefinition& definition) {
  std::string text;
  for (const auto& input : definition.inputs()) {
    absl::SubstituteAndAppend(&text, R"(
extern "C" __global__ void kg_generate_$0(Args args, Index seed, $1* data, Index count) {
  ForEachItem(count, [&](Index i) { data[i] = ::generate_$0(args, Random(seed), i); });
})",
                              input.name(), InfoOf(input.type()).short_name);
  }
  std::string parameters;
  std::string pointers;
  for (const Stage& stage : definition.stages()) {
    absl::SubstituteAndAppend(&parameters, ", Real* $0_values, Index $0_width", stage.name());
    absl::SubstituteAndAppend(&pointers, ", $0_values + slot * $0_width", stage.name());
  }
  for (const Stage& stage : definition.stages()) {
    const char* call =
        stage.form() == Stage::SCATTER
            ? "::$0(args, row, i); __syncthreads();"
            : "const Real value = ::$0(args, row, i); if (threadIdx.x == 0) row.$0[i] = value;";
    absl::SubstituteAndAppend(&text, R"(
extern "C" __global__ void kg_stage_$0(Args args, const int* rows, Index count, Index items$1) {
  ForEachItem(count * items, [&](Index item) {
    const Index slot = item / items;
    const int i = item - slot * items;
    const Row row = {rows[slot]$2};
    $3
  });
})",
                              stage.name(), parameters, pointers,
                              absl::Substitute(absl::string_view(call), stage.name()));
  }
  return text;
}

template <typename T>
void Append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Source ReferenceSource(const Task& task) {
  return {absl::StrCat(Declarations(task.definition), "#line 1 \"reference.cu\"\n",
                       task.reference_source, "\n#line 1 \"generated kernels\"",
                       Kernels(task.definition), "\n"),
          "reference.cu"};
}

std::string PackArgs(const Task& task, const v1::Problem& problem,
                     const std::vector<uint64_t>& inputs) {
  std::string bytes;
  for (const uint64_t address : inputs) Append(bytes, address);
  for (const auto& dimension : problem.dimensions()) Append(bytes, dimension.size());
  for (const auto& scalar : problem.scalars()) Append(bytes, scalar.value());
  Append(bytes, task.DistributionIndex(problem));
  bytes.resize(RoundUp(bytes.size(), sizeof(uint64_t)));
  return bytes;
}

}  // namespace kernelgate
