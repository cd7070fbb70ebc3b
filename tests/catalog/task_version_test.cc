// Which of the shared files are part of a task's version.

#include <map>

#include "tests/support/support.h"

namespace kernelgate {
namespace {

class TaskVersionTest : public testing::Test {
 protected:
  TaskVersionTest() {
    std::filesystem::copy("references", shared_, std::filesystem::copy_options::recursive);
  }

  std::string Version() const {
    return Must(Catalog::Load(task_.path(), shared_)).tasks().at("scale").version;
  }

  // Adds a line to the file, which may be new.
  bool Counts(const char* file) const {
    const std::string before = Version();
    EXPECT_OK(WriteFile(shared_ / file, ReadFile(shared_ / file).value_or("") + "// More.\n"));
    return Version() != before;
  }

  void StartReferenceWith(const std::string& text) const {
    ASSERT_OK(WriteFile(task_.path() / "reference.cu",
                        text + "\n" + Edited("tests/data/tasks_v1/scale/reference.cu")));
  }

  const TaskCopy task_{"tests/data/tasks_v1/scale"};
  const std::filesystem::path shared_ = task_.path() / "shared";
};

TEST_F(TaskVersionTest, UnusedHeaderChangesNoVersion) {
  ASSERT_OK(WriteFile(shared_ / "blocks/unused.cuh", "#include \"steps.cuh\"\n"));
  const Catalog catalog = Must(Catalog::Load(TestInstallation().tasks(), shared_));
  for (const auto& [name, task] : catalog.tasks()) {
    EXPECT_EQ(task.version, TestTask(name).version) << name;
  }
  StartReferenceWith("// #include \"blocks/rope.cuh\"");
  EXPECT_FALSE(Counts("blocks/rope.cuh"));
  // Only the audit has this one.
  EXPECT_FALSE(Counts("stand_in.cuh"));
}

TEST_F(TaskVersionTest, CodeForAnExtendedTypeCountsOnlyForATaskThatHasIt) {
  const auto files = {"types/difference.cuh", "types/codes.h", "blocks/fp16.cuh"};
  for (const char* file : files) EXPECT_FALSE(Counts(file)) << file;
  task_.Edit("task.textproto", {{"F32", "F16"}});
  for (const char* file : files) EXPECT_TRUE(Counts(file)) << file;
  EXPECT_FALSE(Counts("control.cu"));
}

TEST_F(TaskVersionTest, JudgesOwnFilesAlwaysCount) {
  for (const char* file : {"harness.cu", "abi.h", "reference.cuh", "random.cuh", "formats.cuh"}) {
    EXPECT_TRUE(Counts(file)) << file;
  }
}

TEST_F(TaskVersionTest, IncludesCountThroughOthersHoweverTheyAreWritten) {
  ASSERT_OK(WriteFile(shared_ / "blocks/a.cuh", "#include \"b.cuh\"\n"));
  ASSERT_OK(WriteFile(shared_ / "blocks/b.cuh", "#include \"a.cuh\"\n#include \"../c.h\"\n"));
  for (const char* line :
       {"#include \"blocks/a.cuh\"", "  #  include<blocks/b.cuh> // Why.",
        "/* Why. */ #include \\\r\n \"./blocks/a.cuh\"", "#define NAME \"c.h\"\n#include NAME"}) {
    StartReferenceWith(line);
    EXPECT_TRUE(Counts("c.h")) << line;
  }
}

}  // namespace
}  // namespace kernelgate
