// What is going on: runs, the queue and the workers.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "proto/describe.h"
#include "proto/wording.h"
#include "server/web/pages.h"

namespace kernelgate::web {
namespace {

Fields StepFields(const v1::Run::Step& step) {
  return {{"until", DescribeInstant(step.end_time())},
          {"grades", WithCommas(step.grades())},
          {"compiled", DescribeShare(step.compiled(), step.grades())},
          {"passed", DescribeShare(step.passed(), step.grades())},
          {"share", step.has_floor_share() ? DescribeShare(step.floor_share()) : "-"}};
}

Fields RunFields(const v1::Run& run) {
  Fields fields = StepFields(run.total());
  fields.insert({{"id", absl::StrCat(run.id())},
                 {"run", run.name()},
                 {"entrant", EntrantView(run.entrant())},
                 {"arena", DescribeArena(run.arena())},
                 {"from", DescribeInstant(run.start_time())}});
  return fields;
}

double SecondsOf(const google::protobuf::Timestamp& time) {
  return time.seconds() + time.nanos() / 1e9;
}

// A line over the run's time, in a box of 100 by 100. A negative share has no point.
View LineView(const v1::Run& run, const char* kind, double (*share_of)(const v1::Run::Step&)) {
  const double start = SecondsOf(run.start_time());
  const double length = std::max(SecondsOf(run.total().end_time()) - start, 1e-6);
  std::string points;
  Rows dots;
  for (const v1::Run::Step& step : run.steps()) {
    if (share_of(step) < 0) continue;
    const double x = 100 * (SecondsOf(step.end_time()) - start) / length;
    const double y = 100 * (1 - std::min(share_of(step), 1.0));
    absl::StrAppendFormat(&points, "%.2f,%.2f ", x, y);
    dots.emplace_back(
        Fields{{"x", absl::StrFormat("%.2f%%", x)}, {"y", absl::StrFormat("%.2f%%", y)}});
  }
  return Fields{{"kind", kind}, {"points", points}, {"dots", dots}};
}

}  // namespace

absl::StatusOr<Fields> RunsPage(const PageRequest& page_request) {
  v1::ListRunsRequest request;
  request.mutable_page()->set_token(page_request.Parameter("page"));
  KG_ASSIGN_OR_RETURN(const v1::ListRunsResponse list,
                      page_request.Call(&BoardStub::ListRuns, request));
  Rows rows;
  for (const v1::Run& run : list.runs()) rows.emplace_back(RunFields(run));
  return Fields{{"title", "Runs"},
                {"runs", IfAny(rows)},
                {"next", NextLink(page_request, list.next_page_token())}};
}

absl::StatusOr<Fields> RunPage(const PageRequest& page_request) {
  KG_ASSIGN_OR_RETURN(const int64_t id, SubjectAsNumber(page_request));
  v1::GetRunRequest request;
  request.set_id(id);
  KG_ASSIGN_OR_RETURN(const v1::Run run, page_request.Call(&BoardStub::GetRun, request));
  Rows steps;
  for (const v1::Run::Step& step : run.steps()) steps.emplace_back(StepFields(step));
  const Rows lines = {
      LineView(run, "compiled",
               [](const v1::Run::Step& step) { return 1.0 * step.compiled() / step.grades(); }),
      LineView(run, "passed",
               [](const v1::Run::Step& step) { return 1.0 * step.passed() / step.grades(); }),
      LineView(run, "share", [](const v1::Run::Step& step) {
        return step.has_floor_share() ? step.floor_share() : -1;
      })};
  Fields fields = RunFields(run);
  fields.insert({{"title", run.name()},
                 {"standings", LinkTo("/", {{"run", run.name()}})},
                 {"steps", steps},
                 {"lines", lines}});
  return fields;
}

absl::StatusOr<Fields> StatusPage(const PageRequest& page_request) {
  KG_ASSIGN_OR_RETURN(const v1::ServerStatus status, page_request.Call(&GraderStub::GetStatus, {}));
  Rows owners;
  for (const v1::ServerStatus::Waiting& waiting : status.waiting()) {
    owners.emplace_back(Fields{{"owner", waiting.owner().empty() ? "(no name)" : waiting.owner()},
                               {"priority", DescribePriority(waiting.priority())},
                               {"submissions", WithCommas(waiting.submissions())}});
  }
  Rows workers;
  for (const v1::ServerStatus::Worker& worker : status.workers()) {
    workers.emplace_back(
        Fields{{"name", worker.name()},
               {"gpu", worker.cards() == 0
                           ? worker.environment().device()
                           : absl::StrCat(worker.cards(), " × ", worker.environment().device())},
               {"jobs", absl::StrCat(worker.running(), " of ", worker.slots())},
               {"busy", worker.cards() > 0 ? DescribeShare(worker.busy_share()) : "-"}});
  }
  return Fields{{"title", "Queue and workers"},
                {"trouble", IfAny(status.trouble())},
                {"unfinished", WithCommas(status.unfinished())},
                {"running", WithCommas(status.running())},
                {"limit", WithCommas(status.queue_limit())},
                {"owners", IfAny(owners)},
                {"workers", IfAny(workers)}};
}

}  // namespace kernelgate::web
