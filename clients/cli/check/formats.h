// A check's report, for each of its readers. In all of them, what a submission wrote stays text.

#ifndef KERNELGATE_CLIENTS_CLI_CHECK_FORMATS_H_
#define KERNELGATE_CLIENTS_CLI_CHECK_FORMATS_H_

#include <string>

#include "clients/cli/output/terminal.h"
#include "kernelgate/v1/check.pb.h"

namespace kernelgate::cli {

std::string CheckAsText(const v1::CheckReport& report, const Style& style);
std::string CheckAsJunit(const v1::CheckReport& report);
std::string CheckAsMarkdown(const v1::CheckReport& report);
// GitHub's workflow commands.
std::string CheckAsAnnotations(const v1::CheckReport& report);

// Changes what a CI runner would take for a command in a log. JSON keeps its meaning.
std::string EscapeCiCommands(absl::string_view text, bool is_json = false);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_CHECK_FORMATS_H_
