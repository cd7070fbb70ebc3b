// Branches, calls, barriers, and exchanges within a warp.

#include "devices/emulator/decoder.h"

namespace kernelgate::emulator {
namespace {

using U = uint64_t;

Operation Jump(Decoder& decoder) {
  decoder.Ignore({"uni"});
  return Branch{decoder.Label(decoder.OperandAt(0).text)};
}

Operation JumpByIndex(Decoder& decoder) {
  decoder.Ignore({"idx", "uni"});
  IndexedBranch branch = {decoder.In(0), {}};
  const Symbol* table = decoder.Declaration(decoder.OperandAt(1).text);
  if (table == nullptr) return decoder.Reject();
  for (const Token label : table->targets) branch.targets.push_back(decoder.Label(label));
  return branch;
}

std::vector<StackVariable> StackVariables(Decoder& decoder, const Operand& list) {
  std::vector<StackVariable> variables;
  for (const Operand& item : list.items) {
    const Symbol* symbol = decoder.Declaration(item.text);
    if (symbol == nullptr || symbol->variable.space != Space::kParameter) {
      decoder.Reject();
    } else {
      variables.push_back({decoder.Read(item, {}), symbol->variable.bytes});
    }
  }
  return variables;
}

// call [(results),] function [, (arguments)] [, prototype]
Operation CallFunction(Decoder& decoder) {
  decoder.Ignore({"uni"});
  Call call;
  size_t next = 0;
  if (decoder.OperandAt(0).kind == Operand::kList) {
    call.results = StackVariables(decoder, decoder.OperandAt(next++));
  }
  call.callee = decoder.In(next++);
  for (; next < decoder.operand_count(); ++next) {
    const Operand& operand = decoder.OperandAt(next);
    if (operand.kind == Operand::kList) call.arguments = StackVariables(decoder, operand);
  }
  return call;
}

Operation Leave(Decoder& decoder) {
  decoder.Ignore({"uni"});
  return Return{decoder.name() == "exit"};
}

Operation Trap(Decoder& /*decoder*/) {
  return [](Warp& warp, Mask mask) {
    warp.Halt(Stop::kFault, std::countr_zero(mask), "the code executed a trap");
  };
}

// The member mask is always the last operand.
template <typename Finish>
Collective MakeCollective(Decoder& decoder, Slot value, Finish finish) {
  return {std::string(decoder.opcode()), decoder.In(decoder.operand_count() - 1), value, finish};
}

Operation Synchronize(Decoder& decoder) {
  decoder.Ignore({"cta", "aligned"});
  if (decoder.Take("warp") && decoder.Take("sync")) {
    return MakeCollective(decoder, kZeroSlot, [](Warp&, int, Mask, const Lanes&) {});
  }
  Barrier barrier;
  size_t next = 0;
  size_t end = decoder.operand_count();
  const bool reduces = decoder.Take("red");
  const int kind = decoder.TakeOneOf({"sync", "arrive", "popc", "and", "or"});
  if (kind < 0) return decoder.Reject();
  barrier.kind = static_cast<Barrier::Kind>(kind);
  if (reduces) {
    decoder.TakeType();
    barrier.result = decoder.Out(next++);
    barrier.vote = decoder.Condition(decoder.OperandAt(--end));
  }
  barrier.id = decoder.In(next++);
  if (next < end) barrier.threads = decoder.In(next);
  return barrier;
}

Operation Shuffle(Decoder& decoder) {
  enum Mode { kUp, kDown, kButterfly, kIndex };
  const int mode = decoder.TakeOneOf({"up", "down", "bfly", "idx"});
  if (mode < 0 || !decoder.Take("sync")) return decoder.Reject();
  const Slot value = decoder.In(1, decoder.TakeType());
  const Slot out = decoder.Out(0);
  const Slot in_range_out = decoder.PairedOut(0);
  const Slot offset = decoder.In(2);
  const Slot bounds = decoder.In(3);
  return MakeCollective(decoder, value, [=](Warp& warp, int lane, Mask group, const Lanes& posted) {
    const int b = static_cast<int>(warp[offset][lane] & 31);
    const int segment = static_cast<int>(warp[bounds][lane] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>(warp[bounds][lane] & 31) & ~segment);
    const int sources[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const bool in_range = mode == kUp ? sources[mode] >= limit : sources[mode] <= limit;
    const int source = in_range ? sources[mode] : lane;
    // What an absent lane gives is undefined. All ones is a NaN, so using it does not go unseen.
    warp[out][lane] = (group >> source & 1) != 0 ? posted[source] : ~U{0};
    warp[in_range_out][lane] = in_range ? 1 : 0;
  });
}

template <typename Test>
Mask LanesWhere(Mask group, const Lanes& posted, const Test& test) {
  Mask found = 0;
  ForEachLane(group, [&](int lane) { found |= test(posted[lane]) ? Mask{1} << lane : 0; });
  return found;
}

Operation Vote(Decoder& decoder) {
  const int mode = decoder.TakeOneOf({"all", "any", "uni", "ballot"});
  if (mode < 0 || !decoder.Take("sync")) return decoder.Reject();
  decoder.TakeType();
  const Slot out = decoder.Out(0);
  const Predicate vote = decoder.Condition(decoder.OperandAt(1));
  return MakeCollective(
      decoder, vote.slot, [=](Warp& warp, int lane, Mask group, const Lanes& posted) {
        const Mask yes =
            LanesWhere(group, posted, [&](U p) { return (p % 2 == 1) != vote.negated; });
        const U answers[] = {U{yes == group}, U{yes != 0}, U{yes == group || yes == 0}, yes};
        warp[out][lane] = answers[mode];
      });
}

Operation Match(Decoder& decoder) {
  const int mode = decoder.TakeOneOf({"any", "all"});
  if (mode < 0 || !decoder.Take("sync")) return decoder.Reject();
  const Type type = decoder.TakeType();
  const Slot out = decoder.Out(0);
  const Slot all_out = decoder.PairedOut(0);
  return MakeCollective(
      decoder, decoder.In(1), [=](Warp& warp, int lane, Mask group, const Lanes& posted) {
        const U own = type.Extend(posted[lane]);
        const Mask same = LanesWhere(group, posted, [&](U v) { return type.Extend(v) == own; });
        warp[out][lane] = mode == 0 || same == group ? same : 0;
        warp[all_out][lane] = same == group ? 1 : 0;
      });
}

Operation Reduce(Decoder& decoder) {
  const int mode = decoder.TakeOneOf({"add", "min", "max", "and", "or", "xor"});
  const Type type = decoder.TakeType();
  if (mode < 0 || !decoder.Take("sync") || type.is_real()) return decoder.Reject();
  const Slot out = decoder.Out(0);
  return MakeCollective(
      decoder, decoder.In(1), [=](Warp& warp, int lane, Mask group, const Lanes& posted) {
        U a = posted[lane];
        ForEachLane(group & ~(Mask{1} << lane), [&](int other) {
          const U b = posted[other];
          const bool less = type.Less(a, b);
          const U combined[] = {a + b, less ? a : b, less ? b : a, a & b, a | b, a ^ b};
          a = combined[mode];
        });
        warp[out][lane] = a;
      });
}

Operation ActiveMask(Decoder& decoder) {
  decoder.TakeType();
  return [out = decoder.Out(0)](Warp& warp, Mask mask) {
    ForEachLane(mask, [&](int lane) { warp[out][lane] = mask; });
  };
}

}  // namespace

DecodeTable ControlInstructions() {
  return {{"bra", Jump},
          {"brx", JumpByIndex},
          {"call", CallFunction},
          {"ret", Leave},
          {"exit", Leave},
          {"trap", Trap},
          {"bar", Synchronize},
          {"barrier", Synchronize},
          {"shfl", Shuffle},
          {"vote", Vote},
          {"match", Match},
          {"redux", Reduce},
          {"activemask", ActiveMask}};
}

}  // namespace kernelgate::emulator
