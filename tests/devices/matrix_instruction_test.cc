// The emulator against a real GPU, for the instructions that a warp carries out together or that
// work on tiles. data/matrix_instructions.txt lists the forms, and
// data/matrix_instruction_results.txt holds what a GPU gave for them.

#include <cstdlib>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "devices/harness.h"
#include "tests/devices/matrix_operands.h"
#include "tests/devices/recorded_forms.h"

namespace kernelgate {
namespace {

// A block's data, in words: the global tile, the shared tile, and 8 registers of 32 lanes for each
// of a, b, c and d.
constexpr int kTileWords = 768;
constexpr int kOperandWords = 8 * 32;
constexpr int kResultAt = 2 * kTileWords + 3 * kOperandWords;
constexpr int kBlockWords = kResultAt + kOperandWords;
constexpr int kProductBlocks = 3 * MatrixOperands::kFlavours;

struct MatrixForm {
  std::vector<std::string> inputs;
  std::string ptx;

  bool is_product() const { return absl::StrContains(ptx, "mma.sync"); }
  int blocks() const { return is_product() ? kProductBlocks : 1; }

  // Of a product, the first type that it names.
  emulator::Type result_type() const {
    for (const absl::string_view part : absl::StrSplit(ptx, '.')) {
      if (const auto type = emulator::ParseType(std::string(part))) return *type;
    }
    return {};
  }
};

std::vector<MatrixForm> MatrixForms() {
  std::vector<MatrixForm> forms;
  for (const std::string& line : DataLines("tests/data/matrix_instructions.txt")) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(' ', 3));
    for (const std::string& ptx : Expand(parts[3], '|')) {
      forms.push_back({{parts[0], parts[1], parts[2]}, ptx});
    }
  }
  return forms;
}

Words MatrixInputs(const MatrixForm& form) {
  MatrixOperands draw;
  Words words;
  for (int block = 0; block < form.blocks(); ++block) {
    const auto flavour = static_cast<MatrixOperands::Flavour>(block % MatrixOperands::kFlavours);
    for (int i = 0; i < 2 * kTileWords; ++i) words.push_back(draw.Bits());
    for (int operand = 0; operand < 3; ++operand) {
      const emulator::Type type = emulator::ParseType(form.inputs[operand]).value();
      for (int i = 0; i < kOperandWords; ++i) {
        words.push_back(draw.Register(type, flavour, operand == 2));
      }
    }
    words.resize(words.size() + kOperandWords);
  }
  return words;
}

std::string MatrixKernel(const MatrixForm& form, size_t index) {
  const int width = form.inputs[0] == "f64" ? 64 : 32;
  std::map<std::string, std::string> lists;
  std::string loads;
  std::string stores;
  int offset = 16 * kTileWords;
  for (const std::string name : {"a", "b", "c", "d"}) {
    std::string list;
    for (int i = 0; i < 8; ++i, offset += 256) {
      const std::string reg = absl::StrCat("%", name, i);
      absl::StrAppend(&list, i == 0 ? "" : ", ", reg);
      lists[absl::StrCat("{", name, i + 1, "}")] = "{" + list + "}";
      absl::SubstituteAndAppend(&loads, "ld.global.b$0 $1, [%own+$2]; ", width, reg, offset);
      if (name != "d") continue;
      absl::SubstituteAndAppend(&stores, "st.global.b$0 [%own+$2], $1; ", width, reg, offset);
    }
  }
  return absl::Substitute(R"(
.visible .entry form$0(.param .u64 data) {
  .reg .pred %p;
  .reg .b$1 %a<8>, %b<8>, %c<8>, %d<8>;
  .reg .b32 %t, %lane, %stride;
  .reg .b64 %w, %x, %y, %z, %own, %global, %shared, %generic, %tile, %row, %from, %to;
  .shared .align 128 .b8 cells[$2];
  ld.param.u64 %global, [data]; mov.u32 %t, %ctaid.x; mad.wide.u32 %global, %t, $3, %global;
  mov.u64 %shared, cells; cvta.shared.u64 %generic, %shared; mov.u64 %tile, $4;
  mov.u32 %lane, %tid.x; mad.wide.u32 %own, %lane, 8, %global; mov.u32 %stride, 48;
  mul.lo.u32 %t, %lane, 37; and.b32 %t, %t, 63; mul.wide.u32 %row, %t, 16;
  add.u64 %from, %global, %row; add.u64 %from, %from, 512; mad.wide.u32 %to, %lane, 16, %shared;
  $5
  mul.wide.u32 %w, %lane, 8;
  fill: add.u64 %x, %global, %w; add.u64 %y, %shared, %w;
  ld.global.b64 %z, [%x+$2]; st.shared.b64 [%y], %z;
  add.u64 %w, %w, 256; setp.lt.u64 %p, %w, $2; @%p bra fill;
  bar.sync 0;
  $6
  bar.sync 0;
  $7
  mul.wide.u32 %w, %lane, 8;
  drain: add.u64 %x, %global, %w; add.u64 %y, %shared, %w;
  ld.shared.b64 %z, [%y]; st.global.b64 [%x+$2], %z;
  add.u64 %w, %w, 256; setp.lt.u64 %p, %w, $2; @%p bra drain;
  ret;
})",
                          index, width, 8 * kTileWords, 8 * kBlockWords,
                          absl::StrContains(form.ptx, ".shared") ? "%shared" : "%global", loads,
                          absl::StrReplaceAll(form.ptx, lists), stores);
}

// For a product, each block's d. For the others, all of the block's data.
std::vector<Words> RunMatrixForms(DeviceChoice choice, const std::vector<MatrixForm>& forms) {
  const std::unique_ptr<Device> device = Must(OpenDevice(choice));
  std::string ptx = ".version 9.0\n.target sm_90a\n.address_size 64\n";
  for (size_t i = 0; i < forms.size(); ++i) ptx += MatrixKernel(forms[i], i);
  const std::unique_ptr<Program> program = LoadPtx(*device, ptx);
  const std::unique_ptr<Memory> memory =
      Must(device->Allocate(RoundUp(8 * kBlockWords * kProductBlocks, device->granularity())));
  std::map<std::pair<std::vector<std::string>, int>, Words> inputs;
  std::vector<Words> results;
  for (const MatrixForm& form : forms) {
    Words& input = inputs[{form.inputs, form.blocks()}];
    if (input.empty()) input = MatrixInputs(form);
    Words data(input.size());
    EXPECT_OK(device->Upload(memory->address(), input.data(), 8 * input.size()));
    EXPECT_OK(program->Launch(absl::StrCat("form", results.size()), form.blocks(), {32, 1},
                              PackWords(memory->address())))
        << form.ptx;
    EXPECT_OK(device->Download(data.data(), memory->address(), 8 * data.size())) << form.ptx;
    Words& result = results.emplace_back(form.is_product() ? Words() : data);
    const emulator::Type type = form.result_type();
    for (size_t at = kResultAt; form.is_product() && at < data.size(); at += kBlockWords) {
      for (int i = 0; i < kOperandWords; ++i)
        result.push_back(WithoutNanPayloads(type, data[at + i]));
    }
  }
  return results;
}

TEST(MatrixInstructionTest, EmulatorGivesWhatWasRecordedOnHardware) {
  const std::vector<MatrixForm> forms = MatrixForms();
  const std::vector<Words> emulated = RunMatrixForms(DeviceChoice::kEmulator, forms);
  const std::vector<std::string> recorded = DataLines("tests/data/matrix_instruction_results.txt");
  ASSERT_EQ(recorded.size(), forms.size());
  for (size_t i = 0; i < forms.size(); ++i) {
    EXPECT_EQ(forms[i].ptx + "\t" + Digest(emulated[i]), recorded[i]);
  }
}

class LiveMatrixInstructionTest : public testing::Test {
  void SetUp() override { RequireGpu(); }
};

// With KERNELGATE_RECORD_MATRIX=FILE, also writes a new matrix_instruction_results.txt there.
TEST_F(LiveMatrixInstructionTest, EmulatorGivesWhatThisCardGives_gpu) {
  const v1::Environment gpu = Must(OpenDevice(DeviceChoice::kCuda))->environment();
  if (gpu.architecture() != "sm_90a") GTEST_SKIP() << "the emulator follows Hopper";
  const std::vector<MatrixForm> forms = MatrixForms();
  const std::vector<Words> emulated = RunMatrixForms(DeviceChoice::kEmulator, forms);
  const std::vector<Words> real = RunMatrixForms(DeviceChoice::kCuda, forms);
  std::string file = RecordHeading(gpu);
  for (size_t i = 0; i < forms.size(); ++i) {
    absl::StrAppend(&file, forms[i].ptx, "\t", Digest(real[i]), "\n");
    std::string differences;
    for (size_t at = 0; at < real[i].size() && differences.size() < 200; ++at) {
      if (emulated[i][at] == real[i][at]) continue;
      absl::StrAppend(&differences, "\n  word ", at, " is ", absl::Hex(emulated[i][at]), ", not ",
                      absl::Hex(real[i][at]));
    }
    EXPECT_TRUE(differences.empty()) << forms[i].ptx << differences;
  }
  if (const char* path = std::getenv("KERNELGATE_RECORD_MATRIX")) {
    EXPECT_OK(WriteFile(path, file));
  }
}

}  // namespace
}  // namespace kernelgate
