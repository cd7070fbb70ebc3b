#include "server/queue/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/log.h"
#include "proto/describe.h"
#include "proto/refusal.h"

namespace kernelgate {
namespace {

// The phases that the grade went through.
std::vector<std::pair<std::string, double>> PhasesOf(const v1::Grade& grade) {
  const v1::Phases& phases = grade.phases();
  std::vector<std::pair<std::string, double>> all = {{"queue", phases.queue()},
                                                     {"total", grade.seconds()}};
  for (const v1::GateResult& gate : grade.gates()) {
    if (gate.state() == v1::GateResult::STATE_SKIPPED) continue;
    all.emplace_back(EnumLabel(v1::Gate_Name(gate.gate())), gate.seconds());
  }
  if (grade.has_coverage()) all.emplace_back("device_wait", phases.device_wait());
  if (grade.has_timing()) all.emplace_back("baseline", phases.baseline());
  return all;
}

std::vector<prometheus::MetricFamily> MetricsIn(const v1::ServerStatus& status) {
  prometheus::Registry registry;
  const auto family = [&registry](const char* name, const char* help) -> auto& {
    return prometheus::BuildGauge()
        .Name(std::string("kernelgate_") + name)
        .Help(help)
        .Register(registry);
  };
  family("serving", "1 if submissions can be graded").Add({}).Set(status.trouble().empty() ? 1 : 0);
  family("queue_limit", "The most unfinished submissions").Add({}).Set(status.queue_limit());
  family("running", "Submissions that have been taken up").Add({}).Set(status.running());
  auto& unfinished = family("unfinished", "Accepted submissions that have not ended");
  for (const v1::Priority priority : {v1::PRIORITY_LOW, v1::PRIORITY_NORMAL, v1::PRIORITY_HIGH}) {
    prometheus::Gauge& gauge = unfinished.Add({{"priority", DescribePriority(priority)}});
    for (const v1::ServerStatus::Waiting& waiting : status.waiting()) {
      if (waiting.priority() == priority) gauge.Increment(waiting.submissions());
    }
  }
  auto& cards = family("worker_cards", "A worker's GPUs");
  auto& slots = family("worker_slots", "Submissions that a worker takes at once");
  auto& compiling = family("worker_compiles", "Compiles that a worker is running");
  auto& busy =
      family("gpu_busy_share", "The share of the last minute for which the GPUs were held");
  for (const v1::ServerStatus::Worker& worker : status.workers()) {
    const std::map<std::string, std::string> labels = {{"worker", worker.name()},
                                                       {"gpu", worker.environment().device()}};
    cards.Add(labels).Increment(worker.cards());
    slots.Add(labels).Increment(worker.slots());
    if (worker.cards() > 0) busy.Add(labels).Set(worker.busy_share());
    compiling.Add(labels).Increment(worker.compiles().running());
  }
  auto& held = prometheus::BuildCounter()
                   .Name("kernelgate_gpu_seconds_total")
                   .Help("The time for which GPUs were held, for any purpose")
                   .Register(registry);
  for (const auto& [gpu, seconds] : status.gpu_seconds())
    held.Add({{"gpu", gpu}}).Increment(seconds);
  return registry.Collect();
}

}  // namespace

struct Metrics::Families {
  prometheus::Family<prometheus::Counter>& NewCounter(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& grades =
      NewCounter("kernelgate_grades_total", "Grades that were made");
  prometheus::Family<prometheus::Counter>& failures =
      NewCounter("kernelgate_failures_total", "Submissions that ended in a failure of the grader");
  prometheus::Family<prometheus::Counter>& refusals =
      NewCounter("kernelgate_refusals_total", "Submissions whose task, a module, is refused");
  prometheus::Family<prometheus::Histogram>& phases = prometheus::BuildHistogram()
                                                          .Name("kernelgate_phase_seconds")
                                                          .Help("Where a grade's time went")
                                                          .Register(registry);
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::Observe(const db::Pending& pending, const absl::StatusOr<v1::Grade>& grade) {
  LogFields fields = {{"id", 1.0 * pending.id},
                      {"task", pending.spec.task()},
                      {"owner", pending.spec.owner()},
                      {"run", pending.spec.run()}};
  if (IsTaskRefusal(grade.status())) {
    families_->refusals.Add({}).Increment();
    return Log(Severity::kRoutine, "task_refused", "its task is refused", fields);
  }
  if (!grade.ok()) {
    const std::string code = absl::StatusCodeToString(grade.status().code());
    families_->failures.Add({{"code", code}}).Increment();
    fields.emplace_back("code", code);
    // The message can quote the source, and stays in the database.
    return Log(Severity::kRoutine, "failed", "the grader failed", fields);
  }
  const std::string verdict = EnumLabel(v1::Verdict_Name(grade->verdict()));
  const std::string& gpu = grade->environment().device();
  families_->grades.Add({{"verdict", verdict}, {"gpu", gpu}}).Increment();
  const prometheus::Histogram::BucketBoundaries limits = {0.003, 0.01, 0.03, 0.1, 0.3, 1,
                                                          3,     10,   30,   100, 300, 1000};
  for (const auto& [phase, seconds] : PhasesOf(*grade)) {
    families_->phases.Add({{"phase", phase}}, limits).Observe(seconds);
  }
  fields.insert(fields.end(),
                {{"verdict", verdict}, {"worker", grade->worker()}, {"seconds", grade->seconds()}});
  Log(Severity::kRoutine, "graded", verdict, fields);
}

std::string Metrics::Render(const v1::ServerStatus& status) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(MetricsIn(status)) +
         serializer.Serialize(families_->registry.Collect());
}

}  // namespace kernelgate
