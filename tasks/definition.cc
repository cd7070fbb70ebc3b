#include "tasks/definition.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "tasks/expression.h"
#include "tasks/task.h"

namespace kernelgate {
namespace {

using Definition = v1::TaskDefinition;

constexpr int kFormatVersion = 1;
constexpr int kMaxBuffers = 32;

struct FirstError : google::protobuf::io::ErrorCollector {
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = absl::StrCat("line ", line + 1, ": ", message);
  }
  std::string text;
};

absl::Status Require(bool condition, absl::string_view message) {
  return condition ? absl::OkStatus() : absl::InvalidArgumentError(message);
}

// Names become identifiers in generated code.
template <typename Items>
absl::Status CheckNames(const Items& items, std::set<std::string>& taken) {
  for (const auto& item : items) {
    const std::string& name = item.name();
    const bool valid = !name.empty() && absl::ascii_isalpha(name[0]) &&
                       std::all_of(name.begin(), name.end(),
                                   [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    KG_RETURN_IF_ERROR(Require(valid, "\"" + name + "\" is not an identifier"));
    KG_RETURN_IF_ERROR(Require(taken.insert(name).second, "the name " + name + " is taken"));
  }
  return absl::OkStatus();
}

absl::Status CheckStructure(const Definition& d) {
  KG_RETURN_IF_ERROR(Require(d.format_version() == kFormatVersion,
                             absl::StrCat("format_version must be ", kFormatVersion)));
  KG_RETURN_IF_ERROR(Require(!d.outputs().empty() && !d.dimensions().empty() &&
                                 !d.distributions().empty() && !d.timed_cases().empty(),
                             "a task needs outputs, dimensions, distributions and timed_cases"));
  KG_RETURN_IF_ERROR(Require(d.inputs_size() + d.outputs_size() <= kMaxBuffers,
                             absl::StrCat("a task may have ", kMaxBuffers, " buffers")));
  std::set<std::string> arguments = {"stream", "distribution"};
  std::set<std::string> stages = {"index"};
  std::set<std::string> distributions;
  KG_RETURN_IF_ERROR(CheckNames(d.inputs(), arguments));
  KG_RETURN_IF_ERROR(CheckNames(d.outputs(), arguments));
  KG_RETURN_IF_ERROR(CheckNames(d.dimensions(), arguments));
  KG_RETURN_IF_ERROR(CheckNames(d.scalars(), arguments));
  KG_RETURN_IF_ERROR(CheckNames(d.stages(), stages));
  KG_RETURN_IF_ERROR(CheckNames(d.distributions(), distributions));
  for (const auto& output : d.outputs()) {
    KG_RETURN_IF_ERROR(Require(stages.contains(output.name()) && output.name() != "index",
                               "no stage is named after the output " + output.name()));
  }
  for (const auto& dimension : d.dimensions()) {
    KG_RETURN_IF_ERROR(Require(dimension.min() >= 1 && dimension.min() <= dimension.max(),
                               dimension.name() + " needs 1 <= min <= max"));
  }
  for (const auto& scalar : d.scalars()) {
    KG_RETURN_IF_ERROR(Require(!scalar.values().empty(), scalar.name() + " has no values"));
  }
  for (const auto& timed : d.timed_cases()) {
    KG_RETURN_IF_ERROR(Require(timed.shape_size() == d.dimensions_size(),
                               "a timed case needs one size for each dimension"));
  }
  return absl::OkStatus();
}

std::vector<std::string> Expressions(const Definition& d, const Definition::TimedCase& timed) {
  std::vector<std::string> all = {d.rows()};
  for (const auto* cost : {&d.cost(), timed.has_cost() ? &timed.cost() : &d.cost()}) {
    all.insert(all.end(), {cost->operations(), cost->bytes_read(), cost->bytes_written()});
  }
  for (const auto* buffers : {&d.inputs(), &d.outputs()}) {
    for (const auto& buffer : *buffers) {
      all.insert(all.end(), buffer.shape().begin(), buffer.shape().end());
      if (!buffer.independent_errors().empty()) all.push_back(buffer.independent_errors());
    }
  }
  for (const auto& dimension : d.dimensions()) {
    if (!dimension.multiple_of().empty()) all.push_back(dimension.multiple_of());
  }
  for (const auto& limit : d.limits()) all.push_back(limit.expression());
  for (const auto& stage : d.stages()) {
    all.push_back(stage.width());
    if (stage.form() == Definition::Stage::SCATTER) all.push_back(stage.items());
  }
  return all;
}

absl::Status CheckTimedCase(const Task& task, int index) {
  const Definition& d = task.definition;
  const v1::Problem problem = task.TimedProblem(index);
  for (const std::string& expression : Expressions(d, d.timed_cases(index))) {
    KG_RETURN_IF_ERROR(EvaluateExpression(expression, problem).status());
  }
  KG_RETURN_IF_ERROR(Require(task.Contains(problem),
                             absl::StrCat("timed case ", index + 1, " is outside the domain")));
  for (const BufferShape& buffer : task.Buffers(problem)) {
    const std::string& name = buffer.definition->name();
    KG_RETURN_IF_ERROR(Require(buffer.bytes() > 0, name + " has no type"));
    for (const auto& stage : d.stages()) {
      if (!buffer.is_output || stage.name() != name) continue;
      const int64_t covered =
          Task::Evaluate(absl::StrCat("(", d.rows(), ") * (", stage.width(), ")"), problem);
      KG_RETURN_IF_ERROR(
          Require(covered == buffer.elements, "rows times width is not the size of " + name));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Definition> ParseDefinition(const std::string& text) {
  Task task;
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(text, &task.definition))
    return absl::InvalidArgumentError(error.text);
  KG_RETURN_IF_ERROR(CheckStructure(task.definition));
  for (int i = 0; i < task.definition.timed_cases_size(); ++i) {
    KG_RETURN_IF_ERROR(CheckTimedCase(task, i));
  }
  return task.definition;
}

}  // namespace kernelgate
