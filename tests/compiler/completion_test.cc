#include "compiler/source/completion.h"

#include "absl/strings/str_replace.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

// In these, FILE and DRAFT stand for whole sources, and KERNEL and LAUNCHER for FILE's two halves.
std::string Spelled(const std::string& text) {
  const std::string kernel = "__global__ void k(int* x) {\n  *x = 1;\n}";
  const std::string launcher = "extern \"C\" void solve(int* x) {\n  k<<<1, 1>>>(x);\n}";
  return absl::StrReplaceAll(
      text, {{"FILE", kernel + "\n" + launcher},
             {"KERNEL", kernel},
             {"LAUNCHER", launcher},
             {"DRAFT", "__global__ void d() {}\nvoid solve() { d<<<1, 1>>>(); }"}});
}

TEST(CompletionTest, FindsTheFinalFile) {
  for (const char* text : {
           "FILE",
           "\n\nFILE\n```\nThat was it.",
           "Here:\n```cuda\nFILE\n```\nDone.",
           "```\nFILE\n```",
           "```C++ title=a.cu\nFILE\n```",
           "```cuda:a.cu\nFILE\n```",
           "~~~hip\nFILE\n~~~",
           "````cpp\nFILE\n````",
           "Here it is: ```cuda\nFILE```<|im_end|>",
           "I will use a ```cuda block as asked.\n```cuda\nFILE\n```",
           "Use ```k``` so:\n```cuda\nFILE\n```",
           "<think>\n```cuda\nDRAFT\n```\n</think>\n```cuda\nFILE\n```",
           "so the prompt opened it\n```cuda\nDRAFT\n```</think>FILE",
           "<think>```cuda\nvoid solve() {\n</think>\n```\nFILE\n```",
           "<think>```cuda\nvoid solve() { hmm </think>\n```cuda\nFILE\n```",
           "[THINK]DRAFT[/THINK]FILE",
           "<think>never closed\n```cuda\nDRAFT\n```\nbetter:\n```cuda\nFILE\n```\nor else",
           "<answer>FILE</answer>",
           "<answer>\n```cuda\nFILE\n```\n</answer>\n```cuda\nDRAFT\n```",
           "<answer>```cuda\nFILE\n```</answer> I put it in <answer> tags.",
           "<answer>DRAFT</answer> No: <answer>FILE",
           "```cuda\nDRAFT\n```\nFixed:\n```cuda\nFILE\n```\n```bash\nnvcc a.cu\n```",
           "```cuda\nFILE\n```\nUse:\n```cpp\nint main() { if (solve(x)) {} solve(x); }\n```",
           "```cuda\nFILE\n```\nIts signature:\n```cpp\nvoid solve(int* x);\n```",
           "```cuda\nFILE\n```\n```python\nsource = 1 # void solve() {}\n```",
           "```cuda\nFILE\n```\nFaster:\n```cuda\n__global__ void f() {}\nvoid solve() {\n  f<<<",
           "```cuda\nDRAFT\n```\n```cuda\nFILE",
           "```cuda\nDRAFT\n```\n```cuda\nKERNEL\n```\n```sh\nls\n```\n```cuda\nLAUNCHER\n```",
       }) {
    const std::string spelled = Spelled(text);
    EXPECT_EQ(CodeInCompletion(spelled).value_or("none"), Spelled("FILE\n")) << text;
    EXPECT_EQ(CodeInCompletion(absl::StrReplaceAll(spelled, {{"\n", "\r\n"}})).value_or("none"),
              Spelled("FILE\n"))
        << text;
  }
}

TEST(CompletionTest, RecapDoesNotReplaceTheFile) {
  const std::string file = Spelled("#include <cstdint>\nFILE\n");
  for (const char* recap : {
           "LAUNCHER",
           "// As above.\nLAUNCHER",
           "#include <cstdint>\nLAUNCHER",
           "FILE",
           "KERNEL\n```\nAnd it is launched so:\n```cpp\nLAUNCHER",
           "LAUNCHER\n```\nIt launches:\n```cpp\nKERNEL",
           "extern \"C\" void solve(...) { k<<<1, 1>>>(x); }",
           "__global__ void k(int* x) {\n  ...\n}\nLAUNCHER",
           "__global__ void k(int* x) { ... }\nLAUNCHER",
           "__global__ void k(int* x);\nvoid solve(int* x) { /* as above */ }",
       }) {
    const std::string reply = "```cuda\n" + file + "```\nIn short:\n```cpp\n" + Spelled(recap);
    EXPECT_EQ(CodeInCompletion(reply + "\n```").value_or("none"), file) << recap;
  }
}

TEST(CompletionTest, CorrectionReplacesWhatItCorrects) {
  const auto code_in = [](const std::string& first, const std::string& second) {
    return Must(
        CodeInCompletion(Spelled("```\n" + first + "\n```\nNo:\n```\n" + second + "\n```")));
  };
  EXPECT_EQ(code_in("KERNEL\nextern \"C\" void solve(int* x) { { k<<<0, 0>>>(x); } }", "LAUNCHER"),
            Spelled("FILE\n"));
  // One that only takes a line out.
  EXPECT_EQ(code_in("#include <a>\n#include <b>\nFILE", "#include <a>\nFILE"),
            Spelled("#include <a>\nFILE\n"));
  EXPECT_EQ(code_in("LAUNCHER", "KERNEL"), Spelled("FILE\n"));
}

TEST(CompletionTest, LiteralsHideNoCode) {
  for (const char* line :
       {R"(char q = '"';)", R"(char q = '\"', b = '{', s = '\\', a = '\'';)",
        R"(auto s = "a \" /* {";)", R"(auto s = "\\"; // Say "hi)", "auto s = R\"x(\")\"\n/*)x\";",
        "int n = 1'000'000, m = 1'0;", "#warning it's 5\" long"}) {
    const std::string file = line + Spelled("\nFILE\n");
    // The last block is not closed, so its braces must be seen to balance.
    EXPECT_EQ(Must(CodeInCompletion(Spelled("```cuda\nDRAFT\n```\n```cuda\n") + file)), file);
  }
}

TEST(CompletionTest, FindsTheFileInACallOfATool) {
  const std::string escaped = absl::StrReplaceAll(Spelled("FILE"), {{"\n", "\\n"}, {"\"", "\\\""}});
  for (const std::string& text : std::vector<std::string>{
           R"(<tool_call>{"name": "submit", "arguments": {"code": ")" + escaped +
               "\"}}</tool_call>",
           "```cuda\nDRAFT\n```\n```json\n{\"code\":\"" + escaped + "\"}\n```",
           "<function=submit>\n<parameter=code>\nFILE\n</parameter>\n</function>",
           "<parameter name=\"code\">DRAFT</parameter> It failed.\n```cuda\nFILE\n```"}) {
    EXPECT_EQ(CodeInCompletion(Spelled(text)).value_or("none"), Spelled("FILE\n")) << text;
  }
}

TEST(CompletionTest, LeavesTagsAndFencesInCommentsAlone) {
  const std::string code = Spelled("// Not </think>, nor ```\n/*\n * ```\n */\nFILE\n");
  EXPECT_EQ(Must(CodeInCompletion("```cuda\n" + code + "```")), code);
}

TEST(CompletionTest, GivesTheCompilerWhatThereIs) {
  EXPECT_EQ(Must(CodeInCompletion("```cuda\nvoid solve() {\n  k<<")), "void solve() {\n  k<<\n");
  EXPECT_EQ(Must(CodeInCompletion(Spelled("```\nKERNEL\n```\n```\noutput\n```"))),
            Spelled("KERNEL\n"));
}

TEST(CompletionTest, SaysWhenThereIsNoCode) {
  for (const char* text : {"", "To solve (it) {", "```cuda\n```", "```python\nFILE\n```", "```",
                           "<answer></answer>"}) {
    EXPECT_THAT(CodeInCompletion(Spelled(text)).status().ToString(), testing::HasSubstr("no CUDA"))
        << text;
  }
  EXPECT_THAT(
      CodeInCompletion(Spelled("<think>```cuda\nFILE\n```</think>As above.")).status().ToString(),
      testing::HasSubstr("after its thinking"));
}

}  // namespace
}  // namespace kernelgate
