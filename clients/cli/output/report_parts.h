// Pieces of text that several reports use.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_REPORT_PARTS_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_REPORT_PARTS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "clients/cli/output/terminal.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate::cli {

// Every line moved right by two spaces, and ended with a newline.
std::string Indented(absl::string_view text);

// The first row of a table.
std::vector<std::string> Heading(std::vector<std::string> cells, const Style& style);

// "NVIDIA H200 (driver 580.65)", or the device alone if it has no driver.
std::string DeviceAndDriver(const v1::Environment& environment);

// "8 × NVIDIA H200", or the device alone for one card.
std::string DescribeCards(int cards, const v1::Environment& environment);

// If `uncaptured`, it ends in the star that kUncapturedNote explains.
std::string FormatBaselineTime(const v1::Estimate& time, bool uncaptured);
inline constexpr char kUncapturedNote[] =
    "* could not be captured as a graph, so its time includes the host's work";

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_REPORT_PARTS_H_
