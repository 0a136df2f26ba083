#include "host/control/mailbox.hpp"

#include "host/base/bytes.hpp"

namespace scree::detail {

Mailbox::Mailbox(ControlLink& control) : control_(control) {
  control.subscribe(ControlType::fragment, std::bind_front(&Mailbox::fragment_arrived, this));
}

void Mailbox::locate(std::string_view node) {
  node_ = 0;
  for (const char letter : node) node_ = hash_step(node_, static_cast<u8>(letter));
}

void Mailbox::send(CollectiveMessage message) {
  message.node = node_;
  outgoing_.push(std::move(message));
  posted_ = true;
}

std::optional<CollectiveMessage> Mailbox::take(u32 peer, u64 position, u32 step) {
  std::optional<CollectiveMessage> message = find({position, step, peer});
  if (message && !message->data.empty() && message->node != node_) ++node_crossings_;
  return message;
}

std::optional<CollectiveMessage> Mailbox::find(const Key& wanted) {
  while (const std::unique_ptr<CollectiveMessage> message = incoming_.pop()) {
    const Key key{message->position, message->step, message->peer};
    if (key == wanted) return std::move(*message);
    arrived_.emplace(key, std::move(*message));
  }
  auto node = arrived_.extract(wanted);
  if (!node) return std::nullopt;
  return std::move(node.mapped());
}

bool Mailbox::step() {
  constexpr u64 kFragmentBytes = kMaxControlBytes - sizeof(ControlHeader) - sizeof(FragmentHeader);
  incoming_.pump();
  while (const std::unique_ptr<CollectiveMessage> message = outgoing_.pop())
    sending_.push_back({std::move(*message)});
  if (sending_.empty()) return false;
  bool moved = false;
  sending_.remove_if([&](Partial& partial) {
    auto& [message, sent] = partial;
    do {
      const u64 bytes = std::min(kFragmentBytes, message.data.size() - sent);
      fragment_.clear();
      append(fragment_,
             bytes_of(FragmentHeader{message.call, message.node, message.step, message.data.size(), sent}));
      append(fragment_, ByteView(message.data).subspan(sent, bytes));
      if (!control_.send(message.peer, ControlType::fragment, message.position, fragment_)) return false;
      sent += bytes;
      moved = true;
    } while (sent < message.data.size());
    return true;
  });
  return moved;
}

void Mailbox::fragment_arrived(const ControlHeader& header, ByteView body) {
  const auto fragment = take_front<FragmentHeader>(body);
  const auto step = static_cast<u32>(fragment.step);
  if (fragment.total == body.size()) {
    return incoming_.push(
        {header.source, step, header.value, fragment.call, Bytes(body.begin(), body.end()), fragment.node});
  }
  const auto [at, first] = receiving_.try_emplace({header.value, step, header.source});
  auto& [message, received] = at->second;
  if (first)
    message = {header.source, step, header.value, fragment.call, Bytes(fragment.total), fragment.node};
  if (fragment.offset > message.data.size() || body.size() > message.data.size() - fragment.offset)
    throw Error("a fragment lies outside its message");
  std::copy(body.begin(), body.end(), message.data.data() + fragment.offset);
  received += body.size();
  if (received < message.data.size()) return;
  incoming_.push(std::move(message));
  receiving_.erase(at);
}

}  // namespace scree::detail
