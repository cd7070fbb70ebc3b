// `kernelgate check` on git repositories that are made here.

#include <grpcpp/grpcpp.h>

#include <memory>
#include <optional>
#include <pugixml.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "clients/cli/check/changes.h"
#include "google/protobuf/util/json_util.h"
#include "kernelgate/v1/check.pb.h"
#include "server/executors/in_process_judge.h"
#include "server/rpc/service.h"
#include "server/server.h"
#include "server/setup.h"
#include "tests/support/named_times.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using testing::Not;

// The solution of `scale`, which waits until this long has passed on the GPU's own timer.
std::string KernelSpinning(int microseconds) {
  const std::string read = R"(asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));)";
  return Edited("tests/data/tasks_v1/scale/naive.cu",
                {{"  if (i < n)",
                  absl::StrCat("long now; ", read, " const long end = now + ", 1000 * microseconds,
                               "; while (now < end) ", read, " if (i < n)")}});
}

class CheckTest : public ShellTest {
 protected:
  void SetUp() override { ASSERT_EQ(InRepository("git init -q -b main"), 0) << err_; }

  int InRepository(const std::string& script) {
    return Run(
        "mkdir -p \"$T/repo\" && cd \"$T/repo\" && export HOME=\"$T\" GIT_CONFIG_NOSYSTEM=1 && " +
        script);
  }
  void Put(const std::string& path, const std::string& text) {
    std::filesystem::create_directories(PathOf("repo/" + path).parent_path());
    ASSERT_OK(WriteFile(PathOf("repo/" + path), text));
  }
  void List(const std::vector<std::string>& paths,
            const std::string& file = "kernelgate.textproto") {
    std::string text;
    for (const std::string& path : paths)
      absl::StrAppend(&text, "kernels { task: 'scale' path: '", path, "' }\n");
    Put(file, text);
  }
  void Commit(const std::string& then = "true") {
    ASSERT_EQ(
        InRepository("git add -A && git -c user.name=t -c user.email=t@invalid commit -qm c && " +
                     then),
        0)
        << err_;
  }
  int Check(const std::string& options) { return InRepository("\"$K\" check " + options + where_); }

  // The outcome of each path, from --json.
  std::map<std::string, std::string> Outcomes() {
    v1::CheckReport report;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(out_, &report).ok()) << out_ << err_;
    std::map<std::string, std::string> outcomes;
    for (const auto& kernel : report.kernels())
      outcomes[kernel.path()] = v1::CheckReport::Outcome_Name(kernel.outcome()).substr(8);
    return outcomes;
  }

  // A line for each kernel that would be graded, with what has changed since main.
  std::string Due(const std::vector<std::filesystem::path>& task_places = {}) {
    const cli::Changes changes =
        Must(cli::FindChanges(PathOf("repo/kernelgate.textproto"), "main", task_places));
    std::string text;
    for (const cli::ListedKernel& kernel : changes.kernels) {
      if (kernel.state != cli::ListedKernel::State::kDue) continue;
      absl::StrAppend(&text, kernel.entry.layout.path, ": ", absl::StrJoin(kernel.changes, ", "),
                      "\n");
    }
    return text;
  }
  // The same after a script, which is then undone.
  std::string DueAfter(const std::string& script) {
    EXPECT_EQ(InRepository(script), 0) << err_;
    std::string due = Due();
    EXPECT_EQ(InRepository("git reset -q --hard && git clean -qfd"), 0) << err_;
    return due;
  }

  // Its times are invented: a kernel takes as long as its name says.
  void ServeOnDouble() {
    PrepareGrpc();
    service_.emplace(
        Must(Catalog::Load(tasks_, TestInstallation().references())),
        [this] { return db::Store::Open(PathOf("a.db")); },
        MakeMachineExecutor({}, std::make_unique<InProcessJudge>([] {
                              return Grader::Create(TestInstallation(),
                                                    std::make_unique<NamedTimeDevice>());
                            })),
        QueueOptions());
    const std::string address = "unix:" + PathOf("socket").string();
    server_ = grpc::ServerBuilder()
                  .RegisterService(&*service_)
                  .AddListeningPort(address, grpc::InsecureServerCredentials())
                  .BuildAndStart();
    where_ = " --server " + address;
  }

  void ExpectAllFourOutcomes(std::string (*kernel)(int), const std::string& options) {
    const std::vector<std::string> paths = {"unchanged.cu", "faster.cu", "broken.cu", "slower.cu"};
    List(paths);
    for (const std::string& path : paths) Put(path, kernel(40));
    Commit("git checkout -qb change");
    Put("faster.cu", kernel(30));
    Put("broken.cu", kernel(40) + "typo x;");
    Put("slower.cu", kernel(44));
    Commit();
    EXPECT_EQ(Check("--base main --json --junit ../junit.xml" + options), 1);
    EXPECT_EQ(Outcomes(), (std::map<std::string, std::string>{{"unchanged.cu", "UNCHANGED"},
                                                              {"faster.cu", "FASTER"},
                                                              {"broken.cu", "FAILED"},
                                                              {"slower.cu", "SLOWER"}}));
    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_file(PathOf("junit.xml").c_str()));
    EXPECT_EQ(junit.select_nodes("//testsuite[@tests=4][@failures=2][@skipped=1]/testcase/failure")
                  .size(),
              2);

    Put("broken.cu", kernel(40));
    EXPECT_EQ(Check("--base main" + options), 4);
    EXPECT_THAT(out_, HasSubstr("slower than the base"));
    Put("faster.cu", kernel(40));
    EXPECT_EQ(Check("--base main --threshold 20" + options), 0) << out_;
  }

  const std::filesystem::path tasks_ = std::filesystem::absolute("tests/data/tasks_v1");
  std::string where_ = " --device emulator --tasks '" + tasks_.string() + "'";
  std::optional<Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(CheckTest, TellsUnchangedFasterBrokenAndSlowerApartOnADouble) {
  ServeOnDouble();
  ExpectAllFourOutcomes(KernelTaking, " --route nvrtc");
}

TEST_F(CheckTest, AChangeToAHeaderAloneBreaksOneKernelAndSlowsAnotherOnADouble) {
  ServeOnDouble();
  const auto kernel = [](const std::string& header, const std::string& name,
                         const std::string& value) {
    return absl::StrCat(
        "#include ", header, "\n",
        Edited("tests/data/tasks_v1/scale/naive.cu", {{"void scale", "void " + name},
                                                      {"scale<<<", name + "<<<"},
                                                      {"factor * x[i]", value}}));
  };
  const auto tuning = [](const std::string& name, const std::string& sign) {
    return absl::StrCat("#pragma once\n#define TUNED ", name,
                        "\n__device__ inline float Times(float a, float b) { return a ", sign,
                        " b; }\n");
  };
  Put("kernelgate.textproto", R"(include_folders: "include"
      kernels { task: "scale" path: "kernels/broken.cu" }
      kernels { task: "scale" path: "kernels/slower.cu" definitions: "VALUE=factor * x[i]" }
      kernels { task: "scale" path: "kernels/apart.cu" })");
  Put("kernels/broken.cu", kernel("\"../include/lib/common.cuh\"", "plain", "Times(factor, x[i])"));
  Put("kernels/slower.cu", kernel("<lib/common.cuh>", "TUNED", "VALUE"));
  Put("kernels/apart.cu", kernel("<lib/other.cuh>", "plain", "factor * x[i]"));
  Put("include/lib/common.cuh", "#include \"detail/tuning.cuh\"\n");
  Put("include/lib/other.cuh", "");
  Put("include/lib/detail/tuning.cuh", tuning("takes_40_us", "*"));
  Commit("git checkout -qb change");
  Put("include/lib/detail/tuning.cuh", tuning("takes_48_us", "+"));
  Commit();

  EXPECT_EQ(Check("--base main --json --summary ../summary.md"), 1);
  EXPECT_EQ(Outcomes(), (std::map<std::string, std::string>{{"kernels/broken.cu", "FAILED"},
                                                            {"kernels/slower.cu", "SLOWER"},
                                                            {"kernels/apart.cu", "UNCHANGED"}}));
  EXPECT_THAT(out_, HasSubstr("WRONG ANSWER"));
  EXPECT_THAT(Edited(PathOf("summary.md")),
              HasSubstr("Changed for kernels/slower.cu: include/lib/detail/tuning.cuh"));

  Put("include/lib/detail/tuning.cuh", tuning("takes_40_us", "* typo *"));
  EXPECT_EQ(Check("--base main --route nvrtc --annotations"), 1);
  EXPECT_THAT(out_, HasSubstr("::error file=include/lib/detail/tuning.cuh,line=3,"));
}

TEST_F(CheckTest, AKernelIsDueWhenAnythingThatItNeedsChanges) {
  Put("kernelgate.textproto", R"(include_folders: ["first", "second"]
      kernels { task: "scale" path: "k/a.cu" sources: "k/more.cu" definitions: "A=1" }
      kernels { task: "mine" path: "pkg/ops/b.py" files: "tables" })");
  Put("k/a.cu", "#include \"x.h\"\n#ifdef NEVER\n#include <off.h>\n#endif\n");
  Put("k/more.cu", "#include \"more.h\"\n");
  Put("pkg/ops/b.py", "from ..util import f\n");
  Put("tasks/mine/reference.cu", "#include \"../shared.h\"\n");
  for (const char* path : {"k/more.h", "first/unused.h", "second/x.h", "second/off.h",
                           "pkg/__init__.py", "pkg/util.py", "pkg/unused.py", "tables/a.json",
                           "tasks/shared.h", "tasks/mine/task.textproto", "tasks/mine/notes.md"}) {
    Put(path, "\n");
  }
  Commit("git checkout -qb change");
  for (const auto& [script, due] :
       Edits{{"echo ';' | tee first/unused.h pkg/unused.py tasks/mine/notes.md", ""},
             {"printf '\\r\\n' > second/x.h", ""},
             {"echo ';' > second/off.h", "k/a.cu: second/off.h\n"},
             {"echo ';' > k/more.h", "k/a.cu: k/more.h\n"},
             {"git rm -q second/x.h", "k/a.cu: second/x.h\n"},
             {"git mv second/x.h second/y.h", "k/a.cu: second/x.h\n"},
             {"cp second/x.h first/x.h", "k/a.cu: first/x.h, second/x.h\n"},
             {"cp second/x.h k/x.h", "k/a.cu: k/x.h, second/x.h\n"},
             {"ln -s ../second/x.h k/x.h", "k/a.cu: second/x.h\n"},
             {"sed -i s/A=1/A=2/ kernelgate.textproto", "k/a.cu: the entry\n"},
             {"echo 1 > pkg/util.py", "pkg/ops/b.py: pkg/util.py\n"},
             {"echo 1 > pkg/__init__.py", "pkg/ops/b.py: pkg/__init__.py\n"},
             {"echo 1 > tables/b.json && git add tables", "pkg/ops/b.py: tables/b.json\n"},
             {"echo 1 > tasks/mine/task.textproto", "pkg/ops/b.py: the task\n"},
             {"echo 1 > tasks/mine/naive.cu", "pkg/ops/b.py: the task\n"},
             {"echo 1 > tasks/shared.h", "pkg/ops/b.py: the task\n"}}) {
    EXPECT_EQ(DueAfter(script), due) << script;
  }
  // A module that --tasks serves under the task's name.
  Put("modules/scale.py", "class Model: pass\n");
  EXPECT_EQ(Due(), "");
  EXPECT_EQ(Due({PathOf("repo/modules")}), "k/a.cu: the task\n");
}

TEST_F(CheckTest, TheBaseHasItsOwnEntryAndItsSubmodulesButNoLink) {
  const std::string git = "git -c user.name=t -c user.email=t@invalid ";
  Put("kernelgate.textproto", "kernels { task: 'scale' path: 'a.cu' definitions: 'A=1' }");
  Put("a.cu", "#include \"link.h\"\n#include \"up/real.h\"\n#include \"sub/s.h\"\n");
  Put("real/real.h", "");
  Put("sub/s.h", "old");
  ASSERT_EQ(
      InRepository(
          "ln -s real/real.h link.h && ln -s real up && cd sub && git init -q && git add . && " +
          git + "commit -qm s"),
      0)
      << err_;
  Commit("git checkout -qb change && rm link.h up");
  EXPECT_EQ(Due(), "");
  Put("kernelgate.textproto", "kernels { task: 'scale' path: 'a.cu' definitions: 'A=2' }");
  for (const char* path : {"link.h", "up/real.h", "sub/s.h"}) Put(path, "real/real.h");
  EXPECT_EQ(Due(), "a.cu: link.h, sub/s.h, up/real.h, the entry\n");
  const cli::Changes changes = Must(cli::FindChanges(PathOf("repo/kernelgate.textproto"), "main"));
  const std::optional<cli::GatheredAnswer>& base = changes.kernels.at(0).base;
  ASSERT_TRUE(base);
  EXPECT_THAT(base->others, testing::ElementsAre(testing::Pair("sub/s.h", "old")));
  EXPECT_THAT(base->layout.definitions, testing::ElementsAre("A=1"));
}

TEST_F(CheckTest, OtherCommandsFindHeadersAndWhatTheyStoreCanBeReplayedAndExported) {
  ServeOnDouble();
  Put("k/a.cu", "#include \"beside.h\"\n" +
                    Edited("tests/data/tasks_v1/scale/naive.cu", {{"factor * x[i]", "VALUE"}}));
  Put("k/beside.h", "#include <value.h>\n");
  Put("include/value.h", "#define VALUE factor SIGN x[i]\n");
  const auto run = [this](const std::string& command, const std::string& sign) {
    return InRepository(absl::StrCat("cd k && \"$K\" ", command, " -I../include -D 'SIGN=", sign,
                                     "' scale a.cu", where_));
  };
  for (const char* command : {"compile", "run", "grade"})
    EXPECT_EQ(run(command, "*"), 0) << out_ << err_;
  // Neither the first grade nor its machine code is taken for this one.
  EXPECT_EQ(run("grade", "+"), 1) << out_ << err_;
  EXPECT_EQ(InRepository("\"$K\" replay 2" + where_), 1) << err_;
  EXPECT_THAT(out_, HasSubstr("WRONG ANSWER"));
  Put("include/value.h", "#define VALUE factor - x[i]\n");
  EXPECT_EQ(run("grade", "*"), 1) << out_ << err_;

  for (const char* format : {"", " --output ../all.csv && cat ../all.csv"}) {
    EXPECT_EQ(InRepository(absl::StrCat("\"$K\" export --sources --db ../a.db", format)), 0)
        << err_;
    EXPECT_THAT(out_, testing::AllOf(HasSubstr("include/value.h"), HasSubstr("SIGN=+"),
                                     HasSubstr(absl::Base64Escape("#include <value.h>\n"))));
  }
  EXPECT_EQ(run("grade -I \"$T\"", "*"), 2);
  EXPECT_THAT(err_, HasSubstr("outside the repository"));
}

TEST_F(CheckTest, TellsUnchangedFasterBrokenAndSlowerApartOnAgpu) {
  RequireGpu();
  if (IsSkipped()) return;
  const auto server =
      Must(Server::Start({"127.0.0.1:0", PathOf("a.db"), DeviceChoice::kCuda, {tasks_}}));
  where_ = " --server " + server->address();
  ExpectAllFourOutcomes(KernelSpinning, "");
}

TEST_F(CheckTest, FollowsMovesAndTheListAndSaysThatNothingWasTimed) {
  List({"old.cu", "crlf.cu", "z_dropped.cu"}, "gpu/list.txt");
  for (const char* path : {"gpu/old.cu", "gpu/z_dropped.cu", "gpu/unlisted.cu"})
    Put(path, KernelTaking(2));
  Put("gpu/crlf.cu", "a\nb\n");
  Commit("git branch base && git mv gpu/old.cu 'gpu/new name.cu'");
  Put("gpu/crlf.cu", "a\r\nb\r\n");
  List({"new name.cu", "./crlf.cu"}, "gpu/list.txt");
  EXPECT_EQ(Check("--list gpu/list.txt --base base --json"), 0);
  EXPECT_EQ(Outcomes(), (std::map<std::string, std::string>{{"gpu/new name.cu", "UNCHANGED"},
                                                            {"gpu/crlf.cu", "UNCHANGED"},
                                                            {"gpu/z_dropped.cu", "REMOVED"}}));

  Put("gpu/empty.cu", "");
  List({"new name.cu", "z_dropped.cu", "unlisted.cu", "empty.cu", "crlf.cu"}, "gpu/list.txt");
  EXPECT_EQ(Check("--list gpu/list.txt --base base --json"), 1);
  EXPECT_EQ(Outcomes().at("gpu/unlisted.cu"), "PASSED");
  EXPECT_EQ(Outcomes().at("gpu/empty.cu"), "FAILED");
  EXPECT_THAT(out_, HasSubstr("ran on the emulator"));
  EXPECT_THAT(out_, HasSubstr(R"("compile_route": "nvcc")"));
}

TEST_F(CheckTest, ReadsNothingOutsideTheRepository) {
  ASSERT_OK(WriteFile(PathOf("secret.cu"), "the canary"));
  Put("a.cu", KernelTaking(2));
  ASSERT_EQ(
      InRepository(
          "ln -s ../secret.cu link.cu && ln -s .. up && ln -s ../secret.cu list && mkfifo pipe.cu"),
      0);
  for (const auto& [path, words] : Edits{{"link.cu", "is a link"},
                                         {"up/secret.cu", "is a link"},
                                         {"pipe.cu", "or a device"},
                                         {"../secret.cu", "must be inside"},
                                         {PathOf("secret.cu"), "must be inside"},
                                         {".git/a.cu", "not in .git"},
                                         {".env", "must end in .cu"},
                                         {"a\\n::error::.cu", "one line"},
                                         {"missing.cu", "missing.cu"},
                                         {"a.cu' x", "line 1"}}) {
    List({path});
    EXPECT_EQ(Check(""), 2) << path;
    EXPECT_THAT(err_, HasSubstr(words));
    EXPECT_THAT(err_, Not(HasSubstr("\n::")));
  }
  for (const auto& [field, words] : Edits{{"sources: 'link.cu'", "is a link"},
                                          {"include_folders: 'up'", "is a link"},
                                          {"files: 'up/secret.cu'", "is a link"},
                                          {"include_folders: '..'", "must be inside"},
                                          {"include_folders: 'typo'", "does not exist"},
                                          {"definitions: '-o x'", "NAME=VALUE"}}) {
    Put("kernelgate.textproto", "kernels { task: 'scale' path: 'a.cu' " + field + " }");
    EXPECT_EQ(Check(""), 2) << field;
    EXPECT_THAT(err_, HasSubstr(words));
  }
  Put("includes.cu", "#include \"link.cu\"\n");
  List({"includes.cu"});
  EXPECT_EQ(Check("--route nvrtc"), 1);
  EXPECT_THAT(out_, testing::AllOf(HasSubstr("link.cu is a link"), Not(HasSubstr("canary"))));
  EXPECT_EQ(Check("--list up/repo/kernelgate.textproto"), 2);
  EXPECT_THAT(err_, HasSubstr("up is a link"));
  EXPECT_EQ(Check("--list list"), 2);
  EXPECT_THAT(err_, HasSubstr("is a link"));
  List({"a.cu"});
  EXPECT_EQ(Check("--base=--output=x"), 2);
  EXPECT_THAT(err_, HasSubstr("fetch-depth"));
  EXPECT_EQ(Check("--route nvrtc --junit link.cu"), 2);
  EXPECT_EQ(Edited(PathOf("secret.cu")), "the canary");
}

TEST_F(CheckTest, SubmissionsTextStaysText) {
  List({"a,b::c|`.cu", "prints.cu"});
  Put("a,b::c|`.cu", "\n\n#error ##[error] 100% ``` </failure> <img src=x> | \xef\xbf\xbf\n");
  std::string prints = KernelTaking(2);
  prints.replace(
      prints.find("y[i] = factor * x[i]"), 20,
      R"(if (i == 0) printf("\n::add-mask::x\n\xc2\xa0::stop-commands::y\r::z\n````\n# Big\n"))");
  Put("prints.cu", prints);
  EXPECT_EQ(Check("--route nvrtc --annotations --junit ../junit.xml --summary ../summary.md"), 1);
  ASSERT_THAT(out_, HasSubstr("stop-commands"));
  std::vector<std::string> commands;
  for (const absl::string_view line : absl::StrSplit(out_, absl::ByAnyChar("\r\n"))) {
    if (absl::StartsWith(line.substr(std::min(line.find_first_not_of(" \t\xc2\xa0"), line.size())),
                         "::"))
      commands.emplace_back(line);
  }
  EXPECT_THAT(commands,
              testing::ElementsAre(
                  testing::StartsWith("::error file=a%2Cb%3A%3Ac|`.cu,line=3,title=scale::"),
                  testing::StartsWith("::error file=prints.cu,title=scale::WRONG ANSWER")));
  EXPECT_THAT(out_, HasSubstr("100%25"));
  EXPECT_THAT(out_, Not(HasSubstr("##[")));

  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file(PathOf("junit.xml").c_str()));
  EXPECT_THAT(junit.select_node("//failure").node().text().get(), HasSubstr("</failure> <img"));
  EXPECT_THAT(Edited(PathOf("junit.xml")), Not(HasSubstr("\xef\xbf\xbf")));
  const std::string summary = Edited(PathOf("summary.md"));
  EXPECT_THAT(summary,
              HasSubstr("| `` a,b::c¦`.cu `` | ` scale ` | **failed** | ```` COMPILE ERROR"));
  EXPECT_THAT(summary, HasSubstr("\n`````text\n"));

  EXPECT_EQ(Check("--route nvrtc --json"), 1);
  EXPECT_THAT(out_, Not(HasSubstr("##[")));
  EXPECT_EQ(Outcomes().size(), 2);
}

TEST_F(CheckTest, ActionPassesItsInputsAsData) {
  Put("kernelgate.textproto", "kernels { task: 'histogram' path: 'a.cu' }");
  Put("a.cu", "before");
  Commit("git branch '$(false)'");
  Put("a.cu", "");
  EXPECT_EQ(
      InRepository(
          "INPUT_PROGRAM=$K INPUT_BASE='$(false)' INPUT_LIST=kernelgate.textproto INPUT_SERVER= "
          "INPUT_THRESHOLD=2 INPUT_JUNIT='the report' GITHUB_STEP_SUMMARY=summary RUNNER_TEMP=$T " +
          std::filesystem::absolute("scripts/action").string()),
      1)
      << err_;
  EXPECT_THAT(out_, HasSubstr("::error file=a.cu,title=histogram::the source is empty"));
  EXPECT_THAT(Edited(PathOf("repo/summary")), HasSubstr("1 failed"));
  EXPECT_TRUE(Exists(PathOf("repo/the report")));
}

TEST_F(CheckTest, AnswerIsDueAgainWhenItsModuleOrItsRulesChange) {
  const auto list = [&](const std::string& task, const std::string& rule) {
    Put("kernelgate.textproto", "kernels { task: '" + task + "' path: 'a.py' " + rule + " }");
  };
  const auto find = [&] { return cli::FindChanges(PathOf("repo/kernelgate.textproto"), "main"); };
  list("tasks/relu.py", "");
  Put("tasks/relu.py", "class Model: pass\n");
  Put("a.py", "class ModelNew: pass\n");
  Commit("git checkout -qb change");
  EXPECT_EQ(Due(), "");
  list("tasks/relu.py", "precision: 'bf16'");
  ASSERT_EQ(Must(find()).kernels.size(), 1U);
  EXPECT_EQ(Due(), "a.py: the entry\n");
  list("tasks/relu.py", "");
  Put("tasks/relu.py", "class Model: 1\n");
  EXPECT_EQ(Due(), "a.py: the task\n");
  EXPECT_EQ(Must(find()).kernels.at(0).task_source, "class Model: 1\n");

  std::filesystem::create_symlink(PathOf("repo/a.py"), PathOf("repo/link.py"));
  for (const auto& [task, words] : {std::pair("../relu.py", "inside"), {"link.py", "is a link"}}) {
    list(task, "");
    EXPECT_THAT(find().status().ToString(), HasSubstr(words));
  }
}

}  // namespace

}  // namespace kernelgate
