// Applies one chunk of a batch: the same code for a team of lanes and for the CPU worker.
#pragma once

#include <scree/detail/element.hpp>
#include <scree/detail/link.hpp>
#include <scree/wire/batch.hpp>

namespace scree::detail {

/// Reads the columns of a run where it lies in its receive buffer.
class RunReader {
 public:
  SCREE_INLINE RunReader(const Chunk& chunk, Head head)
      : head_(head), run_(pointer_from<const u8>(chunk.run)), uniform_(chunk.uniform_payload) {}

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
template <class Element, class Visit>
SCREE_INLINE void for_each_element(Team team, const RunReader& run, Element element, Visit visit) {
  const u32 count = run.head().count();
#ifdef __CUDA_ARCH__
  // Each load is a round trip over the bus, so several are in flight at once.
  constexpr u32 kInFlight = 4;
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

/// The payload of a response: the requester's address, then an element as it is now.
struct ElementResponse {
  u64 destination;
  const void* element;
  u32 bytes;

  SCREE_INLINE u32 words() const { return 1 + words_for(bytes); }
  SCREE_INLINE u64 word(u32 k) const { return k == 0 ? destination : load_word(element, bytes, k - 1); }
};

/// Applies a run of updates or requests. Responses leave through `port`.
template <class Port>
SCREE_INLINE void apply_to_elements(Team team, const Chunk& chunk, const Port& port) {
  const RunReader run(chunk, Head(chunk.head));
  const Opcode op = run.head().opcode();
  const u32 bytes = chunk.element_bytes;
  const Head response =
      Head(op == Opcode::get_into ? Opcode::reply : Opcode::answer, Scalar::bytes, 8 + bytes, bytes)
          .with(Head::kUrgent, op != Opcode::get_into);

  // Pairs with the fence that ends wait_until. The data was applied before this chunk was published.
  if (op == Opcode::signal) fence_device();

  const auto element = [&](u64 offset) { return pointer_from<u8>(chunk.elements) + offset * bytes; };
  for_each_element(team, run, element, [&](u8* at, u64 word, u32 j) {
    if (op == Opcode::put || op == Opcode::signal) {
      for (u32 k = 0; k < words_for(bytes); ++k) store_word(at, bytes, k, k == 0 ? word : run.word(j, k));
    } else if (op == Opcode::get_into || op == Opcode::get) {
      port.post_to(response, chunk.source, ElementResponse{word, at, bytes});
    } else {
      const u64 value = is_update(op) ? word : run.word(j, 1);
      const u64 expected = op == Opcode::compare_swap ? run.word(j, 2) : 0;
      u64 old = 0;
      with_type(run.head().scalar(), [&](auto type) {
        using T = decltype(type);
        old = to_word(apply_to(op, reinterpret_cast<T*>(at), from_word<T>(value), from_word<T>(expected)));
      });
      if (is_request(op)) port.post_to(response, chunk.source, Words<2>{{word, old}});
    }
  });
}

SCREE_INLINE void apply_responses(Team team, const Chunk& chunk) {
  const RunReader run(chunk, Head(chunk.head));
  const u32 bytes = run.head().payload_bytes() - 8;
  for (u32 j = team.rank(); j < run.head().count(); j += team.size()) {
    const u64 destination = run.word(j, 0), first = run.word(j, 1);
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
  const RunReader run(chunk, Head(chunk.head));
  for (u32 j = team.rank(); j < run.head().count(); j += team.size()) {
    WordsOf<Message> packed;
    for (u32 k = 0; k < packed.words(); ++k) packed.at[k] = run.word(j, k);
    const auto message = unpack<Message>(packed);
    handlers.first(context, message);
  }
}

/// Applies a chunk from rail `link.rail`. It waits for nothing but room in the reply ring.
template <class... Handlers>
SCREE_INLINE void apply_chunk(Team team, const Chunk& chunk, Link link,
                              const HandlerList<Handlers...>& handlers) {
  const Head head(chunk.head);
  link.source = chunk.source;
  link.urgent = head.has(Head::kUrgent);
  HandlerContext<Handlers...> context(link, handlers);
  if (has_offset(head.opcode())) {
    apply_to_elements(team, chunk, context.port());
  } else if (is_response(head.opcode())) {
    apply_responses(team, chunk);
  } else {
    run_handler(team, chunk, head.target(), handlers, context);
  }
}

}  // namespace scree::detail
