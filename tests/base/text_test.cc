#include "base/text.h"

#include <gmock/gmock.h>

#include <string>

namespace kernelgate {
namespace {

TEST(PrintableTest, KeepsTheFirstAndTheLastCharacterOfEachRange) {
  const std::string text = "\t\n ~\u00a0\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff";
  EXPECT_EQ(Printable(text), text);
}

TEST(PrintableTest, ReplacesEachByteOfAControlOrOfWhatIsNotUtf8) {
  for (const std::string bytes : {
           "\x1b", "\x7f", "\xc2\x80", "\xc2\x9f",          // Controls.
           "\x80", "\xc3", "\xe2\x82", "\xf0\x9f\x98",      // Parts of characters.
           "\xc1\xbf", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf",  // Longer than they need be.
           "\xed\xa0\x80", "\xed\xbf\xbf",                  // Surrogates.
           "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80",      // Past U+10FFFF.
       }) {
    std::string replaced;
    for (size_t i = 0; i < bytes.size(); ++i) replaced += "\uFFFD";
    EXPECT_EQ(Printable(bytes), replaced) << testing::PrintToString(bytes);
    EXPECT_EQ(Printable(bytes + "z"), replaced + "z") << testing::PrintToString(bytes);
  }
}

}  // namespace
}  // namespace kernelgate
