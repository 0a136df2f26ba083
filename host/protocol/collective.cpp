#include "host/protocol/collective.hpp"
#include "host/base/bytes.hpp"

namespace scree::detail {
namespace {

constexpr u32 kDirectStep = 200;  // Direct parts bear this step number, which no schedule uses.

void concatenate(Bytes& lower, const Bytes& upper) { append(lower, upper); }

}  // namespace

Collective::Collective(MessageExchange& exchange, u32 pe, const Schedule& schedule, u64 position, Plan plan)
    : exchange_(exchange), pe_(pe), position_(position), plan_(std::move(plan)), steps_(schedule) {
  if (!plan_.merge) plan_.merge = concatenate;
  for (DirectPart& part : plan_.outgoing) {
    exchange_.send({part.peer, kDirectStep, position_, plan_.call, std::move(part.data)});
  }
}

std::optional<CollectiveMessage> Collective::take(u32 peer, u32 step) {
  std::optional<CollectiveMessage> message = exchange_.take(peer, position_, step);
  if (!message || message->call == plan_.call) return message;
  throw Error(describe_disagreement(pe_, plan_.call, peer, message->call));
}

bool Collective::advance() {
  using Action = Step::Action;
  for (; !steps_.empty(); steps_ = steps_.subspan(1)) {
    const Step& step = steps_.front();
    if (step.action != Action::merge && step.action != Action::replace) {
      CollectiveMessage message{step.peer, step.number, position_, plan_.call, {}};
      if (step.action == Action::hand_over) message.data.swap(plan_.data);
      if (step.action == Action::send && step.peer != informant_) message.data = plan_.data;
      exchange_.send(std::move(message));
      continue;
    }
    std::optional<CollectiveMessage> message = take(step.peer, step.number);
    if (!message) return false;
    if (plan_.broadcast) {
      if (!message->data.empty()) plan_.data.swap(message->data), informant_ = step.peer;
      continue;
    }
    if (step.peer_is_lower || step.action == Action::replace) plan_.data.swap(message->data);
    if (step.action == Action::merge) plan_.merge(plan_.data, message->data);
  }
  for (; next_part_ < plan_.incoming.size(); ++next_part_) {
    DirectPart& part = plan_.incoming[next_part_];
    std::optional<CollectiveMessage> message = take(part.peer, kDirectStep);
    if (!message) return false;
    part.data = std::move(message->data);
  }
  return true;
}

Bytes tagged_part(u32 pe, ByteView part) {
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
