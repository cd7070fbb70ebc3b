#include "graders/rewards/evaluation.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace kernelgate {
namespace {

using Grades = std::vector<const v1::Grade*>;
using GradesByTask = std::map<std::string, Grades>;
using Criterion = std::function<bool(const v1::Grade&)>;

bool HasPassed(const v1::Grade& grade) { return grade.verdict() == v1::VERDICT_PASSED; }

Criterion PassesGate(v1::Gate gate) {
  return [gate](const v1::Grade& grade) {
    return std::any_of(grade.gates().begin(), grade.gates().end(), [gate](const auto& result) {
      return result.gate() == gate && result.state() == v1::GateResult::STATE_PASSED;
    });
  };
}

double Rate(const GradesByTask& tasks, const Criterion& criterion, int k = 1) {
  double sum = 0;
  for (const auto& [task, grades] : tasks) {
    const auto met = std::count_if(grades.begin(), grades.end(),
                                   [&](const v1::Grade* grade) { return criterion(*grade); });
    sum += PassAtK(grades.size(), met, k);
  }
  return sum / tasks.size();
}

v1::Metrics MetricsOf(const GradesByTask& tasks, const std::vector<int>& ks,
                      const std::vector<double>& ps) {
  v1::Metrics metrics;
  std::vector<double> speedups;
  size_t fewest = SIZE_MAX;
  bool on_gpu = false;
  GradesByTask with_code;
  for (const auto& [task, grades] : tasks) {
    fewest = std::min(fewest, grades.size());
    metrics.set_completions(metrics.completions() + grades.size());
    for (const v1::Grade* grade : grades) {
      on_gpu |= grade->environment().device_kind() != v1::DEVICE_KIND_EMULATOR;
      if (grade->verdict() == v1::VERDICT_UNSUPPORTED)
        metrics.set_unsupported(metrics.unsupported() + 1);
      if (grade->no_code()) {
        metrics.set_no_code(metrics.no_code() + 1);
      } else {
        with_code[task].push_back(grade);
      }
      if (HasPassed(*grade) && grade->has_timing()) speedups.push_back(grade->timing().speedup());
    }
  }
  metrics.set_tasks(tasks.size());
  if (!with_code.empty()) metrics.set_compile_rate(Rate(with_code, PassesGate(v1::GATE_COMPILE)));
  metrics.set_correctness_rate(Rate(tasks, PassesGate(v1::GATE_CORRECTNESS)));
  for (const int k : ks) {
    if (static_cast<size_t>(k) > fewest) continue;
    v1::Metrics::PassAtK& pass = *metrics.add_pass_at_k();
    pass.set_k(k);
    pass.set_rate(Rate(tasks, HasPassed, k));
  }
  if (!on_gpu) return metrics;

  metrics.set_timing_rate(Rate(tasks, PassesGate(v1::GATE_TIMING)));
  for (const double p : ps) {
    v1::Metrics::FastP& fast = *metrics.add_fast_p();
    fast.set_p(p);
    fast.set_rate(Rate(tasks, [p](const v1::Grade& grade) {
      return HasPassed(grade) && grade.timing().speedup() > p;
    }));
  }
  if (speedups.empty()) return metrics;
  std::sort(speedups.begin(), speedups.end());
  metrics.set_median_speedup((speedups[(speedups.size() - 1) / 2] + speedups[speedups.size() / 2]) /
                             2);
  metrics.set_peak_speedup(speedups.back());
  return metrics;
}

}  // namespace

double PassAtK(int count, int passed, int k) {
  if (k == 1) return static_cast<double>(passed) / count;
  double none = 1;
  for (int drawn = 0; drawn < k; ++drawn) {
    none *= static_cast<double>(std::max(count - passed - drawn, 0)) / (count - drawn);
  }
  return 1 - none;
}

v1::Evaluation Evaluate(const std::vector<GradedSample>& samples, const std::vector<int>& ks,
                        const std::vector<double>& ps) {
  struct Results {
    GradesByTask all;
    std::map<std::string, GradesByTask> families;
    GradesByTask unshared;
  };
  v1::Evaluation evaluation;
  std::map<std::string, Results> models;
  std::map<std::string, std::set<std::string>> models_by_task;
  for (const GradedSample& sample : samples) {
    if (models.try_emplace(sample.model).second) evaluation.add_models()->set_name(sample.model);
    models_by_task[sample.grade.task()].insert(sample.model);
  }
  std::set<std::string> devices;
  std::set<std::string> baselines;
  for (const GradedSample& sample : samples) {
    const v1::Grade& grade = sample.grade;
    Results& results = models[sample.model];
    if (models_by_task[grade.task()].size() == models.size()) {
      results.all[grade.task()].push_back(&grade);
      results.families[sample.family][grade.task()].push_back(&grade);
    } else {
      results.unshared[grade.task()].push_back(&grade);
    }
    devices.insert(grade.environment().device());
    if (grade.has_timing()) baselines.insert(grade.timing().baseline());
  }
  for (v1::Evaluation::Model& model : *evaluation.mutable_models()) {
    const Results& results = models[model.name()];
    if (!results.all.empty()) *model.mutable_all() = MetricsOf(results.all, ks, ps);
    if (!results.unshared.empty()) *model.mutable_unshared() = MetricsOf(results.unshared, ks, ps);
    for (const auto& [task, grades] : results.unshared) model.add_unshared_tasks(task);
    for (const auto& [family, tasks] : results.families) {
      v1::Metrics& metrics = *model.add_families() = MetricsOf(tasks, ks, ps);
      metrics.set_family(family);
    }
  }
  evaluation.mutable_devices()->Add(devices.begin(), devices.end());
  evaluation.mutable_baselines()->Add(baselines.begin(), baselines.end());
  return evaluation;
}

}  // namespace kernelgate
