// What a server or a worker says on standard error.

#ifndef KERNELGATE_BASE_LOG_H_
#define KERNELGATE_BASE_LOG_H_

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"

namespace kernelgate {

enum class LogFormat { kText, kJson };
// Routine events are written only as JSON.
enum class Severity { kRoutine, kNotice, kWarning };

using LogFields = std::vector<std::pair<const char*, std::variant<std::string, double>>>;

// For the whole process. It starts as text.
void SetLogFormat(LogFormat format);

// One line, with its newline. Text has only the message.
std::string FormatLogLine(LogFormat format, Severity severity, const char* event,
                          absl::string_view message, const LogFields& fields);

// Thread-safe.
void Log(Severity severity, const char* event, absl::string_view message,
         const LogFields& fields = {});

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_LOG_H_
