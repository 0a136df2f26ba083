#include "host/protocol/collective.hpp"

#include <bit>

namespace scree::detail {
namespace {

constexpr u32 kFoldStep = 100, kUnfoldStep = 101, kParcelStep = 102;  // the butterfly's own are 0 to 19

}  // namespace

std::string describe(const Call& call) {
  const std::string elements = text(call.count, " elements of ", call.element_bytes, " bytes");
  switch (call.kind) {
    case Call::Kind::start: return "the Runtime's constructor";
    case Call::Kind::barrier: return "barrier()";
    case Call::Kind::broadcast: return text("broadcast() of ", elements, " from root ", call.detail);
    case Call::Kind::all_reduce: {
      const char* const operations[] = {"sum", "min", "max", "?"};
      const char* const types[] = {"unsigned", "signed", "floating-point", "?"};
      return text("all_reduce() of ", elements, " (", types[call.subject & 3], ", ",
                  operations[call.detail & 3], ")");
    }
    case Call::Kind::all_gather: return text("all_gather() of elements of ", call.element_bytes, " bytes");
    case Call::Kind::all_to_all: return text("all_to_all() of elements of ", call.element_bytes, " bytes");
    case Call::Kind::gather:
      return text("gather() of array ", call.subject, " (", elements, ") to root ", call.detail);
    case Call::Kind::array: {
      const char* const types[] = {"other", "int32", "uint32", "int64", "uint64", "float", "double", "?"};
      return text(
          "array() with a size of ", elements, " (", types[call.subject & 7], ")",
          call.detail == 0 ? " in the block layout" : text(" in a layout with pages of ", call.detail));
    }
    case Call::Kind::finish:
      if (call.count == 0) return "finish() of an epoch without handlers";
      return text("finish() of an epoch with ", call.count, " handlers (message types ", std::hex,
                  call.detail, ")");
    case Call::Kind::stop: return "the Runtime's destructor";
  }
  return "an unknown call";
}

Collective::Collective(Post& post, u32 pe, u32 n_pes, u64 position, Plan plan)
    : post_(post), pe_(pe), position_(position), plan_(std::move(plan)), steps_(schedule(pe, n_pes)) {
  if (!plan_.merge) plan_.merge = [](Bytes& lower, const Bytes& upper) { append(lower, upper); };
  for (Parcel& parcel : plan_.outgoing) {
    post_.send({parcel.peer, kParcelStep, position_, plan_.call, std::move(parcel.data)});
  }
}

std::vector<Collective::Step> Collective::schedule(u32 pe, u32 n_pes) {
  // The first 2 * extra PEs pair up, which leaves a power of two and keeps every group a range of PEs.
  const u32 players = std::bit_floor(n_pes), extra = n_pes - players;
  const bool paired = pe < 2 * extra;
  if (paired && pe % 2 == 1)
    return {{Action::send, pe - 1, kFoldStep}, {Action::replace, pe - 1, kUnfoldStep}};

  std::vector<Step> steps;
  steps.reserve(2 * static_cast<std::size_t>(std::bit_width(players)));
  if (paired) steps.push_back({Action::merge, pe + 1, kFoldStep});
  const u32 player = paired ? pe / 2 : pe - extra;
  for (u32 level = 0; 1U << level < players; ++level) {
    const u32 other = player ^ 1U << level, peer = other < extra ? 2 * other : other + extra;
    steps.push_back({Action::send, peer, level});
    steps.push_back({Action::merge, peer, level});
  }
  if (paired) steps.push_back({Action::send, pe + 1, kUnfoldStep});
  return steps;
}

std::optional<Letter> Collective::take(u32 peer, u32 step) {
  std::optional<Letter> letter = post_.take(peer, position_, step);
  if (!letter || letter->call == plan_.call) return letter;
  const auto whereabouts = [&](u32 pe, const Call& call) {
    const bool epochs_differ = letter->call.epochs != plan_.call.epochs;
    return text("PE ", pe, " is in ", describe(call),
                epochs_differ ? text(" having opened ", call.epochs, " epochs") : "");
  };
  throw Error(text("the PEs disagree on a collective call: ", whereabouts(pe_, plan_.call), ", but ",
                   whereabouts(peer, letter->call)));
}

bool Collective::advance() {
  for (; next_step_ < steps_.size(); ++next_step_) {
    const Step& step = steps_[next_step_];
    if (step.action == Action::send) {
      post_.send({step.peer, step.number, position_, plan_.call, plan_.data});
      continue;
    }
    std::optional<Letter> letter = take(step.peer, step.number);
    if (!letter) return false;
    if (step.peer < pe_) plan_.data.swap(letter->data);
    if (step.action == Action::merge) plan_.merge(plan_.data, letter->data);
  }
  for (; next_parcel_ < plan_.incoming.size(); ++next_parcel_) {
    Parcel& parcel = plan_.incoming[next_parcel_];
    std::optional<Letter> letter = take(parcel.peer, kParcelStep);
    if (!letter) return false;
    parcel.data = std::move(letter->data);
  }
  return true;
}

}  // namespace scree::detail
