// The fuzzed parsers. Each takes any bytes, and aborts if a promise of the parser is broken.

#ifndef KERNELGATE_TESTS_FUZZ_TARGETS_H_
#define KERNELGATE_TESTS_FUZZ_TARGETS_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace kernelgate::fuzz {

// A module is read and cut to its device code, and its kernels run briefly on the emulator.
void FuzzModule(const std::string& ptx);
// Likewise the body of a kernel that has registers and memory ready, so that mutations reach the
// decoder and the instructions.
void FuzzInstructions(const std::string& body);

// A plan in text format.
void FuzzPlan(const std::string& text);
// Changes a field of the plan, since nearly all changes to its text do not parse.
size_t MutatePlan(uint8_t* data, size_t size, size_t max_size, unsigned seed);

void FuzzTask(const std::string& text);
void FuzzExpression(const std::string& text);
void FuzzSource(const std::string& bytes);
// A cubin or a code object.
void FuzzElf(const std::string& bytes);

// Replaces a word of `text` with a like one of `other`, or a number with an extreme one. Changes to
// single bytes would seldom get past a parser of text.
std::string SwapWord(std::string_view text, std::string_view other, unsigned seed);

inline void Require(bool kept, const char* promise) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace kernelgate::fuzz

// libFuzzer's own mutation of bytes.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

#endif  // KERNELGATE_TESTS_FUZZ_TARGETS_H_
