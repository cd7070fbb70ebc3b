// Grades as text for people.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_GRADE_REPORT_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_GRADE_REPORT_H_

#include <string>

#include "clients/cli/output/terminal.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate::cli {

std::string FormatGrade(const v1::Grade& grade, const Style& style);
// One line for each trial.
std::string FormatTrials(const v1::Grade& grade, const Style& style);
std::string FormatReplay(const v1::ReplayTrialResponse& replay, const Style& style);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_GRADE_REPORT_H_
