#include "tests/support/bench.hpp"

namespace scree::test {

BenchPe::BenchPe(u32 pe, u32 n_pes, const RailOptions& options, MemoryNetwork& network)
    : memory(Rail::shared_bytes(options, n_pes) / sizeof(Line)),
      job(pe, n_pes, shared, kOrigin),
      rail(job, options, memory[0].bytes, network.make_transport()),
      writers{{rail.memory(), Ring::send, kOrigin}, {rail.memory(), Ring::reply, kOrigin}} {
  ArrayEntry& array = job.arrays[slot_of(kArray)];
  array.element_bytes = 8;
  array.scalar = Scalar::uint64;
  array.local_size = kLocalSize;
  array.id = kArray;
  job.message_bytes[0] = 8;

  std::vector<Bytes> addresses(n_pes);
  for (u32 port = 0; port < n_pes; ++port) append(addresses[port], bytes_of(port));
  rail.links().connect(addresses, *this);
}

Head BenchPe::kind(Opcode op, bool wide) {
  if (has_offset(op)) return {op, Scalar::uint64, 8, kArray, wide};
  return op > Opcode::send ? marker(op) : Head(op, Scalar::bytes, op == Opcode::send ? 8 : 16, 0);
}

bool BenchPe::write(Ring ring, Head kind, u32 pe, u32 count, u64 first_offset) {
  RingWriter& writer = writers[static_cast<int>(ring)];
  const Head head = kind.with_count(kind.payload_bytes() == 0 ? 0 : count);
  if (!writer.has_room(record_words(head))) return false;
  const Distribution array(kLocalSize * job.n_pes, 0, job.n_pes);
  std::vector<u64> columns(std::size_t{3} * count, ~u64{0});
  for (u32 j = 0; j < count; ++j)
    columns[j] = has_offset(kind.opcode()) ? array.index_at(pe, first_offset + j) : pe;
  writer.write(head, {columns.data(), count, has_offset(kind.opcode()) ? &array : nullptr});
  return true;
}

std::vector<Chunk> BenchPe::waiting() const {
  std::vector<Chunk> chunks;
  for (u64 k = next_chunk; k != rail.memory().counters->inbox_tail; ++k)
    chunks.push_back(rail.memory().inbox[k % kInboxChunks]);
  return chunks;
}

void BenchPe::mark_done(u64 unwritten) {
  for (; next_chunk != rail.memory().counters->inbox_tail; ++next_chunk) {
    rail.memory().done[next_chunk % kInboxChunks] = done_word(next_chunk, writers[1].tail() + unwritten);
  }
}

Bench::Bench(u32 n_pes, int closed, u64 spill_limit) {
  RailOptions options;
  options.ring_words = 512;
  options.buffer_bytes = 4096;
  options.spill_limit = spill_limit;
  options.origin = BenchPe::kOrigin;
  for (u32 pe = 0; pe < n_pes; ++pe) {
    pes_.emplace_back(pe, n_pes, options, network);
    if (static_cast<int>(pe) != closed) pes_.back().open_epoch();
  }
}

void Bench::settle() {
  for (int round = 0; round < 6; ++round) {
    for (BenchPe& pe : pes_) pe.rail.step(Clock::now());
  }
}

}  // namespace scree::test
