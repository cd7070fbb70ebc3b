#include "clients/cli/output/grade_report.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

namespace kernelgate::cli {
namespace {

using testing::HasSubstr;

TEST(ReportTest, ShowsInventedTimes) {
  v1::Grade grade;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
    verdict: VERDICT_PASSED environment { device: "a card" driver: "1.2" }
    timing {
      baseline: "naive" speedup: 12.34 floor_share: 0.5 time { median_us: 2000 low_us: 1990 high_us: 2040 }
      cases {
        problem { dimensions { name: "M" size: 7 } } speedup: 1.5 floor_us: 5 floor_share: 0.25
        time { median_us: 20 low_us: 19 high_us: 20.5 } baseline_time { median_us: 30 }
      }
    })",
                                                            &grade));
  const std::string report = FormatGrade(grade, Style(false));
  EXPECT_THAT(report, HasSubstr("a card (driver 1.2)"));
  EXPECT_THAT(report, HasSubstr("  case   median    95%    naive  speedup    floor  share\n"
                                "  M=7   20.0 µs  ±5.0%  30.0 µs    1.50×  5.00 µs    25%\n"));
  EXPECT_THAT(report,
              HasSubstr("PASSED  2.00 ms ±2.0%, 12.3× the speed of naive, 50% floor share"));
}

}  // namespace
}  // namespace kernelgate::cli
