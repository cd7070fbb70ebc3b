// How long one request takes.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "clients/cli/bench/driver.h"

namespace kernelgate::cli {
namespace {

template <typename Measure>
double MedianOver(const std::vector<Arrival>& arrivals, Measure measure) {
  std::vector<double> values;
  values.reserve(arrivals.size());
  for (const Arrival& arrival : arrivals) values.push_back(measure(arrival));
  return MedianOf(values);
}

double ReplyTime(const Arrival& arrival) { return arrival.seconds; }
double DeviceTime(const Arrival& arrival) { return arrival.grade.phases().device(); }

absl::StatusOr<std::vector<Arrival>> InTurn(BenchDriver& driver, int count,
                                            const std::string& source, v1::Verdict verdict,
                                            const std::string& route = "") {
  std::vector<Arrival> arrivals;
  while (std::ssize(arrivals) < count) {
    v1::GradeSourceRequest request = driver.New("rmsnorm", source);
    request.set_route(route);
    KG_ASSIGN_OR_RETURN(arrivals.emplace_back(), driver.One(request, verdict));
  }
  return arrivals;
}

}  // namespace

void AddPhases(BenchDriver& driver, const char* section, const std::vector<Arrival>& arrivals) {
  const auto add = [&](const char* name, double (*seconds)(const v1::Grade&)) {
    driver.Add(section, absl::StrCat("  ", name),
               1000 * MedianOver(arrivals, [&](const Arrival& one) { return seconds(one.grade); }),
               "ms");
  };
  add("in the queue", [](const v1::Grade& grade) { return grade.phases().queue(); });
  add("gate 1", [](const v1::Grade& grade) { return grade.gates(0).seconds(); });
  add("waiting for the device",
      [](const v1::Grade& grade) { return grade.phases().device_wait(); });
  add("gate 2", [](const v1::Grade& grade) { return grade.gates(1).seconds(); });
  add("gate 3", [](const v1::Grade& grade) { return grade.gates(2).seconds(); });
  add("the baseline", [](const v1::Grade& grade) { return grade.phases().baseline(); });
}

absl::Status BenchLatency(BenchDriver& driver) {
  KG_ASSIGN_OR_RETURN(const std::string source, driver.Solution("rmsnorm", "fast.cu"));
  KG_ASSIGN_OR_RETURN(const auto arrivals,
                      InTurn(driver, driver.Count(20), source, v1::VERDICT_PASSED));
  driver.Add("latency", "rmsnorm, request to reply", MedianOver(arrivals, ReplyTime), "s",
             absl::StrCat("median of ", arrivals.size(), " new sources in turn"));
  AddPhases(driver, "latency", arrivals);
  driver.Add(
      "latency", "  storing and replying",
      1000 * MedianOver(arrivals,
                        [](const Arrival& one) { return one.seconds - one.grade.seconds(); }),
      "ms");
  return absl::OkStatus();
}

absl::Status BenchFailures(BenchDriver& driver) {
  KG_ASSIGN_OR_RETURN(const Task* task, driver.catalog().Find("rmsnorm"));
  const std::string idle = absl::StrCat("#include <cuda_bf16.h>\n__global__ void idle() {}\n",
                                        task->Declaration(), " { idle<<<1, 1, 0, stream>>>(); }\n");
  KG_ASSIGN_OR_RETURN(const auto wrong,
                      InTurn(driver, driver.Count(20), idle, v1::VERDICT_WRONG_ANSWER));
  driver.Add("failures", "wrong on its first shape, device time",
             1000 * MedianOver(wrong, DeviceTime), "ms", "beyond its context");
  driver.Add("failures", "wrong on its first shape, request to reply", MedianOver(wrong, ReplyTime),
             "s");

  KG_ASSIGN_OR_RETURN(const std::string source, driver.Solution("rmsnorm", "fast.cu"));
  const bool amd = driver.environment().device_kind() == v1::DEVICE_KIND_HIP;
  for (const std::string route : {amd ? "hiprtc" : "nvrtc", ""}) {
    KG_ASSIGN_OR_RETURN(const auto broken, InTurn(driver, driver.Count(5), source + "\ntypo x;",
                                                  v1::VERDICT_COMPILE_ERROR, route));
    driver.Add("failures",
               "a compile error, " + (route.empty() ? "default route" : "route " + route),
               MedianOver(broken, ReplyTime), "s",
               absl::StrCat("decided by ", broken[0].grade.environment().compile_route(), ", with ",
                            1000 * MedianOver(broken, DeviceTime), " ms of device time"));
  }
  return absl::OkStatus();
}

absl::Status BenchNaive(BenchDriver& driver) {
  std::vector<v1::GradeSourceRequest> requests;
  for (const auto& [name, task] : driver.catalog().tasks())
    requests.push_back(driver.New(name, task.naive_source));
  KG_ASSIGN_OR_RETURN(std::vector<Arrival> all, driver.Batch(requests));
  const auto own_time = [](const Arrival& one) {
    return one.grade.gates(0).seconds() + DeviceTime(one);
  };
  std::sort(all.begin(), all.end(),
            [&](const Arrival& a, const Arrival& b) { return own_time(a) > own_time(b); });
  driver.Add("naive", "device time of a naive solution", MedianOver(all, DeviceTime), "s",
             absl::StrCat("median of ", all.size(), " tasks"));
  for (size_t i = 0; i < 3 && i < all.size(); ++i) {
    KG_ASSIGN_OR_RETURN(const Task* task, driver.catalog().Find(all[i].grade.task()));
    KG_ASSIGN_OR_RETURN(const Arrival alone,
                        driver.One(driver.New(task->name, task->naive_source)));
    driver.Add("naive", task->name + ", request to reply", alone.seconds, "s",
               "one of the three slowest, graded again alone");
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::cli
