// The commands that work through many tasks on this machine's device, without a server. They print
// as they go, and carry on past a task that fails.

#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "clients/cli/suite_report.h"
#include "graders/audit/audit.h"
#include "graders/problems/secrets.h"
#include "server/setup.h"

namespace kernelgate::cli {
namespace {

struct Suite {
  std::vector<Task> tasks;
  std::unique_ptr<Grader> grader;
};

absl::StatusOr<Suite> OpenSuite(const Arguments& arguments) {
  KG_ASSIGN_OR_RETURN(const Catalog catalog, LoadCatalog(arguments.local));
  Suite suite;
  for (const std::string& name : arguments.tasks) {
    KG_ASSIGN_OR_RETURN(const Task* task, catalog.Find(name));
    suite.tasks.push_back(*task);
  }
  if (arguments.tasks.empty()) {
    for (const auto& [name, task] : catalog.tasks()) suite.tasks.push_back(task);
  }
  KG_ASSIGN_OR_RETURN(suite.grader, OpenGrader(arguments.local));
  return suite;
}

void Say(const Arguments& arguments, const std::string& text) {
  if (!arguments.json) std::cout << text << std::flush;
}

ExitCode FailTask(const Task& task, const absl::Status& status) {
  return Fail(absl::InternalError(absl::StrCat(task.name, ": ", status.message())));
}

double Done(const Suite& suite, const Task& task) {
  return static_cast<double>(&task - suite.tasks.data()) / static_cast<double>(suite.tasks.size());
}

absl::StatusOr<v1::Baseline> GetBaseline(const Suite& suite, const Task& task,
                                         const v1::Baseline::Key& key, bool fresh) {
  const ProgressLine line;
  line.Show(Done(suite, task), task.name + ": " + key.name());
  Baselines& baselines = suite.grader->baselines();
  return fresh ? baselines.Measure(task, key) : baselines.Get(task, key);
}

}  // namespace

ExitCode Audit(const Arguments& arguments) {
  const absl::StatusOr<Suite> suite = OpenSuite(arguments);
  if (!suite.ok()) return Fail(suite.status());
  const absl::StatusOr<int64_t> seed = arguments.seed ? *arguments.seed : DrawSecret();
  if (!seed.ok()) return Fail(seed.status());
  const auto wants = [&arguments](const char* part) {
    return arguments.parts.empty() || absl::c_linear_search(arguments.parts, part);
  };
  Card& card = suite->grader->card();
  // PyTorch is optional unless it is asked for.
  if (!arguments.parts.empty() && wants("pytorch")) {
    const absl::Status found = card.PyTorchFor(suite->tasks.front()).status();
    if (!found.ok()) return Fail(found);
  }

  Say(arguments, absl::StrCat(Where(card.environment()), " · --seed ", *seed, "\n\n"));
  const auto format = suite->tasks.size() == 1 ? FormatAudit : FormatAuditBriefly;
  v1::AuditList list;
  ExitCode code = kSuccess;
  for (const Task& task : suite->tasks) {
    const absl::StatusOr<v1::Audit> audit = [&] {
      const ProgressLine line;
      const auto show = [&](const std::string& activity) {
        line.Show(Done(*suite, task), task.name + ": " + activity);
      };
      return AuditTask(card, task,
                       {*seed, arguments.seeds, wants("naive"), wants("pytorch"), wants("variants"),
                        wants("mutants"), show});
    }();
    if (!audit.ok()) {
      code = FailTask(task, audit.status());
      continue;
    }
    if (!audit->passed()) code = std::max(code, kGateFailed);
    *list.add_audits() = *audit;
    Say(arguments, format(*audit, Style::For(stdout)));
  }
  const auto passed = absl::c_count_if(list.audits(), [](const auto& one) { return one.passed(); });
  return Print(arguments, list,
               absl::StrCat("\n", passed, " of ", suite->tasks.size(), " gates hold\n"), code);
}

ExitCode Baseline(const Arguments& arguments) {
  for (const std::string& name : arguments.baselines) {
    if (const absl::Status known = CheckBaselineName(name); !known.ok()) return Fail(known);
  }
  const absl::StatusOr<Suite> suite = OpenSuite(arguments);
  if (!suite.ok()) return Fail(suite.status());
  Card& card = suite->grader->card();
  if (!card.device().peaks()) {
    return Fail(absl::FailedPreconditionError("baselines are times, and so need a GPU"));
  }

  Say(arguments, Where(card.environment()) + "\n\n");
  std::vector<std::string> names = arguments.baselines;
  if (names.empty()) names = {kFastest};
  v1::BaselineList all;
  ExitCode code = kSuccess;
  for (const Task& task : suite->tasks) {
    std::vector<v1::Baseline::Key> keys;
    for (const std::string& name : names) {
      const auto choice = suite->grader->baselines().ChooseForGrade(task, name);
      if (!choice.ok()) code = FailTask(task, choice.status());
      if (choice.ok()) absl::c_copy(choice->contenders, std::back_inserter(keys));
    }
    v1::BaselineList list;
    std::set<std::string> taken;
    for (const v1::Baseline::Key& key : keys) {
      if (!taken.insert(key.name()).second) continue;
      const absl::StatusOr<v1::Baseline> baseline = GetBaseline(*suite, task, key, arguments.fresh);
      if (baseline.ok()) *list.add_baselines() = *baseline;
      if (!baseline.ok()) code = FailTask(task, baseline.status());
    }
    Say(arguments, FormatBaselines(list, Style::For(stdout)));
    all.MergeFrom(list);
  }
  return Print(arguments, all, "", code);
}

}  // namespace kernelgate::cli
