// How the command line finds its server, and lists that server's tasks.

#include <algorithm>

#include "tests/support/queue_support.h"
#include "tests/support/served.h"

namespace kernelgate {
namespace {

using RemoteCliTest = ServedTest;

TEST_F(RemoteCliTest, TheEnvironmentNamesTheServer) {
  MakeToken("boss", {"admin"});
  Serve();
  const std::string program = "KERNELGATE_SERVER=" + server_->address() + " $K ";
  EXPECT_TRUE(Exits(3, program + "tasks", "needs a token"));
  for (const std::string command :
       {"status", "token list", "submit rmsnorm boss --route nvrtc", "cancel 1"}) {
    EXPECT_TRUE(Exits(0, program + command + " --token-file boss"));
  }
  EXPECT_EQ(Count("SELECT count(*) FROM submissions WHERE owner = 'boss'"), 1);
  EXPECT_FALSE(Exists(PathOf("kernelgate")));
}

TEST_F(RemoteCliTest, OptionsComeBeforeTheEnvironment) {
  Serve();
  const std::string program = "KERNELGATE_SERVER=unix:nobody $K ";
  EXPECT_TRUE(Exits(3, program + "tasks", "unix:nobody, from KERNELGATE_SERVER, is unavailable"));
  for (const std::string& command : {"tasks" + remote_,
                                     {"tasks --server ''"},
                                     {"tasks --device emulator"},
                                     {"token list --db a.db"}}) {
    EXPECT_TRUE(Exits(0, program + command));
  }
  EXPECT_TRUE(Exits(2, program + "tasks --db a.db --tls", "--tls requires --server"));
  EXPECT_TRUE(Exits(2, "KERNELGATE_SERVER= $K status", "--server is required"));
}

TEST_F(RemoteCliTest, TasksComeInPages) {
  // 5 MB in all, where gRPC's clients take 4 MiB.
  for (int i = 0; i < 10; ++i) {
    const std::filesystem::path folder = PathOf(absl::StrCat("tasks/wordy_", i));
    std::filesystem::create_directories(folder);
    std::filesystem::copy(kExampleTask, folder);
    ASSERT_OK(WriteFile(folder / "task.textproto",
                        Edited(folder / "task.textproto",
                               {{"statement: \"", "statement: \"" + std::string(500'000, 'a')}})));
  }
  options_.listen = "unix:" + PathOf("socket").string();
  options_.task_folders = {PathOf("tasks")};
  Serve();
  const QueueClient client(server_->address());
  const auto list = [&](int size, const std::string& token) {
    v1::ListTasksRequest request;
    request.set_page_size(size);
    request.set_page_token(token);
    return client.Call(&QueueClient::Stub::ListTasks, request);
  };
  const size_t total = TestCatalog().tasks().size() + 10;
  for (const int size : {25, 1'000'000}) {
    std::vector<std::string> names;
    std::string token;
    do {
      const v1::ListTasksResponse page = Must(list(size, token));
      EXPECT_LE(page.tasks_size(), size);
      for (const v1::Task& task : page.tasks()) names.push_back(task.name());
      token = page.next_page_token();
    } while (!token.empty());
    EXPECT_EQ(names.size(), total);
    EXPECT_EQ(std::ranges::adjacent_find(names, std::greater_equal()), names.end());
  }
  EXPECT_TRUE(Refused(list(-1, ""), absl::StatusCode::kInvalidArgument, "page size"));
  EXPECT_TRUE(Refused(list(1, "invented"), absl::StatusCode::kInvalidArgument, "page token"));

  // A client from before there were pages.
  grpc::ClientContext context;
  v1::ListTasksResponse all;
  EXPECT_TRUE(QueueClient::Stub(server_->LocalChannel()).ListTasks(&context, {}, &all).ok());
  EXPECT_EQ(all.tasks_size(), total);

  EXPECT_TRUE(Exits(0, "$K tasks" + remote_ + " > list && grep -c ^wordy_ list"));
  EXPECT_EQ(out_, "10\n");
}

}  // namespace
}  // namespace kernelgate
