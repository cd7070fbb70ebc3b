// What the machine's other users can do on a server that has no tokens.

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>
#include <sys/fsuid.h>

#include "kernelgate/v1/admin.pb.h"
#include "tests/support/queue_support.h"
#include "tests/support/served.h"
#include "tests/support/sockets.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

class OtherUsersTest : public ServedTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can connect as another user";
    AddGrade(InventedGrade(AddSubmission("", "a secret")));
    options_.web = "127.0.0.1:0";
    Serve();
  }

  static RawSocket ConnectAs(uid_t user, const std::string& address) {
    const uid_t own = setfsuid(user);
    RawSocket connected(address);
    setfsuid(own);
    return connected;
  }

  std::shared_ptr<grpc::Channel> ChannelAs(uid_t user) const {
    const int socket = dup(ConnectAs(user, server_->address()).descriptor());
    fcntl(socket, F_SETFL, O_NONBLOCK);
    return grpc::CreateInsecureChannelFromFd("server", socket);
  }
};

TEST_F(OtherUsersTest, SeeOnlyTheirOwnSourcesAndAreNoAdmins) {
  const auto other = ChannelAs(1234);
  v1::GradeSourceRequest own = HistogramRequest("their own");
  own.set_route("nvrtc");
  v1::Grade grade;
  ASSERT_TRUE(grade.ParseFromString(ManualCall(other, "/kernelgate.v1.GraderService/GradeSource")
                                        .Send(own.SerializeAsString())
                                        .Read()));
  EXPECT_EQ(grade.owner(), "(user 1234)");
  EXPECT_FALSE(grade.redacted());

  v1::ExportRequest sources;
  sources.set_sources(true);
  const auto export_on = [&](const std::shared_ptr<grpc::Channel>& channel) {
    return ManualCall(channel, "/kernelgate.v1.AdminService/Export")
        .Send(sources.SerializeAsString())
        .Read();
  };
  EXPECT_THAT(export_on(other),
              testing::AllOf(HasSubstr("their own"), testing::Not(HasSubstr("a secret"))));
  EXPECT_THAT(export_on(ChannelAs(0)),
              testing::AllOf(HasSubstr("their own"), HasSubstr("a secret")));
  EXPECT_TRUE(Refused(ManualCall(other, "/kernelgate.v1.AdminService/Backup").Send("").Finish(),
                      absl::StatusCode::kPermissionDenied));
}

TEST_F(OtherUsersTest, GetRedactedPagesWhateverTheyClaim) {
  for (const uid_t user : {0, 1234}) {
    const RawSocket reader = ConnectAs(user, server_->web_address());
    reader.Send("GET /grades/1 HTTP/1.1\r\nHost: localhost\r\nKernelgate-Other-User: x\r\n\r\n");
    const std::string page = reader.ReadToEnd();
    EXPECT_THAT(page, testing::StartsWith("HTTP/1.1 200"));
    EXPECT_EQ(absl::StrContains(page, absl::StrCat(kSeed)), user == 0);
  }
}

}  // namespace
}  // namespace kernelgate
