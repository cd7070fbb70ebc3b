#include "compiler/library_headers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxLibraryHeaders = 64;

constexpr char kForBlas[] =
    "a BLAS library cannot be called; write the product as a kernel, by hand or with CUTLASS";
constexpr char kForDnn[] =
    "cuDNN and MIOpen cannot be called; write the operation as a kernel, by hand or with CUTLASS";
constexpr char kForTorch[] =
    "PyTorch and pybind11 headers cannot be used; define solve on raw pointers, as in the prompt";

struct RefusedLibrary {
  const char* prefix;    // Of its headers' names. With a stand-in, of its own names too.
  const char* stand_in;  // Null if even including it is refused.
  const char* advice;
};

constexpr RefusedLibrary kRefusedLibraries[] = {
    {"cublas", "cublas.h", kForBlas},   {"hipblas", "hipblas.h", kForBlas},
    {"rocblas", "rocblas.h", kForBlas}, {"cudnn", "cudnn.h", kForDnn},
    {"miopen", "miopen.h", kForDnn},    {"torch/", nullptr, kForTorch},
    {"ATen/", nullptr, kForTorch},      {"c10/", nullptr, kForTorch},
    {"pybind11/", nullptr, kForTorch}};

// It becomes a file's path, so it is plain folders and then a name with the only dot.
bool IsPlainHeaderName(const std::string& name) {
  const size_t dot =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-/");
  const std::string extension = dot == name.npos ? "" : name.substr(dot);
  return name.size() < 100 && (extension == ".h" || extension == ".cuh" || extension == ".hpp");
}

const RefusedLibrary* LibraryOfHeader(const std::string& name) {
  for (const RefusedLibrary& library : kRefusedLibraries) {
    if (name.starts_with(library.prefix) && IsPlainHeaderName(name)) return &library;
  }
  return nullptr;
}

}  // namespace

std::map<std::string, std::string> LibraryHeaders(const Source& source,
                                                  const std::filesystem::path& headers) {
  std::map<std::string, std::string> texts;
  for (const std::string& name : source.IncludedNames()) {
    const RefusedLibrary* library = LibraryOfHeader(name);
    if (library == nullptr || texts.size() == kMaxLibraryHeaders) continue;
    texts[name] = library->stand_in == nullptr
                      ? absl::StrCat("#error ", kOwnMessage, name, ": ", library->advice, "\n")
                      : absl::StrCat("#include \"", headers.string(), "/kernelgate/libraries/",
                                     library->stand_in, "\"\n");
  }
  return texts;
}

std::optional<std::string> LibraryAdvice(const Source& source, const std::string& error) {
  // Compilers quote the name, after the file's name and the word "error".
  const std::string said =
      absl::AsciiStrToLower(error.substr(std::min(error.find("error"), error.size())));
  for (const std::string& name : source.IncludedNames()) {
    const RefusedLibrary* library = LibraryOfHeader(name);
    if (library == nullptr || library->stand_in == nullptr) continue;
    for (const char* quote : {"\"", "'"}) {
      if (absl::StrContains(said, absl::StrCat(quote, library->prefix))) {
        return absl::StrCat(name, ": ", library->advice);
      }
    }
  }
  return std::nullopt;
}

}  // namespace kernelgate
