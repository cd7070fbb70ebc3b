// Several cards behind one queue. The cards are doubles.

#include "server/executors/card_set.h"

#include "server/executors/judge_process.h"
#include "server/executors/machine_executor.h"
#include "tests/support/scripted_service.h"

namespace kernelgate {
namespace {

class SharedCard : public CardJudge {
 public:
  SharedCard(Script& script, const std::atomic<bool>& disturbed)
      : scripted_(script, v1::DEVICE_KIND_CUDA), disturbed_(disturbed) {}

  absl::Status Prepare() override { return scripted_.Prepare(); }
  absl::StatusOr<ipc::CardInfo> Describe() override {
    ipc::CardInfo info;
    *info.mutable_environment() = *scripted_.Describe();
    return info;
  }
  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& listener) override {
    absl::StatusOr<ipc::CallResult> result = scripted_.Run(task, call, listener);
    if (disturbed_) return absl::AbortedError("another process is using the GPU");
    return result;
  }
  void Interrupt() override {}

 private:
  ScriptedExecutor scripted_;
  const std::atomic<bool>& disturbed_;
};

std::unique_ptr<MachineExecutor::CompileStage> StageThatPassesAll() {
  return std::make_unique<MachineExecutor::CompileStage>([](const auto&...) {
    ipc::Compiled compiled;
    compiled.mutable_answer();
    return compiled;
  });
}

class CardSetTest : public QueueTest {
 protected:
  std::unique_ptr<Served> ServeCards() {
    std::vector<std::unique_ptr<CardJudge>> cards;
    cards.push_back(std::make_unique<SharedCard>(cards_[0], disturbed_[0]));
    cards.push_back(std::make_unique<SharedCard>(cards_[1], disturbed_[1]));
    auto served = std::make_unique<Served>(
        database_,
        std::make_unique<MachineExecutor>(
            StageThatPassesAll, CompilePool::Size{.slots = 2},
            std::make_unique<CardSet>(std::move(cards), options_.interval, absl::Hours(1))),
        options_);
    // Until the second card has started, the first takes everything.
    Eventually([&] {
      Must(served->As("").GradeBatch(std::vector(4, Fresh("slow"))));
      return cards_[1].started > 0;
    });
    for (Script& card : cards_) card.started = 0;
    return served;
  }

  Script cards_[2];
  std::atomic<bool> disturbed_[2] = {};
};

TEST_F(CardSetTest, SpreadsTheWorkAndOutlivesALostCard) {
  const auto served = ServeCards();
  const QueueClient client = served->As("");
  const std::vector<int64_t> ids = Must(client.Submit(std::vector(8, Fresh("hold"))));
  Eventually([&] { return cards_[0].running == 3 && cards_[1].running == 3; });

  cards_[0].lost = true;
  Eventually([&] { return cards_[1].running == 6; });
  cards_[1].released = true;
  for (const v1::BatchResult& result : Must(client.WaitAll(ids))) EXPECT_TRUE(result.has_grade());
  EXPECT_EQ(cards_[0].started, 3);
  EXPECT_TRUE(served->serving());

  cards_[1].lost = true;
  Eventually([&] { return !served->serving(); });
  cards_[1].lost = false;
  Eventually([&] { return served->serving(); });
}

TEST_F(CardSetTest, DisturbedCardRestsWhileAnotherIsCalm) {
  const auto served = ServeCards();
  const QueueClient client = served->As("");
  disturbed_[0] = true;
  for (int i = 0; i < 3; ++i) EXPECT_OK(client.Grade(Fresh("a")).status());
  EXPECT_EQ(cards_[0].started, 1);
  disturbed_[1] = true;
  EXPECT_TRUE(Refused(client.Grade(Fresh("a")), Code::kAborted, "another process"));
  disturbed_[0] = false;
  EXPECT_OK(client.Grade(Fresh("a")).status());
}

TEST(JudgeProcessTest, GetsTheSettingThatPicksItsCard) {
  ipc::JudgeStart start;
  start.set_device(static_cast<int>(DeviceChoice::kEmulator));
  const auto judge =
      Must(JudgeProcess::Spawn(TestInstallation().judge(), {}, "KERNELGATE_CUDA_HOME=/nowhere"));
  EXPECT_TRUE(Refused(judge->Greet(start), Code::kFailedPrecondition, "is /nowhere"));
}

}  // namespace
}  // namespace kernelgate
