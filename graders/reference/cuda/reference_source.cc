#include "graders/reference/cuda/reference_source.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "base/arithmetic.h"

namespace kernelgate {
namespace {

using Stage = v1::TaskDefinition::Stage;
using Buffer = v1::TaskDefinition::Buffer;

std::vector<const Buffer*> GeneratedBuffers(const v1::TaskDefinition& definition) {
  std::vector<const Buffer*> buffers;
  for (const Buffer& input : definition.inputs()) buffers.push_back(&input);
  for (const Buffer& output : definition.outputs()) {
    if (output.in_place()) buffers.push_back(&output);
  }
  return buffers;
}

std::string Pointer(const Buffer& buffer) {
  return absl::Substitute("const $0* $1; ", InfoOf(buffer.type()).reference_name, buffer.name());
}

// Makes the compiler blame the next line on a line of one of the task's files.
std::string LineMark(const Task& task, const char* file, int line) {
  return absl::StrCat("\n#line ", line, " \"", absl::Utf8SafeCEscape((task.folder / file).native()),
                      "\"\n");
}

// A function that reference.cu lacks is blamed on the line of the definition that asks for it.
std::string LineMarkFor(const Task& task, const std::string& function) {
  const auto found = task.function_lines.find(function);
  return LineMark(task, "task.textproto", found == task.function_lines.end() ? 1 : found->second);
}

std::string Declarations(const v1::TaskDefinition& definition) {
  std::string text =
      "#include \"reference.cuh\"\n" + IncludesForTypes(definition) + "enum class Distribution {";
  for (const auto& distribution : definition.distributions()) {
    absl::StrAppend(&text, distribution.name(), ", ");
  }
  text += "};\nstruct Args {\n";
  for (const Buffer* buffer : GeneratedBuffers(definition)) text += Pointer(*buffer);
  text += "\nstruct { ";
  for (const Buffer& output : definition.outputs()) text += Pointer(output);
  text += "} _outputs;\n";
  for (const auto& size : definition.dimensions())
    absl::StrAppend(&text, "int ", size.name(), ";\n");
  for (const auto& scalar : definition.scalars())
    absl::StrAppend(&text, "float ", scalar.name(), ";\n");
  text += "Distribution distribution;\n};\nstruct Row {\nIndex index;\n";
  for (const Stage& stage : definition.stages())
    absl::StrAppend(&text, "Real* ", stage.name(), ";\n");
  return text + "};\n";
}

std::string GeneratorKernels(const Task& task) {
  std::string text;
  for (const Buffer* buffer : GeneratedBuffers(task.definition)) {
    absl::SubstituteAndAppend(&text, R"(
extern "C" __global__ void kg_generate_$0(Args args, Index seed, $1* data, Index count) {$2  ForEachItem(count, [&](Index i) { data[i] = ::generate_$0(args, Random(seed), i); });
})",
                              buffer->name(), InfoOf(buffer->type()).reference_name,
                              LineMarkFor(task, "generate_" + buffer->name()));
  }
  return text;
}

// The statements that compute item `i` of a stage.
std::string StageCall(const v1::TaskDefinition& definition, const Stage& stage) {
  std::string call = absl::StrCat("::", stage.name(), "(args, row, i)");
  if (stage.form() == Stage::SCATTER) return call + "; __syncthreads();";
  for (const Buffer& output : definition.outputs()) {
    if (output.name() == stage.name() && output.type() == v1::I64) {
      call = absl::StrCat("kernelgate::Int64Stage(", call, ")");
    }
  }
  return absl::Substitute("const Real value = $0; if (threadIdx.x == 0) row.$1[i] = value;", call,
                          stage.name());
}

std::string StageKernels(const Task& task) {
  std::string text;
  std::string parameters;
  std::string pointers;
  for (const Stage& stage : task.definition.stages()) {
    absl::SubstituteAndAppend(&parameters, ", Real* $0_values, Index $0_width", stage.name());
    absl::SubstituteAndAppend(&pointers, ", $0_values + slot * $0_width", stage.name());
  }
  for (const Stage& stage : task.definition.stages()) {
    absl::SubstituteAndAppend(&text, R"(
extern "C" __global__ void kg_stage_$0(Args args, const int* rows, Index count, Index items$1) {
  ForEachItem(count * items, [&](Index item) {
    const Index slot = item / items;
    const int i = item - slot * items;
    const Row row = {rows[slot]$2};$3    $4
  });
})",
                              stage.name(), parameters, pointers, LineMarkFor(task, stage.name()),
                              StageCall(task.definition, stage));
  }
  return text;
}

std::string WithStages(const Task& task) {
  return absl::StrCat(Declarations(task.definition), LineMark(task, "reference.cu", 1),
                      task.reference_source, "\n", StageKernels(task), "\n");
}

template <typename T>
void Append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Source ReferenceSource(const Task& task) {
  return {WithStages(task) + GeneratorKernels(task) + "\n", "reference.cu"};
}

Source StandInSource(const Task& task) {
  return {"#define KG_STAND_IN\n#include \"stand_in.cuh\"\n" + WithStages(task), "reference.cu"};
}

std::string PackArgs(const Task& task, const v1::Problem& problem,
                     const std::vector<uint64_t>& inputs, std::vector<uint64_t> outputs) {
  std::string bytes;
  outputs.resize(task.definition.outputs_size());
  for (const uint64_t address : inputs) Append(bytes, address);
  for (const uint64_t address : outputs) Append(bytes, address);
  for (const auto& dimension : problem.dimensions()) Append(bytes, dimension.size());
  for (const auto& scalar : problem.scalars()) Append(bytes, scalar.value());
  Append(bytes, task.DistributionIndex(problem));
  bytes.resize(RoundUp(bytes.size(), sizeof(uint64_t)));
  return bytes;
}

}  // namespace kernelgate
