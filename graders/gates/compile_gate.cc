#include "graders/gates/compile_gate.h"

#include <bit>
#include <utility>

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

absl::StatusOr<FrontendOutput> RunFrontend(const Compiler& compiler, const Frontend& frontend,
                                           const FrontendInput& input) {
  KG_ASSIGN_OR_RETURN(FrontendOutput output,
                      frontend.Run(compiler.sandbox(), compiler.target(), input));
  output.compilation.route = frontend.traits().route;
  if (output.compilation.finding) return output;
  const size_t plans = output.recording.plans.size();
  if (output.recording.finding ? plans >= input.calls.size() : plans != input.calls.size()) {
    return absl::InternalError("the recorder returned the wrong number of plans");
  }
  return output;
}

// Validates the plans and adds them to the build, up to the first problem that has a finding.
void AddPlans(const ipc::Target& target, const Task& task, const std::vector<v1::Problem>& problems,
              Recording& recording, Build& build) {
  for (size_t i = 0; i < problems.size() && !build.finding; ++i) {
    if (i < recording.plans.size()) {
      ipc::Plan& plan = recording.plans[i];
      build.finding =
          ValidatePlan(plan, build.compilation.code, ArgumentMappings(task, problems[i]), target);
      if (build.finding) build.finding->mutable_message()->append(FailedCallsNote(plan));
      build.planned_problems.push_back({problems[i], std::move(plan)});
    } else {
      build.finding = recording.finding;
    }
    if (build.finding) {
      build.finding->set_message(
          absl::StrCat("at ", DescribeShape(problems[i]), ": ", build.finding->message()));
    }
  }
}

}  // namespace

absl::StatusOr<Build> RunCompileGate(const Compiler& compiler, const Task& task,
                                     const SourceSet& sources,
                                     const std::vector<v1::Problem>& problems,
                                     const std::vector<std::string>& options,
                                     const std::string& route) {
  KG_ASSIGN_OR_RETURN(const Frontends frontends, compiler.FrontendsFor(sources, route));
  FrontendInput input = {sources, {task.ParameterTypes(), task.Declaration()}, {}, options};
  input.calls.reserve(problems.size());
  for (const v1::Problem& problem : problems) input.calls.push_back(MakeCall(task, problem));

  Build build;
  for (const auto& frontend : frontends) {
    KG_ASSIGN_OR_RETURN(FrontendOutput output, RunFrontend(compiler, *frontend, input));
    build = {output.compilation.finding, std::move(output.compilation), {}};
    if (build.finding) continue;
    AddPlans(compiler.target(), task, problems, output.recording, build);
    // What the device refuses, it refuses on every route. Only the recorders' own limits differ.
    if (!build.finding || (build.finding->verdict() == v1::VERDICT_LAUNCH_ERROR &&
                           !output.recording.lacks_function)) {
      break;
    }
  }
  return build;
}

absl::Status RunCompileControl(const Compiler& compiler, const SourceSet& sources,
                               const std::string& route) {
  KG_ASSIGN_OR_RETURN(const Frontends frontends, compiler.FrontendsFor(sources, route));
  for (const auto& frontend : frontends) {
    FrontendInput control = frontend->Control();
    control.use_cache = false;
    KG_ASSIGN_OR_RETURN(const FrontendOutput output, RunFrontend(compiler, *frontend, control));
    for (const Finding& finding : {output.compilation.finding, output.recording.finding}) {
      if (finding) return absl::InternalError(finding->message());
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
