#include "catalog/definition.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text_format.h"
#include "catalog/expression.h"
#include "catalog/task.h"

namespace kernelgate {
namespace {

using Definition = v1::TaskDefinition;
using google::protobuf::TextFormat;

constexpr int kFormatVersion = 1;
constexpr int kMaxBuffers = 32;
constexpr int kMaxRowKinds = 64;

bool IsIdentifier(const std::string& name) {
  return !name.empty() && absl::ascii_isalpha(name[0]) &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// Walks a definition, and keeps the first mistake with its line.
class Checker {
 public:
  Checker(const Task& task, const TextFormat::ParseInfoTree& places)
      : task_(task), d_(task.definition), places_(places) {}

  absl::Status Check() {
    CheckStructure();
    for (int i = 0; i < d_.timed_cases_size() && status_.ok(); ++i) CheckTimedCase(i);
    return status_;
  }

  std::map<std::string, int> FunctionLines() {
    std::map<std::string, int> lines;
    const auto generator = [&](const auto& buffer) { lines["generate_" + buffer.name()] = line_; };
    Each("inputs", d_.inputs(), generator);
    Each("outputs", d_.outputs(), generator);
    Each("stages", d_.stages(), [&](const auto& stage) { lines[stage.name()] = line_; });
    return lines;
  }

 private:
  // A field that is absent is blamed on line 1, and the items of a [list] on the list's line.
  void At(const char* name, int index = -1) {
    const auto* field = Definition::descriptor()->FindFieldByName(name);
    int line = places_.GetLocation(field, index).line;
    while (line < 0 && index > 0) line = places_.GetLocation(field, --index).line;
    line_ = std::max(line, 0) + 1;
  }

  template <typename Items, typename Visit>
  void Each(const char* name, const Items& items, Visit visit) {
    for (int i = 0; i < items.size(); ++i) {
      At(name, i);
      visit(items[i]);
    }
  }

  void Require(bool condition, absl::string_view message) {
    if (condition) return;
    status_.Update(absl::InvalidArgumentError(absl::StrCat("line ", line_, ": ", message)));
  }

  // Names become identifiers in generated code.
  void Name(const std::string& name, std::set<std::string>& taken) {
    Require(IsIdentifier(name), "\"" + name + "\" is not an identifier");
    Require(taken.insert(name).second, "the name " + name + " is taken");
  }

  void CheckStructure() {
    At("format_version");
    Require(d_.format_version() == kFormatVersion,
            absl::StrCat("format_version must be ", kFormatVersion));
    Require(!d_.outputs().empty() && !d_.dimensions().empty() && !d_.distributions().empty() &&
                !d_.timed_cases().empty(),
            "a task needs outputs, dimensions, distributions and timed_cases");
    At("operation_rate");
    Require(!d_.has_operation_rate() || (d_.operation_rate() > 0 && d_.operation_rate() <= 2),
            "operation_rate must be above 0 and at most 2");

    std::set<std::string> arguments = {"stream", "distribution"};
    std::set<std::string> stages = {"index"};
    std::set<std::string> distributions;
    int buffers = 0;
    const auto check_buffer = [&](const Definition::Buffer& buffer) {
      Name(buffer.name(), arguments);
      Require(InfoOf(buffer.type()).bytes > 0, buffer.name() + " has no type");
      Require(++buffers <= kMaxBuffers, absl::StrCat("a task may have ", kMaxBuffers, " buffers"));
      const Definition::Range& range = buffer.range();
      Require(!buffer.has_range() || (range.min() < range.max() && std::isfinite(range.min()) &&
                                      std::isfinite(range.max())),
              "the range of " + buffer.name() + " needs a finite min below a finite max");
    };
    Each("inputs", d_.inputs(), [&](const auto& input) {
      check_buffer(input);
      Require(!input.in_place(), "a buffer that is updated in place belongs among the outputs");
    });
    Each("stages", d_.stages(), [&](const auto& stage) { Name(stage.name(), stages); });
    Each("outputs", d_.outputs(), [&](const auto& output) {
      check_buffer(output);
      Require(!output.has_range() || output.in_place(),
              "only an output that is updated in place can have a range");
      Require(stages.contains(output.name()) && output.name() != "index",
              "no stage is named after the output " + output.name());
    });
    Each("dimensions", d_.dimensions(), [&](const auto& dimension) {
      Name(dimension.name(), arguments);
      Require(dimension.min() >= 1 && dimension.min() <= dimension.max(),
              dimension.name() + " needs 1 <= min <= max");
    });
    Each("scalars", d_.scalars(), [&](const auto& scalar) {
      Name(scalar.name(), arguments);
      Require(!scalar.values().empty(), scalar.name() + " has no values");
    });
    Each("distributions", d_.distributions(), [&](const auto& distribution) {
      Name(distribution.name(), distributions);
      Require(distribution.row_kinds() >= 0 && distribution.row_kinds() <= kMaxRowKinds,
              absl::StrCat("row_kinds must be from 0 to ", kMaxRowKinds));
    });
    Each("timed_cases", d_.timed_cases(), [&](const auto& timed) {
      Require(timed.shape_size() == d_.dimensions_size(),
              "a timed case needs one size for each dimension");
      Require(timed.distribution().empty() || distributions.contains(timed.distribution()),
              "there is no distribution " + timed.distribution());
    });
  }

  int64_t Value(const std::string& expression) {
    const absl::StatusOr<int64_t> value = EvaluateExpression(expression, problem_);
    Require(value.ok(), value.status().message());
    return value.value_or(0);
  }

  void Optional(const std::string& expression) {
    if (!expression.empty()) Value(expression);
  }

  void CheckCost(const Definition::Cost& cost) {
    Require(
        !cost.operations().empty() && !cost.bytes_read().empty() && !cost.bytes_written().empty(),
        "a cost with operations, bytes_read and bytes_written is needed");
    for (const std::string& part : {cost.operations(), cost.bytes_read(), cost.bytes_written()}) {
      Value(part);
    }
  }

  void CheckTimedCase(int index) {
    problem_ = task_.TimedProblem(index);
    const auto check_buffer = [&](const Definition::Buffer& buffer) {
      for (const std::string& extent : buffer.shape()) Value(extent);
      Optional(buffer.independent_errors());
    };
    Each("inputs", d_.inputs(), check_buffer);
    Each("outputs", d_.outputs(), check_buffer);
    Each("dimensions", d_.dimensions(), [&](const auto& size) { Optional(size.multiple_of()); });
    Each("limits", d_.limits(), [&](const auto& limit) { Value(limit.expression()); });
    At("cost");
    CheckCost(d_.cost());
    At("rows");
    Require(!d_.rows().empty(), "rows is missing");
    Value(d_.rows());
    At("timed_cases", index);
    if (d_.timed_cases(index).has_cost()) CheckCost(d_.timed_cases(index).cost());
    Require(task_.Contains(problem_),
            absl::StrCat("timed case ", index + 1, " is outside the domain"));
    Each("stages", d_.stages(), [&](const Definition::Stage& stage) { CheckStage(stage); });
  }

  void CheckStage(const Definition::Stage& stage) {
    if (stage.form() == Definition::Stage::SCATTER) Value(stage.items());
    Value(stage.width());
    const std::string& rows = stage.rows().empty() ? d_.rows() : stage.rows();
    Value(rows);
    for (const BufferShape& buffer : task_.Buffers(problem_)) {
      if (!buffer.is_output || stage.name() != buffer.definition->name()) continue;
      Require(Value(absl::StrCat("(", rows, ") * (", stage.width(), ")")) == buffer.elements,
              "rows times width is not the size of " + stage.name());
    }
  }

  const Task& task_;
  const Definition& d_;
  const TextFormat::ParseInfoTree& places_;
  v1::Problem problem_;
  int line_ = 1;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Definition> ParseDefinition(const std::string& text,
                                           std::map<std::string, int>* function_lines) {
  Task task;
  TextFormat::ParseInfoTree places;
  KG_RETURN_IF_ERROR(ParseTextFormat(text, task.definition, &places));
  Checker checker(task, places);
  KG_RETURN_IF_ERROR(checker.Check());
  if (function_lines != nullptr) *function_lines = checker.FunctionLines();
  for (Definition::Buffer& output : *task.definition.mutable_outputs()) {
    if (output.type() == v1::I64 || output.type() == v1::BOOL) output.set_exact(true);
  }
  return task.definition;
}

}  // namespace kernelgate
