// Which device the program takes, against a test double of NVIDIA's driver.

#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "devices/cuda/driver.h"
#include "devices/hip/chips.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

class DeviceChoiceTest : public ShellTest {
 protected:
  // Builds a driver for one GPU, and gives the start of a command that finds it.
  std::string WithDriver(int version, int major, CUresult started = CUDA_SUCCESS) {
#define KG_EXPANDED_NAME(name) #name " "
#define KG_DRIVER_NAME(function) KG_EXPANDED_NAME(function)
    std::string text = absl::Substitute(R"(
      #include <string.h>
      int cuInit() { return $0; }
      int cuDriverGetVersion(int* version) { *version = $1; return 0; }
      int cuDeviceGetName(char* name) { strcpy(name, "Tesla T4"); return 0; }
      int cuDeviceGetAttribute(int* value) { *value = $2; return 0; }
    )",
                                        static_cast<int>(started), version, major);
    for (const absl::string_view name :
         absl::StrSplit(KG_CUDA_FUNCTIONS(KG_DRIVER_NAME), ' ', absl::SkipEmpty())) {
      if (text.find(absl::StrCat(name, "(")) != text.npos) continue;
      absl::StrAppend(&text, "int ", name, "() { return 0; }\n");
    }
    EXPECT_OK(WriteFile(PathOf("driver.c"), text));
    EXPECT_EQ(Run(R"(gcc -shared -fPIC "$T/driver.c" -o "$T/libcuda.so.1")"), 0) << err_;
    return R"(LD_LIBRARY_PATH="$T" timeout 120 "$K" )";
  }

  const std::string grade_ = absl::StrCat("grade histogram ", kHistogram);
};

TEST_F(DeviceChoiceTest, AGpuThatCannotBeUsedStopsTheProgram) {
  const std::tuple<int, int, const char*> machines[] = {
      {12040, 9, "the NVIDIA driver is for CUDA 12"}, {13000, 7, "Tesla T4 is older"}};
  for (const auto& [version, major, cause] : machines) {
    const std::string program = WithDriver(version, major);
    for (const std::string& command : {grade_, std::string(R"(serve --listen "unix:$T/s")")}) {
      EXPECT_EQ(Run(program + command), 3) << command << out_;
      EXPECT_THAT(err_, testing::AllOf(HasSubstr(cause), HasSubstr("--device emulator")));
    }
    EXPECT_EQ(Run(program + "doctor"), 3);
    EXPECT_THAT(out_, testing::AllOf(HasSubstr("✗ device"), HasSubstr(cause)));
    EXPECT_EQ(Run(program + grade_ + " --device emulator"), 0) << err_;
  }
}

TEST_F(DeviceChoiceTest, ADriverWithoutAGpuLeavesTheEmulator) {
  for (const int version : {12040, 13000}) {
    EXPECT_EQ(Run(WithDriver(version, 9, CUDA_ERROR_NO_DEVICE) + grade_), 0) << err_;
    EXPECT_THAT(out_, HasSubstr("emulator"));
  }
}

TEST_F(DeviceChoiceTest, AmdsTopologyTellsAnAcceleratorFromADisplayAdapter) {
  std::filesystem::create_directories(PathOf("nodes/1"));
  for (const auto& [version, known] :
       {std::pair(0, false), {110003, false}, {90012, false}, {90010, true}, {90402, true}}) {
    ASSERT_OK(WriteFile(PathOf("nodes/1/properties"),
                        absl::StrCat("simd_count 8\ngfx_target_version ", version, "\n")));
    EXPECT_EQ(hip::Chip::IsInTopology(PathOf("nodes")), known) << version;
  }
}

}  // namespace
}  // namespace kernelgate
