#include "compiler/source/entry_point.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace kernelgate {

namespace {

std::string SignatureCheck(const std::vector<std::string>& types, const std::string& declaration) {
  // A qualified name falls back on a using-directive only when there is no direct declaration,
  // which is how a missing `solve` gets a message of its own. The messages are macros so that the
  // compiler's quotation of the line does not repeat them.
  // The signature's types are declared only here, so that a file that uses one without its header
  // is told so.
  return absl::Substitute(R"(

#line 1 "kernelgate"
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
#define KG_NO_SOLVE "the file has no function named solve. It must define: $0"
#define KG_WRONG_SOLVE "solve has the wrong signature. It must be: $0"
using namespace __kg_fallback;
using __kg_solve = __kg::Solve<decltype(&::solve), void (*)($1)>;
static_assert(__kg_solve::kDefined, KG_NO_SOLVE);
static_assert(__kg_solve::kMatches || !__kg_solve::kDefined, KG_WRONG_SOLVE);
)",
                          absl::CEscape(declaration), absl::StrJoin(types, ", "));
}

}  // namespace

std::string EntryPointSource(const std::vector<std::string>& types,
                             const std::string& declaration) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const std::string& type : types) {
    arguments.push_back(absl::StrCat("__kg_", arguments.size()));
    parameters.push_back(absl::StrCat(type, " ", arguments.back()));
  }
  return absl::Substitute(
      "$0extern \"C\" __global__ void $1($2) { __kg_solve::Call<&::solve>($3); }\n",
      SignatureCheck(types, declaration), kEntryPoint, absl::StrJoin(parameters, ", "),
      absl::StrJoin(arguments, ", "));
}

std::string NativeEntryPointSource(const std::vector<std::string>& types,
                                   const std::string& declaration) {
  std::vector<std::string> arguments;
  arguments.reserve(types.size());
  for (const std::string& type : types) {
    arguments.push_back(
        absl::Substitute("__kg::FromWord<$0>(__kg_words[$1])", type, arguments.size()));
  }
  return absl::Substitute(R"($0
extern "C" void __kg_loaded(void (*)());
__attribute__((constructor(101))) static void __kg_first() { __kg_loaded(__kg_first); }
extern "C" __attribute__((visibility("default"))) void $1(const unsigned long long* __kg_words) {
  __kg_solve::Call<&::solve>($2);
}
)",
                          SignatureCheck(types, declaration), kEntryPoint,
                          absl::StrJoin(arguments, ", "));
}

}  // namespace kernelgate
