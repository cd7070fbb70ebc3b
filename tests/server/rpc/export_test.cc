// Exports, as Python's csv and json modules read them.

#include <cmath>

#include "tests/support/served.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kReadExports[] = R"py(
import base64, csv, json
csv.field_size_limit(1 << 30)
def refuse(word): raise ValueError(word + " is not JSON")
lines = [json.loads(line, parse_constant=refuse)
         for line in open("all.jsonl", encoding="utf-8", newline="")]
rows = list(csv.DictReader(open("all.csv", encoding="utf-8", newline=""), strict=True))
assert len(rows) == len(lines) and all(None not in [*row, *row.values()] for row in rows)
)py";

class ExportTest : public ServedTest {
 protected:
  // Exports both formats, and runs Python with them in `lines` and `rows`.
  std::string Python(const std::string& options, const std::string& code) {
    EXPECT_OK(WriteFile(PathOf("read.py"), kReadExports + code));
    EXPECT_TRUE(
        Exits(0, absl::StrCat("rm -f all.csv; $K export ", options, " > all.jsonl && ",
                              "$K export --output all.csv ", options, " && python3 -S read.py")));
    return out_;
  }
};

TEST_F(ExportTest, EverySourceComesBackByteForByteAndNoneIsAFormula) {
  const std::string sources[] = {"plain",
                                 "a,\"b\"\r\nc\rd\n\\n\t",
                                 "=1+1",
                                 "+1",
                                 "-1",
                                 "@SUM(A1)",
                                 " \n=1",
                                 "\t1",
                                 "＝1",
                                 "'=already",
                                 "\xef\xbb\xbf// é 漢 😀 \u2028 \uFFFD \U0010FFFF </script>",
                                 "caf\xe9",
                                 "\xf8\x80 is +A in base64",
                                 "\xed\xa0\x80",
                                 {"\xff\xfeh\0i\0", 6},
                                 {"a\0b", 3},
                                 "\033[2J\x7f\xc2\x85",
                                 std::string(1 << 20, '"')};
  std::string digests;
  for (const std::string& source : sources) {
    AddSubmission("", source);
    absl::StrAppend(&digests, Sha256(source), "\n");
  }
  EXPECT_EQ(Python("--db a.db --sources", R"py(
import hashlib
def source(row):
    return row.get("source", "").encode() or base64.b64decode(row["source_base64"], validate=True)
for line, row in zip(lines, rows):
    assert not any(cell.lstrip().startswith((*"=+-@＝",)) or cell[:1] == "\t" for cell in row.values())
    assert source(line) == source({key: cell.removeprefix("'") for key, cell in row.items()})
    print(hashlib.sha256(source(line)).hexdigest())
assert [row["id"] for row in rows if row["source_base64"]] == [str(n) for n in range(12, 18)]
assert rows[0]["source"] == "plain"
)py"),
            digests);
}

TEST_F(ExportTest, NumbersStayNumbersAndSeedsKeepEveryBit) {
  v1::Grade grade = InventedGrade(AddSubmission("", "a"), v1::VERDICT_WRONG_ANSWER);
  grade.mutable_trials(0)->set_time_us(-(0.1 + 0.2));
  grade.mutable_trials(2)->set_max_error(INFINITY);
  grade.mutable_trials(2)->set_rms_error(NAN);
  grade.mutable_trials(2)->mutable_mismatch()->set_actual(-INFINITY);
  grade.mutable_trials(2)->set_message("-1 is wrong");
  AddGrade(grade);
  EXPECT_EQ(Python("--db a.db --trials", R"py(
for first, _, last in lines, rows:
    print(repr(first["seed"]), first["time_us"], last["max_error"], last["rms_error"], last["message"])
print(lines[2]["trial"]["mismatch"]["actual"], rows[2]["verdict"], repr(rows[2]["time_us"]))
)py"),
            "'9223372036854775807' -0.30000000000000004 Infinity NaN -1 is wrong\n"
            "'9223372036854775807' -0.30000000000000004 Infinity NaN '-1 is wrong\n"
            "-Infinity VERDICT_WRONG_ANSWER ''\n");
}

TEST_F(ExportTest, HasEverySubmissionWhateverBecameOfIt) {
  Database();
  EXPECT_EQ(Python("--db a.db", "print(rows, open('all.csv').read()[:14])"), "[] id,created_at,\n");
  AddGrade(InventedGrade(AddSubmission("", "a")));
  ASSERT_OK(Backlog().Fail(AddSubmission("", "b"), absl::InternalError("no GPU")));
  AddSubmission("", "c");
  EXPECT_EQ(Python("--db a.db", R"py(
for row in rows: print(row["state"], row["verdict"], row["error"], row["source"], sep="|")
print(["grade" in line for line in lines])
)py"),
            "graded|VERDICT_PASSED||\nfailed||no GPU|\nwaiting|||\n[True, False, False]\n");

  EXPECT_TRUE(Exits(3, "$K export --db a.db > /dev/full", "No space left"));
  ASSERT_OK(Database().RunScript("UPDATE grades SET grade = x'ff'"));
  EXPECT_TRUE(Exits(3, "$K export --db a.db --output broken.csv", "grade 1 is damaged"));
  EXPECT_FALSE(Exists(PathOf("broken.csv")));
}

TEST_F(ExportTest, ShowsEachCallerOnlyWhatIsTheirs) {
  v1::Grade grade = InventedGrade(AddSubmission("ada", "private source"), v1::VERDICT_WRONG_ANSWER);
  grade.set_message("private message");
  grade.mutable_trials(2)->set_message("private message");
  AddGrade(grade);
  db::Request failed = InventedRequest("rmsnorm", "private too", "ada");
  failed.request_id = "private id";
  ASSERT_OK(Backlog().Fail(AddRequest(failed), absl::InternalError("private error")));
  AddSubmission("bob", "by bob");
  MakeToken("ada", {"submit"});
  MakeToken("bob", {"submit", "read"});
  MakeToken("boss", {"admin"});
  Serve();
  const auto exported = [&](const std::string& owner) {
    const std::string command = absl::StrCat("$K export", remote_, " --token-file ", owner);
    EXPECT_TRUE(Exits(0, absl::StrCat(command, " --sources && ", command, " --trials")));
    return out_;
  };
  const std::string seeds = absl::StrCat(kSeed / 100);
  const auto has_all_of_adas = testing::AllOf(HasSubstr("private source"), HasSubstr(seeds),
                                              HasSubstr("private error"), HasSubstr("private id"));
  EXPECT_THAT(exported("ada"), testing::AllOf(has_all_of_adas, Not(HasSubstr("bob"))));
  EXPECT_THAT(exported("boss"), testing::AllOf(has_all_of_adas, HasSubstr("by bob")));
  EXPECT_THAT(exported("bob"),
              testing::AllOf(HasSubstr("by bob"), HasSubstr("VERDICT_WRONG_ANSWER"),
                             HasSubstr("\"failed\""), Not(HasSubstr(seeds)),
                             Not(testing::ContainsRegex("private [a-z]")),
                             Not(HasSubstr(Sha256("private source")))));
  // Only Bob's own file has its name.
  EXPECT_EQ(out_.find("private.cu"), out_.rfind("private.cu"));
}

}  // namespace
}  // namespace kernelgate
