#include "clients/cli/output/print.h"

#include <google/protobuf/util/json_util.h>

#include <iostream>

#include "base/files.h"
#include "base/text.h"
#include "clients/cli/output/grade_report.h"
#include "clients/cli/output/terminal.h"

namespace kernelgate::cli {

ExitCode Fail(const absl::Status& status) {
  std::cerr << Style::For(stderr).Paint(Tone::kBad, "kernelgate:") << " "
            << Printable(status.message()) << "\n";
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status) ? kWrongUsage : kNotGraded;
}

absl::StatusOr<std::string> AsJson(const google::protobuf::Message& message) {
  std::string json;
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  if (google::protobuf::util::MessageToJsonString(message, &json, options).ok()) return json;
  return absl::InternalError("cannot write the result as JSON");
}

ExitCode Print(const OutputOptions& output, const google::protobuf::Message& message,
               const std::string& text, ExitCode code) {
  const absl::StatusOr<std::string> printed = output.json ? AsJson(message) : text;
  if (!printed.ok()) return Fail(printed.status());
  std::cout << *printed << std::flush;
  return std::cout ? code : Fail(SystemError("cannot write the result"));
}

ExitCode PrintGrade(const OutputOptions& output, const v1::Grade& grade) {
  return Print(
      output, grade,
      output.feedback ? Printable(grade.feedback()) + "\n" : FormatGrade(grade, Style::For(stdout)),
      grade.comparison().outcome() == v1::Comparison::OUTCOME_SLOWER ? kSlower
                                                                     : ExitCodeOf(grade.verdict()));
}

ExitCode ExitCodeOf(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_PASSED) return kSuccess;
  return verdict == v1::VERDICT_UNSUPPORTED ? kNotGraded : kGateFailed;
}

}  // namespace kernelgate::cli
