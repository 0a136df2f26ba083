// Applies a chunk, which is one run of a received batch. GPU lanes use this code for every chunk. The CPU
// worker uses it only for single elements that have no loop of their own in runtime/backend/cpu/apply.cpp.
#pragma once

#include <scree/detail/gpu/containers.hpp>
#include <scree/detail/gpu/strip_reader.hpp>
#include <scree/detail/handlers.hpp>
#include <scree/detail/run_reader.hpp>

namespace scree::detail {

/// Applies fetch_add, exchange or compare_swap, and returns the old value.
SCREE_INLINE u64 fetch_number(Head head, void* element, u64 word, u64 expected) {
  static_assert(kRequestOpcodes == 6, "give the new request a case here, unless it only reads");
  u64 old = 0;
  with_type(head.scalar(), [&](auto type) {
    using T = decltype(type);
    T* at = static_cast<T*>(element);
    const T value = from_word<T>(word);
    old = to_word(head.opcode() == Opcode::fetch_add  ? fetch_update<Opcode::add>(at, value)
                  : head.opcode() == Opcode::exchange ? fetch_update<Opcode::exchange>(at, value)
                                                      : swap_if_equal(at, from_word<T>(expected), value));
  });
  return old;
}

/// A result's payload is the address at which the requester wants the value, and then the value.
struct Result {
  u32 count;
  u64 at[1 + words_for(kMaxValueBytes)];

  SCREE_INLINE u32 words() const { return count; }
  SCREE_INLINE u64 word(u32 k) const { return at[k]; }
};

/// Returns the state of the context through which a run's handlers and results send.
SCREE_INLINE ContextState state_for(ContextState state, Head run, u32 source) {
  state.source = source;
  state.urgent = run.has(Head::kUrgent);
  return state;
}

/// Does one team member's share of a chunk. On a GPU its state is on the stack and each step is a call of its
/// own, so that applying adds few registers to a kernel that sends.
template <class... Handlers>
class ChunkApplier {
 public:
  SCREE_INLINE ChunkApplier(const Chunk& chunk, const ContextState& state,
                            const HandlerList<Handlers...>& handlers)
      : run_(chunk),
        context_(state_for(state, run_.head(), run_.source())),
        handlers_(handlers),
        team_(Team::alone()) {}

  SCREE_INLINE Head head() const { return run_.head(); }

  /// Applies the messages from number `first` up to `end`.
  SCREE_INLINE void apply(Team team, u32 first, u32 end) {
    // A warp begins a long run a few messages early, so that each of its loads of offsets is of one line.
    team_ = team, end_ = end,
    base_ = first - (team.size() == 32 && first == 0 && end > 256 ? run_.misalignment() : 0);
    // Pairs with the fence that ends GpuSender::wait. The data was applied before this chunk was published.
    if (run_.head().opcode() == Opcode::signal) fence_device();

    SCREE_ROLLED
    for (; static_cast<i32>(end_ - base_) > 0; base_ += team_.size()) {
      j_ = base_ + team_.rank();  // Before the first message, j_ wraps to beyond the end.
      run_.turn_to(j_, team_.size(), end_);
#ifdef __CUDA_ARCH__
      if (has_strips(run_.head().opcode())) {
        apply_strips();
      } else if (j_ < end_) {
        apply_one();
      }
#else
      apply_one();
#endif
      team_.sync();  // Lanes that a handler has parted load and send together again.
    }
  }

 private:
  SCREE_INLINE void apply_one() {
    const Opcode op = run_.head().opcode();
    if (is_update(op)) {
      update();
#ifdef __CUDA_ARCH__
    } else if (is_for_container(op)) {
      if (visit_container()) follow_up();
    } else if (is_get_n(op)) {
      answer_with_strip();
#endif
    } else if (is_request(op)) {
      answer();
    } else if (is_result(op)) {
      deliver();
    } else if constexpr (sizeof...(Handlers) != 0) {
      handle();
    }
  }

  SCREE_SLOW_PATH void update() {
    const Head head = run_.head();
    u8* element = run_.element(run_.offset(j_));
    if (head.opcode() != Opcode::put && head.opcode() != Opcode::signal)
      return update_number(head.opcode(), head.scalar(), element, run_.word(j_, 0));
    SCREE_ROLLED
    for (u32 k = 0; k < head.payload_words(); ++k)
      store_word(element, head.payload_bytes(), k, run_.word(j_, k));
  }

  SCREE_SLOW_PATH void answer() {
    const Opcode op = run_.head().opcode();
    const u32 bytes = run_.element_bytes();
    u8* element = run_.element(run_.offset(j_));
    Result result;
    result.count = 1 + words_for(bytes);
    result.at[0] = run_.word(j_, 0);
    if (is_read(op)) {
      SCREE_ROLLED
      for (u32 k = 0; k < words_for(bytes); ++k) result.at[1 + k] = load_word(element, bytes, k);
    } else {
      result.at[1] = fetch_number(run_.head(), element, run_.word(j_, 1),
                                  op == Opcode::compare_swap ? run_.word(j_, 2) : 0);
    }
    const Head kind = result_kind(op, bytes);
    // The result can leave before the chunk is marked done, and the waiter's next request may reach another
    // warp. This pairs with the acquire in mirror_rail, so that warp sees what this one did to the element.
    if (kind.opcode() == Opcode::fetch_result) fence_system();
    sender_of(context_).post_to(kind.with(Head::kUrgent, kind.opcode() == Opcode::fetch_result),
                                run_.source(), result);
  }

#ifdef __CUDA_ARCH__
  SCREE_SLOW_PATH void apply_strips() { strips_.apply_word(team_, run_, j_, end_); }

  SCREE_SLOW_PATH void answer_with_strip() {
    sender_of(context_).post_strip(strip_kind(result_for(head().opcode())), run_.source(),
                                   StripHeader(run_.word(j_, 0)), run_.element(run_.offset(j_)));
  }

  /// Returns whether the message needs a follow_up().
  SCREE_SLOW_PATH bool visit_container() {
    prepare_access();
    answered_ = is_lookup(head().opcode()) && access_.look_up();
    if (is_lookup(head().opcode())) return true;
    return !(head().opcode() == Opcode::push ? access_.push() : access_.update());
  }

  SCREE_SLOW_PATH void prepare_access() {
    // A uniform run has no columns, and a 4-byte payload shares its word with another message's.
    first_word_ = run_.word(j_, 0);
    access_.prepare(reinterpret_cast<Table*>(run_.element(0)), head().opcode(),
                    head().payload_words() == 1 ? &first_word_ : run_.payload());
  }

  /// Sends the result of a lookup if it has one, and otherwise hands the message to the proxy.
  SCREE_SLOW_PATH void follow_up() {
    const bool answered = answered_;
    const EntryShape& shape = access_.table().shape;
    const Head kind =
        answered ? result_kind(head().opcode(), shape.value_bytes) : head().kind().with(Head::kOverflow);
    Result next;
    next.at[0] = run_.word(j_, answered ? shape.key_words() : 0);
    SCREE_ROLLED
    for (u32 k = 1; k < kind.payload_words(); ++k)
      next.at[k] = answered ? access_.value(k - 1) : run_.word(j_, k);
    sender_of(context_).post_to(kind, run_.source(), next);
  }
#endif

  SCREE_SLOW_PATH void deliver() {
    const u32 bytes = run_.head().payload_bytes() - 8;
    const u64 destination = run_.word(j_, 0);
    SCREE_ROLLED
    for (u32 k = 0; k < words_for(bytes); ++k)
      store_word(pointer_from<void>(destination), bytes, k, run_.word(j_, 1 + k));
    if (run_.head().opcode() == Opcode::fetch_result) {
      fence_device();  // Pairs with the fence in GpuSender::ask, after its wait for ResultSlot::ready.
      store_relaxed(pointer_from<u64>(destination - offsetof(ResultSlot, value)), u64{1});
    }
  }

  SCREE_SLOW_PATH void handle() { run_handler(run_.head().target(), handlers_); }

  template <class First, class... Rest>
  SCREE_INLINE void run_handler(u32 index, const HandlerList<First, Rest...>& handlers) {
    if constexpr (sizeof...(Rest) != 0) {
      if (index > 0) return run_handler(index - 1, handlers.rest);
    }
    using Message = MessageOf<First>;
    WordsOf<Message> packed;
    for (u32 k = 0; k < packed.words(); ++k) packed.at[k] = run_.word(j_, k);
    const auto message = unpack<Message>(packed);
    call_handler(handlers.first, context_, message);
  }

  RunReader run_;
  ContextOfHandlers<Handlers...> context_;
  const HandlerList<Handlers...>& handlers_;
  Team team_;
  u32 base_ = 0, end_ = 0;  // The team's first member is at `base_`.
  u32 j_ = 0;               // This lane is applying message number `j_`.
#ifdef __CUDA_ARCH__
  StripReader strips_;
  ContainerAccess access_;
  u64 first_word_;
  bool answered_;
#endif
};

#ifndef __CUDA_ARCH__
/// Runs handler number `index` on a whole chunk. The CPU has no use for a GPU's look-ahead, and gains more
/// from a loop that is compiled for one type of message.
template <class Ctx, class First, class... Rest>
SCREE_INLINE void handle_chunk(const Chunk& chunk, const ContextState& state,
                               const HandlerList<First, Rest...>& handlers, u32 index) {
  if constexpr (sizeof...(Rest) != 0) {
    if (index > 0) return handle_chunk<Ctx>(chunk, state, handlers.rest, index - 1);
  }
  using Message = MessageOf<First>;
  using Entry = std::conditional_t<sizeof(Message) <= 4, u32, u64>;
  const Head head(chunk.head);
  const std::size_t count = head.count(), step = head.has(Head::kUniform) ? 0 : 1;
  const auto* columns = pointer_from<const Entry>(step == 0 ? address_from(&chunk.uniform_payload)
                                                            : chunk.run + RunShape(head).column(0));
  Ctx context(state_for(state, head, chunk.source));
  for (std::size_t j = 0; j < count; ++j) {
    WordsOf<Message> packed;
    for (u32 k = 0; k < packed.words(); ++k) packed.at[k] = load_relaxed(columns + k * count + j * step);
    const auto message = unpack<Message>(packed);
    call_handler(handlers.first, context, message);
  }
}
#endif

}  // namespace scree::detail
