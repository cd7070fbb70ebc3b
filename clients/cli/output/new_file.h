// A file that gets its name only once it is whole and on disk.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_NEW_FILE_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_NEW_FILE_H_

#include <filesystem>
#include <functional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kernelgate::cli {

using ByteSink = std::function<absl::Status(absl::string_view)>;

// Makes a file that only its user can read, of what `fill` gives to its sink. INVALID_ARGUMENT if
// the name is taken, even meanwhile, or its folder cannot be written. After any error there is no
// new file.
absl::Status WriteNewFile(const std::filesystem::path& path,
                          const std::function<absl::Status(const ByteSink&)>& fill);

// If standard output is a file of this user's, as after the shell's `>`, takes all rights to it
// from the group and from others.
void MakeStandardOutputPrivate();

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_NEW_FILE_H_
