// Applies one chunk of a batch: the same code for a team of lanes and for the CPU worker.
#pragma once

#include <scree/detail/element.hpp>
#include <scree/detail/link.hpp>
#include <scree/wire/batch.hpp>

namespace scree::detail {

/// Reads the columns of a run where it lies in its receive buffer.
class RunReader {
 public:
  SCREE_INLINE explicit RunReader(const Chunk& chunk)
      : head_(load_system(&chunk.head)),
        run_(pointer_from<const u8>(load_system(&chunk.run))),
        uniform_(load_system(&chunk.uniform_payload)) {}

  SCREE_INLINE Head head() const { return head_; }

  SCREE_INLINE u64 offset(u32 j) const { return load(RunShape(head_).offsets(), head_.wide(), j); }

  SCREE_INLINE u64 word(u32 j, u32 k) const {
    const RunShape shape(head_);
    return head_.has(Head::kUniform) ? uniform_ : load(shape.column(k), shape.payload_width() == 8, j);
  }

 private:
  SCREE_INLINE u64 load(u32 column, bool wide, u32 j) const {
    return wide ? load_system(reinterpret_cast<const u64*>(run_ + column) + j)
                : load_system(reinterpret_cast<const u32*>(run_ + column) + j);
  }

  Head head_;
  const u8* run_;
  u64 uniform_;
};

/// Calls `visit(element, first payload word, j)` for the team member's share of a run of messages to
/// elements.
template <u32 kInFlight, class Visit>
SCREE_INLINE void for_each_element(Team team, const Chunk& chunk, const RunReader& run, Visit visit) {
  u8* elements = pointer_from<u8>(load_system(&chunk.elements));
  const u32 bytes = load_system(&chunk.element_bytes);
  const auto element = [=](u64 offset) { return elements + offset * bytes; };
  const u32 count = run.head().count();
#ifdef __CUDA_ARCH__
  // Each load is a round trip over the bus, so several are in flight at once.
  SCREE_ROLLED
  for (u32 first = team.rank(); first < count; first += kInFlight * team.size()) {
    u64 offsets[kInFlight] = {}, words[kInFlight] = {};
#pragma unroll
    for (u32 k = 0; k < kInFlight; ++k) {
      const u32 j = first + k * team.size();
      if (j < count) offsets[k] = run.offset(j), words[k] = run.word(j, 0);
    }
    // One copy of `visit`: the values move down through the registers.
#pragma unroll 1
    for (u32 k = 0, j = first; k < kInFlight && j < count; ++k, j += team.size()) {
      visit(element(offsets[0]), words[0], j);
#pragma unroll
      for (u32 m = 1; m < kInFlight; ++m) offsets[m - 1] = offsets[m], words[m - 1] = words[m];
    }
  }
#else
  constexpr u32 kAhead = 64;
  for (u32 j = 0; j < kAhead && j < count; ++j) prefetch(element(run.offset(j)));
  for (u32 j = team.rank(); j < count; ++j) {
    if (j + kAhead < count) prefetch(element(run.offset(j + kAhead)));
    visit(element(run.offset(j)), run.word(j, 0), j);
  }
#endif
}

/// Applies an arithmetic message to an element and returns the old value. `expected` is for compare_swap.
template <class T>
SCREE_INLINE T apply_to(Opcode op, T* element, T value, T expected) {
  if constexpr (std::is_integral_v<T>) {
    if (op == Opcode::bit_and) return fetch_update<Opcode::bit_and>(element, value);
    if (op == Opcode::bit_or) return fetch_update<Opcode::bit_or>(element, value);
    if (op == Opcode::bit_xor) return fetch_update<Opcode::bit_xor>(element, value);
  }
  if (op == Opcode::min) return fetch_update<Opcode::min>(element, value);
  if (op == Opcode::max) return fetch_update<Opcode::max>(element, value);
  if (op == Opcode::exchange) return fetch_update<Opcode::exchange>(element, value);
  if (op == Opcode::compare_swap) return swap_if_equal(element, expected, value);
  return fetch_update<Opcode::add>(element, value);
}

/// The payload of a response: the requester's address, then the value.
struct Response {
  u64 destination;
  u64 value;
  u32 bytes;
  bool by_address;  // `value` says where the element is

  SCREE_INLINE u32 words() const { return 1 + words_for(bytes); }
  SCREE_INLINE u64 word(u32 k) const {
    if (k == 0) return destination;
    return by_address ? load_word(pointer_from<const void>(value), bytes, k - 1) : value;
  }
};

SCREE_INLINE u64 apply_to_word(Head head, void* element, u64 value, u64 expected) {
  u64 old = 0;
  with_type(head.scalar(), [&](auto type) {
    using T = decltype(type);
    old = to_word(apply_to(head.opcode(), in_global_memory(static_cast<T*>(element)), from_word<T>(value),
                           from_word<T>(expected)));
  });
  return old;
}

SCREE_INLINE void apply_updates(Team team, const Chunk& chunk) {
  const RunReader run(chunk);
  const Head head = run.head();
  // Pairs with the fence that ends wait_until. The data was applied before this chunk was published.
  if (head.opcode() == Opcode::signal) fence_device();

  for_each_element<4>(team, chunk, run, [&](u8* element, u64 word, u32 j) {
    if (head.opcode() != Opcode::put && head.opcode() != Opcode::signal) {
      apply_to_word(head, element, word, 0);
      return;
    }
    SCREE_ROLLED
    for (u32 k = 0; k < head.payload_words(); ++k)
      store_word(element, head.payload_bytes(), k, k == 0 ? word : run.word(j, k));
  });
}

/// The responses leave through `port`.
template <class Port>
SCREE_INLINE void apply_requests(Team team, const Chunk& chunk, const Port& port, u32 source) {
  const RunReader run(chunk);
  const Opcode op = run.head().opcode();
  const u32 bytes = load_system(&chunk.element_bytes);
  for_each_element<1>(team, chunk, run, [&](u8* element, u64 destination, u32 j) {
    Response response{destination, address_from(element), bytes, op == Opcode::get_into || op == Opcode::get};
    if (!response.by_address) {
      response.value =
          apply_to_word(run.head(), element, run.word(j, 1), op == Opcode::compare_swap ? run.word(j, 2) : 0);
    }
    const Head kind(op == Opcode::get_into ? Opcode::reply : Opcode::answer, Scalar::bytes, 8 + bytes, bytes);
    port.post_to(kind.with(Head::kUrgent, op != Opcode::get_into), source, response);
  });
}

SCREE_INLINE void apply_responses(Team team, const Chunk& chunk) {
  const RunReader run(chunk);
  const u32 bytes = run.head().payload_bytes() - 8;
  SCREE_ROLLED
  for (u32 j = team.rank(); j < run.head().count(); j += team.size()) {
    const u64 destination = run.word(j, 0), first = run.word(j, 1);
    SCREE_ROLLED
    for (u32 k = 0; k < words_for(bytes); ++k) {
      store_word(pointer_from<void>(destination), bytes, k, k == 0 ? first : run.word(j, 1 + k));
    }
    if (run.head().opcode() == Opcode::answer) {
      fence_device();  // pairs with the fence after the wait for AnswerSlot::ready
      store_relaxed(pointer_from<u64>(destination - offsetof(AnswerSlot, value)), u64{1});
    }
  }
}

template <class Context>
SCREE_INLINE void run_handler(Team /*team*/, const Chunk& /*chunk*/, u32 /*index*/,
                              const HandlerList<>& /*none*/, Context& /*context*/) {}

template <class Context, class First, class... Rest>
SCREE_INLINE void run_handler(Team team, const Chunk& chunk, u32 index,
                              const HandlerList<First, Rest...>& handlers, Context& context) {
  if (index > 0) return run_handler(team, chunk, index - 1, handlers.rest, context);
  using Message = typename First::Message;
  const RunReader run(chunk);
  SCREE_ROLLED
  for (u32 j = team.rank(); j < run.head().count(); j += team.size()) {
    WordsOf<Message> packed;
    for (u32 k = 0; k < packed.words(); ++k) packed.at[k] = run.word(j, k);
    const auto message = unpack<Message>(packed);
    handlers.first(context, message);
  }
}

/// Applies a chunk from rail `link.rail`, where it lies in the inbox. It waits for nothing but room in the
/// reply ring.
template <class... Handlers>
SCREE_INLINE void apply_chunk(Team team, const Chunk& chunk, Link link,
                              const HandlerList<Handlers...>& handlers) {
  const Head head(load_system(&chunk.head));
  link.source = load_system(&chunk.source);
  link.urgent = head.has(Head::kUrgent);
  HandlerContext<Handlers...> context(link);
  if (is_update(head.opcode())) {
    apply_updates(team, chunk);
  } else if (is_request(head.opcode())) {
    apply_requests(team, chunk, port_of(context), link.source);
  } else if (is_response(head.opcode())) {
    apply_responses(team, chunk);
  } else {
    run_handler(team, chunk, head.target(), handlers, context);
  }
}

}  // namespace scree::detail
