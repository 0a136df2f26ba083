// Reads a chunk's messages where they lie in their receive buffer. On a GPU each load is a round trip over
// the bus, so what counts is how many are in flight together.
#pragma once

#include <scree/detail/simt.hpp>
#include <scree/wire/shared_memory.hpp>

namespace scree::detail {

class RunReader {
 public:
  SCREE_INLINE explicit RunReader(const Chunk& chunk) { copy_chunk(chunk); }

  SCREE_INLINE Head head() const { return Head(chunk_.head); }
  SCREE_INLINE u32 source() const { return chunk_.source; }
  SCREE_INLINE u32 element_bytes() const { return chunk_.element_bytes; }
  SCREE_INLINE u8* element(u64 offset) const {
    return in_global_memory(pointer_from<u8>(chunk_.elements + offset * chunk_.element_bytes));
  }

  /// On a GPU these two read the message that turn_to() was last given.
  SCREE_INLINE u64 offset(u32 j) const { return narrowed(field(j, 0), head().wide(), j); }
  SCREE_INLINE u64 word(u32 j, u32 k) const {
    if (head().has(Head::kUniform)) return chunk_.uniform_payload;
    return narrowed(field(j, offset_fields() + k), shape().payload_width() == 8, j);
  }

#ifdef __CUDA_ARCH__
  static constexpr u32 kInFlight = 8;

  /// Returns by how many messages the offsets are past the start of a 128-byte line.
  __device__ u32 misalignment() const { return (static_cast<u32>(chunk_.run) + shape().offsets()) / 4 % 32; }

  /// Returns the payload of a message that has several words and no offset.
  __device__ const u64* payload() const { return ahead_ + at_; }

  /// Moves on to message `j`. The next ones will lie `stride` apart, and only those below `end` are read.
  __device__ void turn_to(u32 j, u32 stride, u32 end) {
    at_ += fields();
    if (at_ + fields() > kInFlight) load_ahead(j, stride, end);
  }
#else
  SCREE_INLINE static u32 misalignment() { return 0; }

  SCREE_INLINE void turn_to(u32 j, u32 /*stride*/, u32 end) const {
    constexpr u32 kAhead = 64;
    if (offset_fields() == 0) return;
    for (u32 next = j == 0 ? 0 : j + kAhead; next <= j + kAhead && next < end; ++next)
      prefetch(element(offset(next)));
  }
#endif

 private:
  // A message's fields are its offset, if it has one, and its payload's words unless the run is uniform.
  SCREE_INLINE RunShape shape() const { return RunShape(head()); }
  SCREE_INLINE u32 offset_fields() const { return has_offset(head().opcode()) ? 1 : 0; }
  SCREE_INLINE u32 fields() const { return offset_fields() + shape().columns(); }

  /// Finds the aligned word that holds a field, so that one loop can serve columns of both widths.
  struct Finder {
    Finder() = default;
    SCREE_INLINE explicit Finder(const RunReader& reader)
        : run(reader.chunk_.run),
          first(reader.shape().offsets()),
          second(reader.shape().column(1 - reader.offset_fields())),
          distance(reader.shape().column(1) - reader.shape().column(0)),
          width(reader.shape().payload_width()),
          first_width(reader.offset_fields() != 0 ? reader.shape().offset_width() : width) {}

    SCREE_INLINE const u64* operator()(u32 j, u32 field) const {
      const u32 at = field == 0 ? first + first_width * j : second + distance * (field - 1) + width * j;
      return pointer_from<const u64>(run + (at & ~7U));
    }

    u64 run;
    u32 first, second, distance, width, first_width;
  };

  SCREE_INLINE static u64 narrowed(u64 word, bool wide, u32 j) {
    return wide ? word : static_cast<u32>(word >> 32 * (j % 2));
  }

#ifdef __CUDA_ARCH__
  static constexpr u32 kMostFields = 1 + words_for(kMaxValueBytes);

  // In the next two, all loads come before the first use of any, or ptxas would wait for each in turn.
  // tests/bench/sass.py counts the waits.

  SCREE_SLOW_PATH void copy_chunk(const Chunk& chunk) {
    const auto* pairs = reinterpret_cast<const WordPair*>(&chunk);
    const WordPair first = load_system(pairs), second = load_system(pairs + 1);
    const u64 last = load_system(&pairs[2].low);
    chunk_ = {
        first.low, first.high, second.low, second.high, static_cast<u32>(last), static_cast<u32>(last >> 32)};
  }

  /// Loads the fields of as many messages as fit into one trip, or those of one long message in several.
  SCREE_SLOW_PATH void load_ahead(u32 j, u32 stride, u32 end) {
    const u32 count = fields(), wanted = count > kInFlight ? count
                                         : count == 0      ? 0
                                                           : kInFlight / count * count;
    const Finder word_with(*this);
    at_ = 0;
    SCREE_ROLLED
    for (u32 done = 0, field = 0; done < wanted; done += kInFlight) {
      u64 loaded[kInFlight];
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) {
        loaded[k] = load_system_if(j < end && done + k < wanted, word_with(j, field));
        if (++field == count) field = 0, j += stride;
      }
#pragma unroll
      for (u32 k = 0; k < kInFlight; ++k) ahead_[done + k] = loaded[k];
    }
  }

  __device__ u64 field(u32 /*j*/, u32 field) const { return ahead_[at_ + field]; }

  u32 at_ = kInFlight;  // The fields of the message at hand begin here.
  u64 ahead_[(kMostFields + kInFlight - 1) / kInFlight * kInFlight];
#else
  SCREE_INLINE void copy_chunk(const Chunk& chunk) {
    chunk_ = {chunk.head,     chunk.uniform_payload, chunk.run,
              chunk.elements, chunk.source,          chunk.element_bytes};
    word_with_ = Finder(*this);
  }
  SCREE_INLINE u64 field(u32 j, u32 field) const { return load_relaxed(word_with_(j, field)); }

  Finder word_with_;
#endif

  /// This is a Chunk without its alignment, which would pad the stack.
  struct {
    u64 head, uniform_payload, run, elements;
    u32 source, element_bytes;
  } chunk_;
};

}  // namespace scree::detail
