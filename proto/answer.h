// Makes and reads the message that holds submitted code.

#ifndef KERNELGATE_PROTO_ANSWER_H_
#define KERNELGATE_PROTO_ANSWER_H_

#include <string>
#include <utility>

#include "kernelgate/ipc/grade_spec.pb.h"

namespace kernelgate {

inline ipc::Answer OneFileAnswer(std::string name, std::string contents) {
  ipc::Answer answer;
  ipc::Answer::File& file = *answer.add_files();
  file.set_name(std::move(name));
  file.set_contents(std::move(contents));
  return answer;
}

// The file that defines `solve`. For an answer with no files, its name and contents are empty.
inline const ipc::Answer::File& FirstFileOf(const ipc::Answer& answer) {
  return answer.files().empty() ? ipc::Answer::File::default_instance() : answer.files(0);
}

}  // namespace kernelgate

#endif  // KERNELGATE_PROTO_ANSWER_H_
