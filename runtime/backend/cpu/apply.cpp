// The CPU worker applies numbers, rows and containers in these loops. Each is compiled for one operation and
// type, and so has no branch per message. Other chunks go to the ChunkApplier that a GPU uses.
#include "runtime/backend/cpu/apply.hpp"

#include <scree/context.hpp>

#include "host/base/cpu_features.hpp"
#include "host/store/store.hpp"
#include "runtime/backend/cpu/row_writer.hpp"

namespace scree::detail {
namespace {

/// A group's loads all come before its stores. Where speculative store bypass is off, as in many virtual
/// machines, a load cannot start until the addresses of earlier stores are known.
constexpr std::size_t kGroup = 8;

constexpr int kOuterCaches = 1, kAllCaches = 3;

/// Names the elements that a chunk with 4-byte offsets is about to touch.
struct Targets {
  const u32* offsets = nullptr;
  std::size_t count = 0;
  u64 elements = 0, element_bytes = 0;

  static Targets of(const Chunk* chunk) {
    const Head head(chunk != nullptr ? chunk->head : 0);
    if (chunk == nullptr || RunShape(head).offset_width() != 4) return {};
    return {pointer_from<const u32>(chunk->run + RunShape(head).offsets()), head.count(), chunk->elements,
            chunk->element_bytes};
  }

  /// Inlining is forced, or GCC would see no effect in a function that only prefetches, and drop its calls.
  template <int kLocality>
  [[gnu::always_inline]] void prefetch(std::size_t j) const {
    __builtin_prefetch(pointer_from<const void>(elements + offsets[j] * element_bytes), 1, kLocality);
  }
};

/// Prefetches the group at `at`, counting on from the end of `own` into `next`.
template <int kLocality>
[[gnu::always_inline]] inline void prefetch_group(const Targets& own, const Targets& next, std::size_t at) {
  if (at + kGroup <= own.count) {
    for (std::size_t k = 0; k < kGroup; ++k) own.prefetch<kLocality>(at + k);
  } else if (at >= own.count && at - own.count + kGroup <= next.count) {
    for (std::size_t k = 0; k < kGroup; ++k) next.prefetch<kLocality>(at - own.count + k);
  } else {
    for (std::size_t j = at; j < at + kGroup && j < own.count + next.count; ++j) {
      j < own.count ? own.prefetch<kLocality>(j) : next.prefetch<kLocality>(j - own.count);
    }
  }
}

/// Calls `visit(element, j)` for each message of a chunk with 4-byte offsets.
template <class T, class Visit>
[[gnu::always_inline]] inline void for_each_target(const Chunk& chunk, const ChunkSetting& setting,
                                                   Visit visit) {
  // An array that outgrows the inner caches is fetched in two steps: far ahead into the outer ones, where
  // many misses can be under way, and then shortly before its use.
  constexpr std::size_t kFar = 256, kNear = 32;
  const bool large = setting.array_bytes > (2 << 20);

  Targets own = Targets::of(&chunk);
  own.element_bytes = sizeof(T);  // The value stays the same, but the compiler now knows it.
  const Targets next = Targets::of(setting.next);
  if (large && !setting.follows_another) {
    for (std::size_t j = 0; j < kFar && j < own.count; j += kGroup)
      prefetch_group<kOuterCaches>(own, next, j);
  }

  T* elements = pointer_from<T>(chunk.elements);
  std::size_t j = 0;
  for (; j + kGroup <= own.count; j += kGroup) {
    if (large) prefetch_group<kOuterCaches>(own, next, j + kFar);
    prefetch_group<kAllCaches>(own, next, j + kNear);
    u32 offsets[kGroup];
    for (std::size_t k = 0; k < kGroup; ++k) offsets[k] = own.offsets[j + k];
    for (std::size_t k = 0; k < kGroup; ++k) visit(elements + offsets[k], j + k);
  }
  for (; j < own.count; ++j) visit(elements + own.offsets[j], j);
}

template <class T>
const T* column_of(const Chunk& chunk, u32 word) {
  return pointer_from<const T>(chunk.run + RunShape(Head(chunk.head)).column(word));
}

template <Opcode kOp, class T>
void update_numbers(const Chunk& chunk, const ChunkSetting& setting) {
  if (Head(chunk.head).has(Head::kUniform)) {
    for_each_target<T>(chunk, setting,
                       [value = from_word<T>(chunk.uniform_payload)](T* element, std::size_t /*j*/) {
                         fetch_update<kOp>(element, value);
                       });
  } else {
    for_each_target<T>(chunk, setting, [values = column_of<T>(chunk, 0)](T* element, std::size_t j) {
      fetch_update<kOp>(element, load_relaxed(values + j));
    });
  }
}

/// Applies puts of elements that are whole words.
void put_words(const Chunk& chunk) {
  constexpr std::size_t kAhead = 16;
  const Targets own = Targets::of(&chunk);
  const u64* columns = column_of<u64>(chunk, 0);
  const std::size_t words = own.element_bytes / 8;
  for (std::size_t j = 0; j < own.count; ++j) {
    if (j + kAhead < own.count) own.prefetch<kAllCaches>(j + kAhead);
    u64* element = pointer_from<u64>(own.elements) + own.offsets[j] * words;
    for (std::size_t k = 0; k < words; ++k) store_relaxed(element + k, columns[k * own.count + j]);
  }
}

/// Answers get_into: the values are read first, and then the results are staged in columns.
template <class T>
void read_numbers(const Chunk& chunk, const ChunkSetting& setting, const ContextState& context) {
  u64 values[kMaxRunMessages];
  for_each_target<T>(chunk, setting,
                     [&](const T* element, std::size_t j) { values[j] = load_relaxed(element); });
  CpuSender<Ring::handler>(context).post_results(result_kind(Head(chunk.head).opcode(), sizeof(T)),
                                                 chunk.source, column_of<u64>(chunk, 0), values,
                                                 Head(chunk.head).count());
}

template <class T>
void store_results(const Chunk& chunk) {
  const u64 *destinations = column_of<u64>(chunk, 0), *values = column_of<u64>(chunk, 1);
  for (std::size_t j = 0, count = Head(chunk.head).count(); j < count; ++j)
    store_relaxed(pointer_from<T>(destinations[j]), static_cast<T>(values[j]));
}

template <class T>
void apply_typed(const Chunk& chunk, const ChunkSetting& setting) {
  static_assert(kUpdateOpcodes == 8, "give the new update a case here");
  switch (Head(chunk.head).opcode()) {
    case Opcode::add: return update_numbers<Opcode::add, T>(chunk, setting);
    case Opcode::min: return update_numbers<Opcode::min, T>(chunk, setting);
    case Opcode::max: return update_numbers<Opcode::max, T>(chunk, setting);
    case Opcode::bit_and: return update_numbers<Opcode::bit_and, Bits<T>>(chunk, setting);
    case Opcode::bit_or: return update_numbers<Opcode::bit_or, Bits<T>>(chunk, setting);
    case Opcode::bit_xor: return update_numbers<Opcode::bit_xor, Bits<T>>(chunk, setting);
    default: return update_numbers<Opcode::exchange, Bits<T>>(chunk, setting);  // These are put and signal.
  }
}

[[gnu::always_inline]] inline void prefetch_bytes(const u8* first, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(first + at, 1, kAllCaches);
}

/// Calls `apply(elements, values, bytes)` for each strip of a chunk, and fetches the elements ahead.
template <class Apply>
[[gnu::always_inline]] inline void for_each_row(const Chunk& chunk, Apply apply,
                                                const RowWriter* rows = nullptr) {
  constexpr std::size_t kWordsAhead = 256;
  const Head head(chunk.head);
  const auto elements_of = [&](StripHeader header) {
    return pointer_from<u8>(has_id(head.opcode()) ? chunk.elements + header.offset() * chunk.element_bytes
                                                  : header.address());
  };
  const u64* words = column_of<u64>(chunk, 0);
  for (std::size_t j = 0, fetched = 0; j < head.count(); j += StripHeader(words[j]).words()) {
    for (; fetched < head.count() && fetched < j + kWordsAhead;
         fetched += StripHeader(words[fetched]).words()) {
      const StripHeader ahead(words[fetched]);
      if (rows == nullptr || !rows->bypasses(elements_of(ahead), ahead.bytes()))
        prefetch_bytes(elements_of(ahead), ahead.bytes());
    }
    apply(elements_of(StripHeader(words[j])), reinterpret_cast<const u8*>(words + j + 1),
          StripHeader(words[j]).bytes());
  }
}

void store_rows(const Chunk& chunk, RowWriter& rows) {
  for_each_row(
      chunk, [&](u8* to, const u8* values, std::size_t bytes) { rows.write(to, values, bytes); }, &rows);
}

void apply_strips(const Chunk& chunk) {
  if (Head(chunk.head).opcode() != Opcode::add_n) return for_each_row(chunk, copy_row);
  with_type(Head(chunk.head).scalar(), [&](auto type) {
    using T = decltype(type);
    vectorised([&] {
      for_each_row(chunk, [](u8* __restrict to, const u8* __restrict values, std::size_t bytes) {
        for (std::size_t k = 0; k < bytes / sizeof(T); ++k)
          fetch_update<Opcode::add>(reinterpret_cast<T*>(to) + k, entry_of<T>(values, k));
      });
    });
  });
}

void read_rows(const Chunk& chunk, const ContextState& context) {
  constexpr u32 kAhead = 4;
  const RunReader run(chunk);
  const Head kind = strip_kind(result_for(run.head().opcode()));
  for (u32 j = 0, count = run.head().count(); j < count; ++j) {
    if (j + kAhead < count)
      prefetch_bytes(run.element(run.offset(j + kAhead)), StripHeader(run.word(j + kAhead, 0)).bytes());
    CpuSender<Ring::handler>(context).post_strip(kind, chunk.source, StripHeader(run.word(j, 0)),
                                                 run.element(run.offset(j)));
  }
}

}  // namespace

void apply_to_store(const Chunk& chunk, Store& store, const ContextState& context) {
  const Head head(chunk.head);
  if (!is_lookup(head.opcode())) return store.apply(Columns(chunk));
  u64 values[Columns::kMost * words_for(kMaxKeyBytes)];
  store.look_up(Columns(chunk), values);
  CpuSender<Ring::handler>(context).post_results(result_kind(head.opcode(), store.shape.value_bytes),
                                                 chunk.source, column_of<u64>(chunk, store.shape.key_words()),
                                                 values, head.count());
}

void apply_builtin(const Chunk& chunk, const ChunkSetting& setting, const ContextState& context) {
  const Head head(chunk.head);
  const bool of_numbers = head.scalar() != Scalar::bytes && !head.wide();
  if (has_strips(head.opcode())) {
    has_id(head.opcode()) ? apply_strips(chunk) : store_rows(chunk, *setting.rows);
  } else if (is_get_n(head.opcode())) {
    read_rows(chunk, context);
  } else if (is_update(head.opcode()) && of_numbers) {
    with_type(head.scalar(), [&](auto type) { apply_typed<decltype(type)>(chunk, setting); });
  } else if (head.opcode() == Opcode::put && chunk.element_bytes % 8 == 0 && !head.wide() &&
             !head.has(Head::kUniform)) {
    put_words(chunk);
  } else if (is_read(head.opcode()) && head.opcode() != Opcode::get && of_numbers &&
             !head.has(Head::kUniform)) {
    (chunk.element_bytes == 4 ? read_numbers<u32> : read_numbers<u64>)(chunk, setting, context);
  } else if (is_result(head.opcode()) && head.opcode() != Opcode::fetch_result &&
             (head.payload_bytes() == 12 || head.payload_bytes() == 16)) {
    (head.payload_bytes() == 12 ? store_results<u32> : store_results<u64>)(chunk);
  } else {
    const HandlerList<> no_handlers;
    ChunkApplier<>(chunk, context, no_handlers).apply(Team::alone(), 0, head.count());
  }
}

}  // namespace scree::detail
