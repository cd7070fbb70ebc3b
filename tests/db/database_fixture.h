// A database in a folder of its own, which a test fills through a Backlog.

#ifndef KERNELGATE_TESTS_DB_DATABASE_FIXTURE_H_
#define KERNELGATE_TESTS_DB_DATABASE_FIXTURE_H_

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/queue/backlog.h"
#include "db/store.h"
#include "proto/answer.h"
#include "tests/support/invented.h"
#include "tests/support/support.h"

namespace kernelgate::db {

class DatabaseFixture : public testing::Test {
 protected:
  static v1::Grade GradeWithTrials(int64_t id, const std::vector<int>& numbers) {
    v1::Grade grade;
    grade.set_id(id);
    grade.set_verdict(v1::VERDICT_PASSED);
    grade.mutable_environment()->set_device("a card");
    for (const int number : numbers) {
      v1::Trial& trial = *grade.add_trials();
      trial.set_number(number);
      trial.set_seed(INT64_MAX - number);
    }
    return grade;
  }

  static absl::StatusOr<Receipt> Offer(Backlog& backlog, const Request& request) {
    const auto receipts = backlog.Add({request}, {"a card", 100});
    if (!receipts.ok()) return receipts.status();
    return receipts->front();
  }

  static int64_t Submit(Backlog& backlog, const Request& request = InventedRequest("t", ";")) {
    return Must(Offer(backlog, request)).id;
  }

  static absl::Status Finish(Backlog& backlog, const v1::Grade& grade) {
    return backlog.FinishWith(GradeRows(grade), "");
  }

  static std::optional<Pending> NextOf(Backlog& backlog, const std::set<int64_t>& taken = {},
                                       const std::string& gpu = "") {
    return Must(
        backlog.Next(taken, [](const auto& candidates) { return candidates[0].id; }, {gpu}));
  }

  static std::string SourceOf(Store& store, int64_t id) {
    return FirstFileOf(Must(store.GetSpec(id)).answer()).contents();
  }

  int64_t Count(const char* sql) { return Must(Must(Connection::Open(path_)).QueryInteger(sql)); }

  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path path_ = folder_.path() / "grades.db";
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_TESTS_DB_DATABASE_FIXTURE_H_
