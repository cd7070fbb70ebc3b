#include "base/log.h"

#include <atomic>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"

namespace kernelgate {
namespace {

std::atomic<LogFormat> log_format = LogFormat::kText;

}  // namespace

void SetLogFormat(LogFormat format) { log_format = format; }

std::string FormatLogLine(LogFormat format, Severity severity, const char* event,
                          absl::string_view message, const LogFields& fields) {
  if (format == LogFormat::kText) return absl::StrCat("kernelgate: ", Printable(message), "\n");
  google::protobuf::Struct line;
  auto& values = *line.mutable_fields();
  values["time"].set_string_value(
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
  values["level"].set_string_value(severity == Severity::kWarning ? "warning" : "info");
  values["event"].set_string_value(event);
  values["message"].set_string_value(Printable(message));
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      values[name].set_string_value(Printable(*text));
    } else if (std::isfinite(std::get<double>(value))) {
      values[name].set_number_value(std::get<double>(value));
    }
  }
  std::string json;
  return google::protobuf::util::MessageToJsonString(line, &json).ok() ? json + "\n" : "";
}

void Log(Severity severity, const char* event, absl::string_view message, const LogFields& fields) {
  const LogFormat format = log_format;
  if (format == LogFormat::kText && severity == Severity::kRoutine) return;
  std::cerr << FormatLogLine(format, severity, event, message, fields);
}

}  // namespace kernelgate
