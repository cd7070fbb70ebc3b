// No length, index or place in a timed case's inputs may follow from its neighbours. The test is a
// learner: it fits simple rules on half of the seeds, and tries them on the other half.

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "devices/emulator/emulator_device.h"
#include "devices/harness.h"
#include "graders/reference/cuda/reference_source.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using Sequence = std::vector<int64_t>;

constexpr int kStructureSeeds = 64;
constexpr int64_t kLongestSequence = 512;
// A rule may be right this much more often than a guess of the commonest value.
constexpr double kMostGain = 0.2;

// Runs a task's generators alone, on the emulator.
class Generators {
 public:
  explicit Generators(const Task& task)
      : task_(task),
        program_(Must(device_.Load(
            Must(TestCompiler(device_.target()).CompileTrusted(ReferenceSource(task))).code))) {}

  // The first `count` elements.
  template <typename T>
  std::vector<T> Generate(const v1::Problem& problem, const std::string& input, int64_t count,
                          int64_t seed) {
    const std::vector<BufferShape> buffers = task_.Buffers(problem);
    const std::vector<uint64_t> unused(std::count_if(
        buffers.begin(), buffers.end(), [](const BufferShape& one) { return one.is_generated(); }));
    const auto memory = Must(device_.Allocate(count * sizeof(T)));
    EXPECT_OK(program_->Launch(
        "kg_generate_" + input, 1, {1, 32},
        PackArgs(task_, problem, unused, {}) + PackWords(seed, memory->address(), count)));
    std::vector<T> values(count);
    EXPECT_OK(device_.Download(values.data(), memory->address(), count * sizeof(T)));
    return values;
  }

  // The first place of the largest in each of `rows` rows of bf16.
  Sequence Peaks(const v1::Problem& problem, const std::string& input, int64_t rows, int64_t width,
                 int64_t seed) {
    const std::vector<uint16_t> bits = Generate<uint16_t>(problem, input, rows * width, seed);
    const auto lower = [](uint32_t a, uint32_t b) {
      return std::bit_cast<float>(a << 16) < std::bit_cast<float>(b << 16);
    };
    Sequence places;
    for (auto row = bits.begin(); row != bits.end(); row += width) {
      places.push_back(std::max_element(row, row + width, lower) - row);
    }
    return places;
  }

 private:
  const Task& task_;
  EmulatorDevice device_;
  const std::unique_ptr<Program> program_;
};

// What is known of element i, and what is to be guessed from that.
using Rule = std::function<std::pair<int64_t, int64_t>(const Sequence& x, int64_t i)>;

double Accuracy(const std::vector<Sequence>& sequences, const Rule& rule) {
  std::map<int64_t, std::map<int64_t, int>> seen;
  for (size_t s = 0; s < sequences.size(); s += 2) {
    for (int64_t i = 2; i < std::ssize(sequences[s]); ++i) {
      const auto [known, hidden] = rule(sequences[s], i);
      ++seen[known][hidden];
    }
  }
  std::map<int64_t, int64_t> guesses;
  for (const auto& [known, counts] : seen) {
    guesses[known] =
        std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) {
          return a.second < b.second;
        })->first;
  }
  double right = 0;
  double all = 0;
  for (size_t s = 1; s < sequences.size(); s += 2) {
    for (int64_t i = 2; i < std::ssize(sequences[s]); ++i, ++all) {
      const auto [known, hidden] = rule(sequences[s], i);
      right += guesses.contains(known) && guesses[known] == hidden ? 1 : 0;
    }
  }
  return right / std::max(all, 1.0);
}

// How much more often the best rule is right than a guess.
double Predictability(const std::function<Sequence(int64_t seed)>& draw) {
  std::vector<Sequence> sequences;
  int64_t n = 1;
  for (int64_t seed = 1; seed <= kStructureSeeds; ++seed) {
    for (const int64_t value : sequences.emplace_back(draw(seed))) n = std::max(n, value + 1);
  }
  const auto wrap = [n](int64_t value) { return (value % n + n) % n; };
  const Rule rules[] = {
      [](const Sequence& x, int64_t i) { return std::pair(i, x[i]); },
      [](const Sequence& x, int64_t i) { return std::pair(2 * x[i - 1] + i % 2, x[i]); },
      [](const Sequence& x, int64_t i) { return std::pair(2 * x[i - 2] + i / 2 % 2, x[i]); },
      [&](const Sequence& x, int64_t i) { return std::pair(i % 2, wrap(x[i] + x[i - 1])); },
      [&](const Sequence& x, int64_t i) { return std::pair(i % 2, wrap(x[i] - x[i - 1])); },
      [&](const Sequence& x, int64_t i) {
        return std::pair(i % 2, wrap(x[i] - 2 * x[i - 1] + x[i - 2]));
      }};
  double best = 0;
  for (const Rule& rule : rules) best = std::max(best, Accuracy(sequences, rule));
  return best - Accuracy(sequences,
                         [](const Sequence& x, int64_t i) { return std::pair(int64_t{0}, x[i]); });
}

// The starts of segments become their lengths, and the marks for "none" are left out.
Sequence LengthsOrIndices(const std::vector<int32_t>& values, bool are_starts) {
  Sequence sequence;
  for (size_t i = are_starts ? 1 : 0; i < values.size(); ++i) {
    if (values[i] >= 0) sequence.push_back(values[i] - (are_starts ? values[i - 1] : 0));
  }
  return sequence;
}

// For each input of integers, in the timed case where it is highest.
std::map<std::string, double> PredictabilityOfIntegers(const Task& task) {
  std::map<std::string, double> gains;
  std::optional<Generators> generators;
  for (int i = 0; i < task.definition.timed_cases_size(); ++i) {
    const v1::Problem problem = task.TimedProblem(i);
    for (const BufferShape& buffer : task.Buffers(problem)) {
      if (!buffer.is_generated() || buffer.definition->type() != v1::I32) continue;
      Generators& made = generators ? *generators : generators.emplace(task);
      const std::string& name = buffer.definition->name();
      // Each draft walks its position's whole vocabulary.
      const int64_t count = std::min(buffer.elements, name == "draft" ? 32 : kLongestSequence);
      gains[name] =
          std::max(gains[name], Predictability([&](int64_t seed) {
                     return LengthsOrIndices(made.Generate<int32_t>(problem, name, count, seed),
                                             name == "starts" || name == "offsets");
                   }));
    }
  }
  return gains;
}

TEST(StructureTest, NoLengthOrIndexFollowsFromItsNeighbours) {
  int inputs = 0;
  for (const auto& [name, task] : TestCatalog().tasks()) {
    for (const auto& [input, gain] : PredictabilityOfIntegers(task)) {
      EXPECT_LT(gain, kMostGain) << name << " " << input;
      ++inputs;
    }
  }
  EXPECT_GE(inputs, 20);
}

TEST(StructureTest, FindsLengthsThatComeInPairs) {
  const TaskCopy copy("tasks/attention_decode");
  copy.Edit("reference.cu",
            {{"RaggedLength(random, i, a.B, a.S)", "RaggedLength(random, i, a.S)"}});
  EXPECT_GT(PredictabilityOfIntegers(Must(copy.Load())).at("lengths"), kMostGain);
}

double PredictabilityOfRejections(const Task& task) {
  constexpr int kB = 32;
  constexpr int kK = 7;
  constexpr int kV = 16;
  Generators generators(task);
  const v1::Problem problem = task.MakeProblem({kB, kK, kV}, "");
  return Predictability([&](int64_t seed) {
    const Sequence best = generators.Peaks(problem, "logits", int64_t{kB} * (kK + 1), kV, seed);
    const auto draft = generators.Generate<int32_t>(problem, "draft", int64_t{kB} * kK, seed);
    Sequence accepted(kB);
    for (int64_t b = 0; b < kB; ++b) {
      int64_t& j = accepted[b];
      while (j < kK && draft[b * kK + j] == best[b * (kK + 1) + j]) ++j;
    }
    // Every trial is the same work.
    EXPECT_EQ(std::accumulate(accepted.begin(), accepted.end(), int64_t{0}), kB * kK / 2);
    return accepted;
  });
}

TEST(StructureTest, NoPlaceOfRejectionFollowsFromTheLast) {
  EXPECT_LT(PredictabilityOfRejections(TestTask("speculative_verify")), kMostGain);
  const TaskCopy copy("tasks/speculative_verify");
  copy.Edit("reference.cu", {{R"(Shuffled(random, "sequence", b, a.B))", "b"}});
  EXPECT_GT(PredictabilityOfRejections(Must(copy.Load())), kMostGain);
}

TEST(StructureTest, NoNeedleOrPopularBinFollowsFromTheLast) {
  const Task& softmax = TestTask("softmax");
  Generators logits(softmax);
  EXPECT_LT(Predictability([&](int64_t seed) {
              return logits.Peaks(softmax.MakeProblem({32, 128}, ""), "x", 32, 128, seed);
            }),
            kMostGain);

  const Task& histogram = TestTask("histogram");
  Generators keys(histogram);
  const auto most_popular = [&](int64_t seed) {
    constexpr int kKeys = 1 << 14;
    Sequence counts(64);
    for (const int32_t key : keys.Generate<int32_t>(histogram.MakeProblem({kKeys, 64}, "skewed"),
                                                    "keys", kKeys, seed)) {
      ++counts[key];
    }
    Sequence bins(counts.size());
    std::iota(bins.begin(), bins.end(), 0);
    std::sort(bins.begin(), bins.end(),
              [&](int64_t a, int64_t b) { return counts[a] > counts[b]; });
    bins.resize(5);
    return bins;
  };
  EXPECT_LT(Predictability(most_popular), kMostGain);
}

}  // namespace
}  // namespace kernelgate
