// A real server and its judge, with task folders that are wrong or that change.

#include "tests/support/process.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

class ServedTasksTest : public ShellTest {};

TEST_F(ServedTasksTest, NeitherAMistakeNorAnEditStopsAnotherTaskOrChangesAVersionSilently) {
  ASSERT_EQ(Run(R"(for name in broken edited sound; do
                     mkdir -p "$T/tasks/$name"; cp tests/data/tasks_v1/scale/* "$T/tasks/$name"
                   done
                   sed -i 's/^family/famly/' "$T/tasks/broken/task.textproto")"),
            0);
  const std::string address = "unix:" + PathOf("socket").string();
  Process server(absl::StrCat(TestInstallation().root().string(), "/bin/kernelgate serve --listen ",
                              address, " --device emulator --db ", PathOf("grades.db").string(),
                              " --tasks ", PathOf("tasks").string()),
                 PathOf("log"));
  server.Await("unix:");
  const std::string remote = " --server " + address;
  const auto grade = [&](const char* task) {
    return absl::StrCat("$K grade ", task, " tasks/sound/naive.cu", remote);
  };

  EXPECT_TRUE(Exits(2, grade("broken"), "/broken/task.textproto:2: "));
  EXPECT_TRUE(Exits(0, "$K tasks" + remote));
  EXPECT_THAT(out_, testing::Not(testing::HasSubstr("\nbroken ")));
  EXPECT_THAT(server.Output(), testing::HasSubstr("the task broken is left out: "));

  // The server has read it for the list, and the judge has not.
  ASSERT_EQ(Run(R"(echo >> "$T/tasks/edited/reference.cu")"), 0);
  EXPECT_TRUE(Exits(3, grade("edited"), "the files of the task edited have changed"));
  EXPECT_TRUE(Exits(0, grade("sound")));

  ASSERT_EQ(Run(R"(sed -i 's/^famly/family/' "$T/tasks/broken/task.textproto")"), 0);
  EXPECT_TRUE(Exits(0, grade("broken")));
}

}  // namespace
}  // namespace kernelgate
