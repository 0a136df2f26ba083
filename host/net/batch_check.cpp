#include "host/net/batch_check.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "host/protocol/checksum.hpp"
#include "host/protocol/segment.hpp"
#include "host/store/store.hpp"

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
  if (is_read(op) || is_get_n(op) || has_strips(op)) return 8;
  return op == Opcode::compare_swap ? 24 : 16;
}

bool suits(Opcode op, Scalar scalar) {
  if (op == Opcode::put || op == Opcode::signal || op == Opcode::put_n || is_read(op) || is_get_n(op))
    return true;
  const bool on_bits = op == Opcode::bit_and || op == Opcode::bit_or || op == Opcode::bit_xor;
  return scalar != Scalar::bytes && !(on_bits && is_floating(scalar));
}

bool has_messages(Head head) {
  return head.opcode() <= Opcode::send && head.count() != 0 && head.payload_bytes() != 0 &&
         head.payload_bytes() <= 8 + kMaxValueBytes && !head.overflows();
}

bool has_length(StripHeader header) { return header.bytes() != 0 && header.bytes() <= kMaxStripBytes; }

void check_strips(Head head, const u8* column) {
  require(head.payload_bytes() == 8 && !head.has(Head::kUniform), "a run of strips has a malformed head");
  for_each_strip_in(column, head.count(), [&](StripHeader header, const u8* values) {
    require(has_length(header) && values + header.bytes() <= column + std::size_t{8} * head.count(),
            "a strip has the wrong length");
  });
}

void check_row(const ArrayTable::Entry& array, u64 offset, StripHeader header) {
  require(has_length(header) && header.bytes() % array.element_bytes == 0, "a strip has the wrong length");
  require(offset + header.bytes() / array.element_bytes <= array.view.local_size,
          "a strip lies outside this PE's part of its array");
}

void check_array_run(Head head, const u8* run, const ArrayTable::Entry& array) {
  require(array.store == nullptr && head.scalar() == array.scalar && suits(head.opcode(), array.scalar) &&
              array.element_bytes <= kMaxValueBytes &&
              head.payload_bytes() == payload_bytes_for(head.opcode(), array.element_bytes),
          "a run does not suit its array's type");
  const u8 *offsets = run + RunShape(head).offsets(), *column = run + RunShape(head).column(0);
  if (has_strips(head.opcode())) {
    return for_each_strip_in(column, head.count(), [&](StripHeader header, const u8* /*values*/) {
      check_row(array, header.offset(), header);
    });
  }
  require(head.wide() ? all_below<u64>(offsets, head.count(), array.view.local_size)
                      : all_below<u32>(offsets, head.count(), array.view.local_size),
          "an offset lies outside this PE's part of its array");
  for (u32 j = 0; is_get_n(head.opcode()) && j < head.count(); ++j) {
    check_row(array, head.wide() ? entry_of<u64>(offsets, j) : entry_of<u32>(offsets, j),
              StripHeader(head.has(Head::kUniform) ? entry_of<u64>(run, 1) : entry_of<u64>(column, j)));
  }
}

void check_container_run(Head head, const Store* store) {
  const Opcode op = head.opcode();
  require(store != nullptr && store->shape.is_bag() == (op == Opcode::push) &&
              head.scalar() == store->shape.scalar &&
              head.payload_bytes() == store->shape.payload_bytes(op) &&
              (op == Opcode::push || is_lookup(op) || suits(on_element(op), head.scalar())),
          "a run does not suit its container's types");
}

}  // namespace

BatchHeader check_header(ByteView batch, const Routes& routes) {
  require(batch.size() >= sizeof(BatchHeader), "it is shorter than a header");
  const auto header = read_as<BatchHeader>(batch);
  require(header.magic == kBatchMagic, "it does not begin like a batch");
  if (header.version != kWireVersion) {
    throw Error(
        text("it has wire version ", +header.version, ", and this PE speaks version ", +kWireVersion));
  }
  require(header.bytes == batch.size() && batch.size() % 8 == 0, "its length is not the one in its header");
  require(header.checksum == checksum_of(batch), "it is corrupt: its checksum does not match");
  require(header.sender < routes.n_pes() && header.label.source < routes.n_pes() &&
              header.destination == routes.pe(),
          "it is addressed wrongly");
  return header;
}

void check_runs(ByteView batch, const EpochGate& epochs, const ArrayTable& arrays, u32 n_pes) {
  for (ByteView rest = batch.subspan(sizeof(BatchHeader)); !rest.empty();) {
    const Head head(read_as<u64>(rest));
    require(has_messages(head) && head.count() <= kMaxRunMessages &&
                (!head.has(Head::kUniform) || head.payload_words() == 1),
            "a run has a malformed head");
    const u32 bytes = RunShape(head).bytes();
    require(bytes <= rest.size(), "a run is longer than the batch");
    require(!head.has(kSourced) || read_as<u64>(rest.subspan(RunShape(head).source())) < n_pes,
            "a run names a PE that does not exist");

    if (has_strips(head.opcode())) check_strips(head, rest.data() + RunShape(head).column(0));
    if (has_id(head.opcode())) {
      const ArrayTable::Entry* entry = arrays.find(head.target());
      require(entry != nullptr, is_for_container(head.opcode())
                                    ? "it is for a container that this PE has freed"
                                    : "it is for an array that this PE has freed");
      is_for_container(head.opcode()) ? check_container_run(head, entry->store)
                                      : check_array_run(head, rest.data(), *entry);
    } else if (is_result(head.opcode())) {
      require(head.payload_bytes() > 8 || has_strips(head.opcode()), "a result has the wrong size");
    } else {
      require(head.target() < kMaxHandlers && epochs.message_bytes(head.target()) == head.payload_bytes(),
              "a run matches none of this epoch's handlers");
    }
    rest = rest.subspan(bytes);
  }
}

void check_segments(ByteView batch, const Routes& routes) {
  for (ByteView rest = batch.subspan(sizeof(BatchHeader)); !rest.empty();) {
    const Head head(read_as<u64>(rest));
    require(has_messages(head) && !head.has(Head::kWhole | Head::kUniform) &&
                head.count() <= segment_capacity(head),
            "a segment has a malformed head");
    require(segment_bytes(head) <= rest.size(), "a segment is longer than the batch");
    const u64* rows = reinterpret_cast<const u64*>(rest.data()) + 1;
    u32 highest = 0;
    const bool strips = has_strips(head.opcode());
    if (strips) check_strips(head, rest.data() + 16);
    for (std::size_t j = 0; j < (strips ? 1 : head.count()); ++j)
      highest = std::max(highest, pe_in(rows[j * row_words(head)]));
    require(highest < routes.targets().size(), "a message is for a PE that this one does not forward to");
    rest = rest.subspan(segment_bytes(head));
  }
}

}  // namespace scree::detail
