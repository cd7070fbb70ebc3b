// Grades and tasks as text for people.

#ifndef KERNELGATE_CLIENTS_CLI_REPORT_H_
#define KERNELGATE_CLIENTS_CLI_REPORT_H_

#include <string>
#include <vector>

#include "clients/cli/terminal.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate::cli {

std::string FormatGrade(const v1::Grade& grade, const Style& style);
// One line for each trial.
std::string FormatTrials(const v1::Grade& grade, const Style& style);
std::string FormatReplay(const v1::ReplayTrialResponse& replay, const Style& style);
// One line for each task, starting with its name.
std::string FormatTasks(const v1::ListTasksResponse& list);

// Parts that other reports use too.
std::string Indented(absl::string_view text);
std::vector<std::string> Heading(std::vector<std::string> cells, const Style& style);
std::string Where(const v1::Environment& environment);
std::string FormatBaselineTime(const v1::Estimate& time, bool uncaptured);
inline constexpr char kUncapturedNote[] =
    "* could not be captured as a graph, so its time includes the host's work";

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_REPORT_H_
