// What the tests share that compare forms of instruction with results recorded on a GPU.

#ifndef KERNELGATE_TESTS_DEVICES_RECORDED_FORMS_H_
#define KERNELGATE_TESTS_DEVICES_RECORDED_FORMS_H_

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "compiler/toolchain/ptxas.h"
#include "devices/emulator/type.h"
#include "tests/support/support.h"

namespace kernelgate {

using Words = std::vector<uint64_t>;

// Without comments and empty lines.
inline std::vector<std::string> DataLines(const std::string& path) {
  return absl::StrSplit(Edited(path), '\n',
                        [](absl::string_view line) { return !line.empty() && line[0] != '#'; });
}

// One text for each combination of the choices in angle brackets.
inline std::vector<std::string> Expand(const std::string& text, char separator) {
  const size_t open = text.find('<');
  if (open == std::string::npos) return {text};
  const size_t close = text.find('>');
  const std::string choices = text.substr(open + 1, close - open - 1);
  std::vector<std::string> texts;
  for (const absl::string_view choice : absl::StrSplit(choices, separator)) {
    for (const std::string& rest : Expand(text.substr(close + 1), separator)) {
      texts.push_back(absl::StrCat(text.substr(0, open), choice, rest));
    }
  }
  return texts;
}

inline std::unique_ptr<Program> LoadPtx(Device& device, const std::string& ptx) {
  ipc::Code code;
  ipc::Module& module = *code.add_modules();
  module.set_ptx(ptx);
  const Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  const CompilerLimits limits;
  const Ptxas ptxas = {TestSandbox(), toolchain.ptxas, device.target().architecture(),
                       limits.compile};
  std::string log;
  if (Must(ptxas.Assemble(module, {}, log))) throw std::runtime_error(log);
  return Must(device.Load(code));
}

inline uint64_t WithoutNanPayloads(emulator::Type type, uint64_t value) {
  for (int shift = 0; type.is_real() && shift < 64; shift += type.bits) {
    if (std::isnan(emulator::ToDouble(type, value >> shift)))
      value |= emulator::LowBits(type.bits) << shift;
  }
  return value;
}

inline std::string Digest(const Words& results) {
  return Sha256(absl::StrJoin(results, " ")).substr(0, 16);
}

inline std::string RecordHeading(const v1::Environment& gpu) {
  return absl::StrCat("# Recorded on an ", gpu.device(), ", driver ", gpu.driver(), ".\n");
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_DEVICES_RECORDED_FORMS_H_
