// kernelgate-fuzz --TARGET [libFuzzer's options]: one program for all targets. scripts/fuzz runs
// it.

#include <string_view>

#include "tests/fuzz/targets.h"

namespace kernelgate::fuzz {
namespace {

struct Target {
  std::string_view option;  // libFuzzer passes over what starts with two dashes.
  void (*run)(const std::string&);
};

constexpr Target kTargets[] = {
    {"--module", FuzzModule}, {"--instructions", FuzzInstructions}, {"--plan", FuzzPlan},
    {"--task", FuzzTask},     {"--expression", FuzzExpression},     {"--source", FuzzSource},
    {"--elf", FuzzElf}};
const Target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const Target& target : kTargets) {
    if (*argc > 1 && target.option == (*argv)[1]) chosen = &target;
  }
  if (chosen != nullptr) return 0;
  std::fputs("usage: kernelgate-fuzz --TARGET [OPTION]... [INPUT]...\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run(std::string(data, data + size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return chosen->run == FuzzPlan ? MutatePlan(data, size, max_size, seed)
                                 : LLVMFuzzerMutate(data, size, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* first, size_t first_size,
                                            const char* second, size_t second_size, char* out,
                                            size_t max_size, unsigned seed) {
  return SwapWord({first, first_size}, {second, second_size}, seed).copy(out, max_size);
}

}  // namespace kernelgate::fuzz
