// Grades that no GPU made, in the shape of a real one's, and requests for them.

#ifndef KERNELGATE_TESTS_SUPPORT_INVENTED_H_
#define KERNELGATE_TESTS_SUPPORT_INVENTED_H_

#include <string>

#include "catalog/task.h"
#include "db/queue/intake.h"
#include "graders/session/card.h"
#include "kernelgate/v1/grade.pb.h"
#include "proto/answer.h"

namespace kernelgate {

inline v1::Environment InventedGpu(const std::string& name = "Invented GPU") {
  v1::Environment environment;
  environment.set_device_kind(v1::DEVICE_KIND_CUDA);
  environment.set_device(name);
  environment.set_architecture("sm_90a");
  environment.set_compiler("no compiler");
  environment.set_protocol_version(kProtocolVersion);
  return environment;
}

// It has passed, with an interval of 1%, a floor of 2 µs and a baseline of 100 µs.
inline v1::Grade TimedGrade(const Task& task, double time_us, const std::string& code,
                            int trials = 0) {
  v1::Grade grade;
  grade.set_task(task.name);
  grade.set_task_version(task.version);
  grade.set_verdict(v1::VERDICT_PASSED);
  grade.set_code_sha256(code);
  *grade.mutable_environment() = InventedGpu();
  for (const v1::Gate gate : {v1::GATE_COMPILE, v1::GATE_CORRECTNESS, v1::GATE_TIMING}) {
    v1::GateResult& result = *grade.add_gates();
    result.set_gate(gate);
    result.set_state(v1::GateResult::STATE_PASSED);
  }
  grade.mutable_coverage();
  v1::Timing& timing = *grade.mutable_timing();
  timing.mutable_time()->set_median_us(time_us);
  timing.mutable_time()->set_low_us(0.99 * time_us);
  timing.mutable_time()->set_high_us(1.01 * time_us);
  timing.set_baseline("naive");
  timing.set_speedup(100 / time_us);
  timing.set_floor_share(2 / time_us);
  v1::CaseTiming& one = *timing.add_cases();
  *one.mutable_problem() = task.TimedProblem(0);
  *one.mutable_time() = timing.time();
  for (int number = 1; number <= trials; ++number) {
    v1::Trial& trial = *grade.add_trials();
    trial.set_number(number);
    trial.set_gate(v1::GATE_TIMING);
    *trial.mutable_problem() = one.problem();
    trial.set_seed(8'000'000'000'000'000'000 + number);
    trial.set_verdict(v1::VERDICT_PASSED);
    trial.set_time_us(time_us * (1 + (number % 5 - 2) / 200.0));
    trial.set_checked_elements(16'777'216);
    trial.set_output_elements(16'777'216);
    trial.set_max_error(1.25);
    trial.set_rms_error(0.4);
    trial.set_tolerance_share(0.4);
  }
  return grade;
}

// It gets a submission of its own, whatever has been sent before.
inline db::Request InventedRequest(const std::string& task, const std::string& source,
                                   const std::string& owner = "") {
  db::Request request;
  request.spec.set_task(task);
  *request.spec.mutable_answer() = OneFileAnswer("private.cu", source);
  request.spec.set_owner(owner);
  request.fresh = true;
  return request;
}

// What would have been sent for this grade.
inline db::Request RequestBehind(const v1::Grade& grade) {
  db::Request request = InventedRequest(grade.task(), grade.code_sha256(), grade.owner());
  request.spec.set_run(grade.run());
  request.spec.set_model(grade.model());
  request.spec.set_confirms(grade.confirms());
  return request;
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_INVENTED_H_
