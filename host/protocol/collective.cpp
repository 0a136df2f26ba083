#include "host/protocol/collective.hpp"
#include "host/base/bytes.hpp"

namespace scree::detail {
namespace {

constexpr u32 kParcelStep = 200;  // no schedule has it

void concatenate(Bytes& lower, const Bytes& upper) { append(lower, upper); }

}  // namespace

Collective::Collective(Post& post, u32 pe, const Schedule& schedule, u64 position, Plan plan)
    : post_(post), pe_(pe), position_(position), plan_(std::move(plan)), steps_(schedule) {
  if (!plan_.merge) plan_.merge = concatenate;
  for (Parcel& parcel : plan_.outgoing) {
    post_.send({parcel.peer, kParcelStep, position_, plan_.call, std::move(parcel.data)});
  }
}

std::optional<Letter> Collective::take(u32 peer, u32 step) {
  std::optional<Letter> letter = post_.take(peer, position_, step);
  if (!letter || letter->call == plan_.call) return letter;
  throw Error(describe_disagreement(pe_, plan_.call, peer, letter->call));
}

bool Collective::advance() {
  using Action = Step::Action;
  for (; !steps_.empty(); steps_ = steps_.subspan(1)) {
    const Step& step = steps_.front();
    if (step.action != Action::merge && step.action != Action::replace) {
      Letter letter{step.peer, step.number, position_, plan_.call, {}};
      if (step.action == Action::hand_over) letter.data.swap(plan_.data);
      if (step.action == Action::send && step.peer != informant_) letter.data = plan_.data;
      post_.send(std::move(letter));
      continue;
    }
    std::optional<Letter> letter = take(step.peer, step.number);
    if (!letter) return false;
    if (plan_.broadcast) {
      if (!letter->data.empty()) plan_.data.swap(letter->data), informant_ = step.peer;
      continue;
    }
    if (step.peer_is_lower || step.action == Action::replace) plan_.data.swap(letter->data);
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

Bytes signed_part(u32 pe, ByteView part) {
  Bytes bytes;
  bytes.reserve(2 * sizeof(u64) + part.size());
  append(bytes, bytes_of(u64{pe}));
  append_part(bytes, part);
  return bytes;
}

std::vector<ByteView> parts_by_pe(ByteView parts, u32 n_pes) {
  std::vector<ByteView> sorted(n_pes);
  while (!parts.empty()) {
    const auto pe = take_front<u64>(parts);
    sorted.at(pe) = take_part(parts);
  }
  return sorted;
}

}  // namespace scree::detail
