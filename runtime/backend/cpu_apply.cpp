// The loop of apply.hpp, compiled once for each operation and type so that it has no branch per message.
#include "runtime/backend/cpu_apply.hpp"

#include <scree/context.hpp>

namespace scree::detail {
namespace {

/// A run with 4-byte offsets and payloads of type T.
template <class T, bool kUniform>
class TypedRun {
 public:
  explicit TypedRun(const Chunk& chunk)
      : head_(chunk.head),
        offsets_(pointer_from<const u32>(chunk.run + RunShape(head_).offsets())),
        payloads_(pointer_from<const u8>(chunk.run + RunShape(head_).column(0))),
        uniform_(chunk.uniform_payload) {}

  Head head() const { return head_; }
  u64 offset(std::size_t j) const { return offsets_[j]; }
  u64 word(std::size_t j, u32 /*k*/) const {
    return kUniform ? uniform_ : load_relaxed(reinterpret_cast<const Bits<T>*>(payloads_) + j);
  }

 private:
  Head head_;
  const u32* offsets_;
  const u8* payloads_;
  u64 uniform_;
};

template <Opcode kOp, class T>
void apply_updates(const Chunk& chunk) {
  T* elements = pointer_from<T>(chunk.elements);
  const auto element = [=](u64 offset) { return elements + offset; };
  const auto update = [](T* at, u64 word, u32 /*j*/) { fetch_update<kOp>(at, from_word<T>(word)); };
  if (Head(chunk.head).has(Head::kUniform)) {
    for_each_element(Team::alone(), TypedRun<T, true>(chunk), element, update);
  } else {
    for_each_element(Team::alone(), TypedRun<T, false>(chunk), element, update);
  }
}

template <class T>
void apply_typed(const Chunk& chunk) {
  switch (Head(chunk.head).opcode()) {
    case Opcode::add: return apply_updates<Opcode::add, T>(chunk);
    case Opcode::min: return apply_updates<Opcode::min, T>(chunk);
    case Opcode::max: return apply_updates<Opcode::max, T>(chunk);
    case Opcode::bit_and: return apply_updates<Opcode::bit_and, Bits<T>>(chunk);
    case Opcode::bit_or: return apply_updates<Opcode::bit_or, Bits<T>>(chunk);
    case Opcode::bit_xor: return apply_updates<Opcode::bit_xor, Bits<T>>(chunk);
    default: return apply_updates<Opcode::exchange, Bits<T>>(chunk);  // put and signal
  }
}

}  // namespace

void apply_builtin(const Chunk& chunk, const Link& link) {
  const Head head(chunk.head);
  if (is_update(head.opcode()) && head.scalar() != Scalar::bytes && !head.wide()) {
    with_type(head.scalar(), [&](auto type) { apply_typed<decltype(type)>(chunk); });
  } else {
    apply_chunk(Team::alone(), chunk, link, HandlerList<>{});
  }
}

}  // namespace scree::detail
