// A server in the test's process, whose database the test fills, and the program as its client.

#ifndef KERNELGATE_TESTS_SUPPORT_SERVED_H_
#define KERNELGATE_TESTS_SUPPORT_SERVED_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "base/text.h"
#include "db/migrations.h"
#include "db/queue/backlog.h"
#include "db/store.h"
#include "db/timestamps.h"
#include "db/tokens.h"
#include "server/server.h"
#include "tests/support/invented.h"
#include "tests/support/shell.h"

namespace kernelgate {

class ServedTest : public ShellTest {
 protected:
  static constexpr int64_t kSeed = std::numeric_limits<int64_t>::max();

  // Sets `remote_`, which ends a command.
  void Serve() {
    server_.reset();
    server_ = Must(Server::Start(options_));
    remote_ = " --server '" + server_->address() + "'";
  }

  db::Connection Database() const { return Must(db::OpenMigrated(options_.database)); }
  int64_t Count(const char* sql) const { return Must(Database().QueryInteger(sql)); }

  // Also writes the secret to a file with the owner's name.
  std::string MakeToken(const std::string& owner, const std::vector<std::string>& roles) {
    v1::CreateTokenRequest request;
    request.set_owner(owner);
    request.mutable_roles()->Add(roles.begin(), roles.end());
    db::Connection connection = Database();
    std::string secret = Must(db::AddToken(connection, request, absl::Now())).secret();
    EXPECT_OK(WriteFile(PathOf(owner), secret));
    return secret;
  }

  // The test fills the database as a second server does, which grades nothing by itself.
  db::Backlog& Backlog() {
    if (backlog_ == nullptr) {
      store_ = Must(db::Store::Open(options_.database));
      backlog_ = Must(db::Backlog::Open(*store_));
    }
    return *backlog_;
  }

  // These two leave it pending.
  int64_t AddRequest(const db::Request& request, absl::Duration age = absl::ZeroDuration()) {
    return Must(
               Backlog().Add({request}, {.device = "", .limit = 1000, .now = absl::Now() - age}))[0]
        .id;
  }
  int64_t AddSubmission(const std::string& owner, const std::string& source,
                        absl::Duration age = absl::ZeroDuration()) {
    return AddRequest(InventedRequest("rmsnorm", source, owner), age);
  }

  // Three trials, of which the last has the verdict. Their seeds count down from kSeed.
  static v1::Grade InventedGrade(int64_t id, v1::Verdict verdict = v1::VERDICT_PASSED) {
    v1::Grade grade;
    grade.set_id(id);
    grade.set_task("rmsnorm");
    grade.set_verdict(verdict);
    grade.set_file_name("private.cu");
    for (const v1::Gate gate : {v1::GATE_COMPILE, v1::GATE_CORRECTNESS, v1::GATE_TIMING}) {
      grade.add_gates()->set_gate(gate);
    }
    for (int i = 0; i < 3; ++i) {
      v1::Trial& trial = *grade.add_trials();
      trial.set_number(i + 1);
      trial.set_gate(v1::GATE_CORRECTNESS);
      trial.set_seed(kSeed - i);
      trial.set_sample_seed(kSeed - 3 - i);
      trial.set_verdict(i == 2 ? verdict : v1::VERDICT_PASSED);
    }
    return grade;
  }

  void AddGrade(const v1::Grade& grade) {
    ASSERT_OK(Backlog().FinishWith(db::GradeRows(grade), ""));
  }

  ServerOptions options_ = {"127.0.0.1:0", PathOf("a.db"), DeviceChoice::kEmulator};
  std::unique_ptr<Server> server_;
  std::string remote_;

 private:
  std::unique_ptr<db::Store> store_;
  std::unique_ptr<db::Backlog> backlog_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_SERVED_H_
