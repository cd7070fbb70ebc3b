#include "graders/gates/compile_gate.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "devices/plan.h"
#include "graders/session/buffers.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

ipc::RecordRequest::Call MakeCall(const Task& task, const v1::Problem& problem) {
  ipc::RecordRequest::Call call;
  for (const ipc::Mapping& buffer : ArgumentMappings(task, problem)) {
    call.add_arguments(buffer.address());
  }
  for (const auto& dimension : problem.dimensions()) call.add_arguments(dimension.size());
  for (const auto& scalar : problem.scalars()) {
    call.add_arguments(std::bit_cast<uint32_t>(scalar.value()));
  }
  return call;
}

// Records the plans. Returns false if another route could do better.
absl::StatusOr<bool> AddJobs(const Compiler& compiler, const ipc::Target& target, const Task& task,
                             const std::vector<v1::Problem>& problems, Build& build) {
  std::vector<ipc::RecordRequest::Call> calls;
  calls.reserve(problems.size());
  for (const v1::Problem& problem : problems) calls.push_back(MakeCall(task, problem));
  KG_ASSIGN_OR_RETURN(Recording recording, compiler.Record(build.compilation, calls));
  for (size_t i = 0; i < problems.size() && !build.finding; ++i) {
    if (i < recording.plans.size()) {
      build.finding = ValidatePlan(recording.plans[i], ArgumentMappings(task, problems[i]), target);
      if (build.finding) {
        build.finding->mutable_message()->append(FailedCallsNote(recording.plans[i]));
      }
      build.jobs.push_back({problems[i], std::move(recording.plans[i])});
    } else {
      build.finding = recording.finding;
    }
    if (build.finding) {
      build.finding->set_message(
          absl::StrCat("at ", DescribeShape(problems[i]), ": ", build.finding->message()));
    }
  }
  // What the device refuses, it refuses on every route. Only the recorder's own limits differ.
  return !build.finding ||
         (build.finding->verdict() == v1::VERDICT_LAUNCH_ERROR && !recording.lacks_function);
}

}  // namespace

absl::StatusOr<Build> RunCompileGate(const Compiler& compiler, const ipc::Target& target,
                                     const Task& task, const Source& source,
                                     const std::vector<v1::Problem>& problems,
                                     const std::vector<std::string>& options, Route route) {
  KG_ASSIGN_OR_RETURN(const std::vector<Route> routes, compiler.RoutesFor(source, route));
  Build build;
  for (const Route next : routes) {
    KG_ASSIGN_OR_RETURN(Compilation compiled,
                        compiler.CompileSubmission(source, task.ParameterTypes(),
                                                   task.Declaration(), options, next));
    build = {compiled.finding, std::move(compiled), {}};
    if (build.finding) continue;
    KG_ASSIGN_OR_RETURN(const bool decided, AddJobs(compiler, target, task, problems, build));
    if (decided) break;
  }
  return build;
}

}  // namespace kernelgate
