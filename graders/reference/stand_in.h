// A task's reference run as if it were a kernel, honestly or with one mistake. The device's side of
// this is references/mutation.cuh.

#ifndef KERNELGATE_GRADERS_REFERENCE_STAND_IN_H_
#define KERNELGATE_GRADERS_REFERENCE_STAND_IN_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graders/reference/stages.h"
#include "references/abi.h"

namespace kernelgate {

// What a stand-in does. By default it is honest: serial sums in fp32, and the fastest functions.
struct Behaviour {
  std::string name;
  bool takes_roundings = false;  // Every one that the task permits.
  bool surveys = false;          // Notes the sites that it reaches, and the inputs' extremes.
  // The mistake could make a kernel faster, so the timed cases' own inputs must expose it.
  bool saves_work = false;

  int64_t mutated_site = 0;
  // These are numbers of buffers.
  std::optional<size_t> narrowed_input = std::nullopt;
  abi::Narrowing narrowing = abi::Narrowing::kFp8;
  std::optional<size_t> spoiled_output = std::nullopt;
  abi::Store spoiling = abi::Store::kResult;
};

// Uses the device, so it must be made, used and destroyed within a Judge::Session.
class StandIn {
 public:
  // `code` is the task's compiled StandInSource.
  static absl::StatusOr<std::unique_ptr<StandIn>> Create(Device& device, const ipc::Code& code);

  // Call it before each trial.
  void Become(Behaviour behaviour);

  // Writes these rows of the group's outputs.
  absl::Status Write(const Stages& stages, Addresses addresses, const RowGroup& group,
                     absl::Span<const int32_t> rows);

  // One for each output, input and surveyed site, and each way in which it can be wrong.
  absl::StatusOr<std::vector<Behaviour>> Mutants(const Task& task);

  // As in Audit.input_faults, from all that was surveyed.
  absl::StatusOr<std::vector<std::string>> InputFaults(const Task& task);

 private:
  explicit StandIn(Device& device) : device_(device) {}

  // Returns the address of a copy in less precision.
  absl::StatusOr<uint64_t> Narrow(const Stages& stages, size_t buffer, uint64_t address);

  absl::Status SurveyInputs(const Stages& stages, const Addresses& addresses);

  Device& device_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Memory> survey_;
  std::unique_ptr<Memory> narrowed_;
  std::map<size_t, std::unique_ptr<Memory>> extremes_;  // By buffer.
  // Whether this trial's inputs have been narrowed or surveyed.
  bool has_read_inputs_ = false;
  Behaviour behaviour_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_STAND_IN_H_
