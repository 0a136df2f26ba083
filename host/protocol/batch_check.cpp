#include "host/protocol/batch_check.hpp"

namespace scree::detail {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(otherwise);
}

template <class Offset>
bool all_below(const u8* column, u32 count, u64 size) {
  if (size == 0) return false;
  const auto last = static_cast<Offset>(std::min<u64>(size - 1, std::numeric_limits<Offset>::max()));
  const auto* offsets = reinterpret_cast<const Offset*>(column);
  Offset beyond = 0;
  for (u32 j = 0; j < count; ++j) beyond |= offsets[j] > last ? 1 : 0;
  return beyond == 0;
}

u32 payload_bytes_for(Opcode op, u32 element_bytes) {
  if (is_update(op)) return element_bytes;
  if (op == Opcode::get_into || op == Opcode::get) return 8;
  return op == Opcode::compare_swap ? 24 : 16;
}

bool suits(Opcode op, Scalar scalar) {
  if (op == Opcode::put || op == Opcode::signal || op == Opcode::get_into || op == Opcode::get) return true;
  const bool on_bits = op == Opcode::bit_and || op == Opcode::bit_or || op == Opcode::bit_xor;
  return scalar != Scalar::bytes && !(on_bits && is_floating(scalar));
}

void check_element_run(Head head, const u8* run, const JobState& job) {
  const ArrayEntry& array = job.arrays[slot_of(head.target())];
  // Pairs with the release in Core::make_array: the entry's other fields are set.
  require(head.target() != 0 && array.id.load(std::memory_order_acquire) == head.target(),
          "it is for an array that this PE has freed");
  require(head.scalar() == array.scalar && suits(head.opcode(), array.scalar) &&
              array.element_bytes <= kMaxValueBytes &&
              head.payload_bytes() == payload_bytes_for(head.opcode(), array.element_bytes),
          "a run does not suit its array's type");
  const u8* offsets = run + RunShape(head).offsets();
  require(head.wide() ? all_below<u64>(offsets, head.count(), array.local_size)
                      : all_below<u32>(offsets, head.count(), array.local_size),
          "an offset lies outside this PE's part of its array");
}

}  // namespace

BatchHeader check_header(ByteView batch, const JobState& job) {
  require(batch.size() >= sizeof(BatchHeader), "it is shorter than a header");
  const auto header = read_as<BatchHeader>(batch);
  require(header.magic == kBatchMagic, "it does not begin like a batch");
  if (header.version != kWireVersion) {
    throw Error(
        text("it has wire version ", +header.version, ", and this PE speaks version ", +kWireVersion));
  }
  require(header.bytes == batch.size() && batch.size() % 8 == 0, "its length is not the one in its header");
  require(header.origin < job.n_pes && header.destination == job.pe && header.hop == 0,
          "it is addressed wrongly");
  return header;
}

void check_runs(ByteView batch, const JobState& job) {
  for (ByteView rest = batch.subspan(sizeof(BatchHeader)); !rest.empty();) {
    const Head head(read_as<u64>(rest));
    require(head.bits() < Head::kWhole && head.opcode() <= Opcode::send && head.count() != 0 &&
                head.count() <= kMaxRunMessages && head.payload_bytes() != 0 &&
                (!head.has(Head::kUniform) || head.payload_words() == 1),
            "a run has a malformed head");
    const u32 bytes = RunShape(head).bytes();
    require(bytes <= rest.size(), "a run is longer than the batch");

    if (has_offset(head.opcode())) {
      check_element_run(head, rest.data(), job);
    } else if (is_response(head.opcode())) {
      require(head.payload_bytes() > 8 && head.payload_bytes() <= 8 + kMaxValueBytes,
              "a reply has the wrong size");
    } else {
      require(head.target() < kMaxHandlers && job.message_bytes[head.target()] == head.payload_bytes(),
              "a run matches none of this epoch's handlers");
    }
    rest = rest.subspan(bytes);
  }
}

}  // namespace scree::detail
