#include "compiler/binary/device_code.h"
#include "devices/emulator/machine.h"
#include "tests/fuzz/targets.h"

namespace kernelgate::fuzz {
namespace {

constexpr uint64_t kBufferAt = 0x4000'0000'0000;
constexpr uint64_t kLargestVariable = 1 << 20;  // Larger ones only test the allocator.

// The names are those of tests/data/instructions.txt and matrix_instructions.txt. Operands start
// as a mixture of small and large numbers.
constexpr char kKernelStart[] = R"(
.global .u64 table[2] = {generic(table), twice};
.extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 values);
.extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
.func (.param .b32 r) twice(.param .b32 x) {
  .reg .b32 %t; ld.param.b32 %t, [x]; add.u32 %t, %t, %t; st.param.b32 [r], %t; ret;
}
.entry k(.param .u64 data) {
  .reg .pred %ap, %bp, %cp, %dp, %p;
  .reg .b16 %a16, %b16, %c16, %d16;
  .reg .b32 %a32, %b32, %c32, %d32, %t, %u, %lane, %stride, %a<8>, %b<8>, %c<8>, %d<8>, %r<8>;
  .reg .b64 %a64, %b64, %c64, %d64, %w, %x, %y, %global, %shared, %generic, %tile, %row, %from, %to;
  .shared .align 128 .b8 tile[3072];
  ld.param.u64 %global, [data]; mov.u64 %shared, tile; cvta.shared.u64 %generic, %shared;
  mov.u32 %lane, %laneid; mov.u32 %r0, %tid.x; mov.u32 %stride, 48; mul.wide.u32 %row, %lane, 16;
  mov.u64 %tile, %generic; add.u64 %from, %global, %row; add.u64 %to, %shared, %row;
  shl.b64 %a64, -1, %r0; sub.u32 %t, %r0, 32; cvt.s64.s32 %b64, %t; brev.b64 %c64, %b64;
  cvt.u32.u64 %a32, %a64; cvt.u32.u64 %b32, %b64; brev.b32 %c32, %b32; mov.b32 %a0, %c32;
  cvt.u16.u32 %a16, %a32; cvt.u16.u32 %b16, %b32; mov.b32 %b0, %a32; mov.b32 %c0, %b32;
)";

void RunKernels(const std::string& ptx) {
  const auto loaded = emulator::Machine::Load(ptx);
  if (!loaded.ok()) return;
  emulator::Machine& machine = **loaded;
  std::vector<std::byte> buffer(4096);
  machine.memory().Map({"buffer", kBufferAt, buffer.size(), buffer.data(), true});
  for (const auto& [name, function] : machine.module().functions()) {
    const std::vector<uint64_t> offsets = function.ParameterOffsets();
    if (!function.is_kernel || !function.is_defined || offsets.back() > 4096) continue;
    // Pointers get the buffer, and other parameters a small number.
    emulator::LaunchConfig config = {{1, 1, 1}, {64, 1, 1}, 256, std::string(offsets.back(), '\0')};
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      const uint64_t bytes = std::min<uint64_t>(function.parameters[i].bytes, 8);
      const uint64_t value = bytes == 8 ? kBufferAt : 16;
      config.parameters.replace(offsets[i], bytes, reinterpret_cast<const char*>(&value), bytes);
    }
    int64_t steps = 1000;
    // A kernel that runs out of steps has taken far more than these, and the others can wait.
    if (machine.Launch(function, std::move(config), steps) && steps < 0) return;
  }
}

}  // namespace

void FuzzModule(const std::string& ptx) {
  ipc::Module device_code;
  ExtractDeviceCode(ptx, device_code);
  const auto module = emulator::Module::Parse(ptx);
  if (!module.ok()) return;
  for (const auto& [name, variable] : (*module)->variables()) {
    if (variable.space != emulator::Space::kShared && variable.bytes > kLargestVariable) return;
  }
  RunKernels(ptx);
}

void FuzzInstructions(const std::string& body) {
  // What would close the kernel early is for FuzzModule.
  int depth = 0;
  for (const emulator::Token token : emulator::Tokenize(body)) {
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (depth < 0) return;
  }
  RunKernels(kKernelStart + body + "\n}");
}

}  // namespace kernelgate::fuzz
