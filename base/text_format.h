// Reads Protocol Buffers' text format.

#ifndef KERNELGATE_BASE_TEXT_FORMAT_H_
#define KERNELGATE_BASE_TEXT_FORMAT_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"

namespace kernelgate {

// INVALID_ARGUMENT has the first mistake, and its line. `places` may be null.
inline absl::Status ParseTextFormat(const std::string& text, google::protobuf::Message& message,
                                    google::protobuf::TextFormat::ParseInfoTree* places = nullptr) {
  struct FirstMistake : google::protobuf::io::ErrorCollector {
    void AddError(int line, int /*column*/, const std::string& what) override {
      if (text.empty()) text = absl::StrCat("line ", line + 1, ": ", what);
    }
    std::string text;
  } mistake;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&mistake);
  parser.WriteLocationsTo(places);
  return parser.ParseFromString(text, &message) ? absl::OkStatus()
                                                : absl::InvalidArgumentError(mistake.text);
}

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_TEXT_FORMAT_H_
