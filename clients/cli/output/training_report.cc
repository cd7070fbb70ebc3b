#include "clients/cli/output/training_report.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "clients/cli/output/report_parts.h"
#include "proto/baseline_names.h"

namespace kernelgate::cli {
namespace {

// By place in the table, a heading and a cell.
using Cells = std::map<std::pair<int, double>, std::pair<std::string, std::string>>;

Cells CellsOf(const v1::Metrics& metrics) {
  const auto share = [](double rate) { return absl::StrFormat("%.1f%%", 100 * rate); };
  const auto times = [](double speedup) { return absl::StrFormat("%.2f×", speedup); };
  Cells cells;
  cells[{0, 0}] = {"tasks", absl::StrCat(metrics.tasks())};
  if (metrics.tasks() == 0) return cells;
  cells[{0, 1}] = {"samples", WithCommas(metrics.completions())};
  if (metrics.unsupported() > 0) cells[{0, 2}] = {"unsupported", WithCommas(metrics.unsupported())};
  if (metrics.no_code() > 0) cells[{0, 3}] = {"no code", WithCommas(metrics.no_code())};
  if (metrics.has_compile_rate()) cells[{1, 0}] = {"compile", share(metrics.compile_rate())};
  cells[{1, 1}] = {"correct", share(metrics.correctness_rate())};
  if (metrics.has_timing_rate()) cells[{1, 2}] = {"timed", share(metrics.timing_rate())};
  for (const auto& pass : metrics.pass_at_k()) {
    cells[{2, pass.k()}] = {absl::StrCat("pass@", pass.k()), share(pass.rate())};
  }
  for (const auto& fast : metrics.fast_p()) {
    cells[{3, fast.p()}] = {absl::StrCat("fast_", fast.p()), share(fast.rate())};
  }
  if (metrics.has_median_speedup()) {
    cells[{4, 0}] = {"median", times(metrics.median_speedup())};
    cells[{4, 1}] = {"peak", times(metrics.peak_speedup())};
  }
  return cells;
}

}  // namespace

std::string FormatRewardFunctions(const v1::ListRewardsResponse& list) {
  std::vector<std::vector<std::string>> table;
  for (const v1::RewardFunction& function : list.functions()) {
    table.push_back({absl::StrCat(function.name(), "@", function.version()),
                     absl::StrCat(function.description(), ". A wrong kernel gets ",
                                  function.least(), function.is_default() ? ". The default" : "")});
  }
  return Tabulate(table, "ll", "");
}

std::string FormatRewards(const v1::ScoreGradesResponse& scores) {
  std::vector<std::vector<std::string>> table;
  for (const v1::Reward& reward : scores.rewards()) {
    std::string remark = reward.function();
    if (reward.absence() == v1::Reward::ABSENCE_EMULATOR) {
      remark = "the emulator's grade; --allow-emulator scores its correctness";
    } else if (!reward.has_value()) {
      remark = "unsupported";
    } else if (reward.value() != reward.value_alone()) {
      absl::StrAppendFormat(&remark, ", tied; alone it would be %.4f", reward.value_alone());
    }
    table.push_back({absl::StrCat(reward.id()),
                     reward.has_value() ? absl::StrFormat("%.4f", reward.value()) : "none",
                     remark});
  }
  return Tabulate(table, "lrl", "");
}

std::string FormatEvaluation(const v1::Evaluation& evaluation, const Style& style) {
  if (evaluation.models().empty()) return "";
  std::vector<std::pair<std::string, Cells>> rows;
  std::string unshared;
  for (const v1::Evaluation::Model& model : evaluation.models()) {
    const std::string name =
        absl::StrReplaceAll(Printable(model.name(), 80), {{"\n", " "}, {"\t", " "}});
    rows.emplace_back(style.Paint(Tone::kBold, name.empty() ? "all" : name), CellsOf(model.all()));
    for (const v1::Metrics& family : model.families()) {
      rows.emplace_back("  " + Printable(family.family()), CellsOf(family));
    }
    if (!model.has_unshared()) continue;
    rows.emplace_back("  (not shared)", CellsOf(model.unshared()));
    absl::StrAppend(&unshared, "  ", name.empty() ? "(no name)" : name, ": ",
                    Printable(absl::StrJoin(model.unshared_tasks(), ", ")), "\n");
  }
  Cells columns;
  for (const auto& [name, cells] : rows) columns.insert(cells.begin(), cells.end());
  std::vector<std::string> headings = {""};
  for (const auto& [place, cell] : columns) headings.push_back(cell.first);
  std::vector<std::vector<std::string>> table = {Heading(headings, style)};
  for (const auto& [name, cells] : rows) {
    table.push_back({name});
    for (const auto& [place, cell] : columns) {
      table.back().push_back(cells.contains(place) ? cells.at(place).second : "-");
    }
  }
  std::string text = absl::StrJoin(evaluation.devices(), " and ");
  if (!evaluation.baselines().empty()) {
    const auto append = [](std::string* out, const std::string& name) {
      *out += DescribeBaseline(name);
    };
    absl::StrAppend(&text, " · speedups over ",
                    absl::StrJoin(evaluation.baselines(), " and ", append));
  }
  if (!unshared.empty()) {
    unshared.insert(0,
                    "\nModels are compared only on the tasks that all of them have. These are not "
                    "shared:\n");
  }
  return absl::StrCat(Printable(text), "\n\n",
                      Tabulate(table, "l" + std::string(columns.size(), 'r'), ""), unshared);
}

}  // namespace kernelgate::cli
