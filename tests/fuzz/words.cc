#include <cctype>
#include <random>
#include <string_view>
#include <vector>

#include "tests/fuzz/targets.h"

namespace kernelgate::fuzz {
namespace {

constexpr std::string_view kEdges[] = {"0",
                                       "1",
                                       "-1",
                                       "3",
                                       "33",
                                       "65",
                                       "2147483647",
                                       "4294967295",
                                       "4294967296",
                                       "1099511627776",
                                       "9223372036854775807",
                                       "-9223372036854775808"};

// Names and numbers. A modifier has its dot, and a register its percent sign.
std::vector<std::string_view> WordsOf(std::string_view text) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  std::vector<std::string_view> words;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at++;
    if (!in_word(text[start]) && text[start] != '.' && text[start] != '%') continue;
    while (at < text.size() && in_word(text[at])) ++at;
    words.push_back(text.substr(start, at - start));
  }
  return words;
}

}  // namespace

std::string SwapWord(std::string_view text, std::string_view other, unsigned seed) {
  std::minstd_rand random(seed);
  const std::vector<std::string_view> own = WordsOf(text);
  const std::vector<std::string_view> theirs = WordsOf(other);
  if (own.empty() || theirs.empty()) return std::string(text).append(other);
  const std::string_view old = own[random() % own.size()];
  std::string_view word = kEdges[random() % std::size(kEdges)];
  for (int tries = std::isdigit(static_cast<unsigned char>(old[0])) != 0 ? 0 : 8; tries > 0;
       --tries) {
    word = theirs[random() % theirs.size()];
    if (word[0] == old[0]) break;
  }
  const bool inserts = word[0] == '.' && random() % 4 == 0;
  return std::string(text).replace(old.data() - text.data(), inserts ? 0 : old.size(), word);
}

}  // namespace kernelgate::fuzz
