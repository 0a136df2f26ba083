#include "tests/support/rail_fixture.hpp"

#include <sys/mman.h>

#include "host/base/bytes.hpp"

namespace scree::test {
namespace {

std::shared_ptr<void> zeroed_pages(std::size_t bytes) {
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {pages, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

}  // namespace

FixturePe::FixturePe(Routes given_routes, const EngineOptions& options, MemoryNetwork& network)
    : routes(std::move(given_routes)),
      memory_bytes(Rail::shared_bytes(options, routes)),
      memory(zeroed_pages(memory_bytes)),
      state(routes.pe(), kStart),
      rail(routes, options, state, shared.counters[0], static_cast<u8*>(memory.get()),
           network.make_transport()),
      writers{{rail.memory(), Ring::send, kStart}, {rail.memory(), Ring::handler, kStart}} {
  resize_array(kLocalSize);
  u32 port = 0;  // the network numbers its ports as they are made
  rail.channels().connect([&](u32 pe) { return bytes_of(port = pe); });
}

Head FixturePe::kind(Opcode op, bool wide) {
  if (has_offset(op)) return {op, Scalar::uint64, 8, kArray, wide};
  return op > Opcode::send ? marker(op) : Head(op, Scalar::bytes, op == Opcode::send ? 8 : 16, 0);
}

bool FixturePe::write(Ring ring, Head kind, u32 pe, u32 count, u64 first_offset) {
  return write_record(ring, kind, count, ~u64{0}, [&](u32 j) { return std::pair(pe, first_offset + j); });
}

bool FixturePe::write_to_each(Head kind, const std::vector<u32>& pes, u64 value) {
  return write_record(Ring::send, kind, pes.size(), value, [&](u32 j) { return std::pair(pes[j], value); });
}

bool FixturePe::write_record(Ring ring, Head kind, u32 count, u64 payload,
                             const std::function<std::pair<u32, u64>(u32)>& place) {
  RingWriter& writer = writers[static_cast<int>(ring)];
  const Head head = kind.with_count(kind.payload_bytes() == 0 ? 0 : count);
  const Addressing addressing = Addressing::to_many(kOffsetBits);
  if (!writer.has_room(RecordShape(head, addressing).sectors())) return false;
  struct Messages {
    const std::function<std::pair<u32, u64>(u32)>& place;
    u64 payload;

    u64 address(std::size_t j) const { return std::apply(address_of, place(j)); }
    u64 word(std::size_t /*j*/, std::size_t /*k*/) const { return payload; }
  };
  writer.write(head, addressing, 0, Messages{place, payload});
  return true;
}

std::vector<Chunk> FixturePe::waiting() const {
  std::vector<Chunk> chunks;
  for (u64 k = next_chunk; static_cast<u32>(k) != rail.memory().counters->inbox_tail; ++k)
    chunks.push_back(rail.memory().inbox[k % kInboxChunks]);
  return chunks;
}

void FixturePe::mark_done(u64 unwritten) {
  for (; static_cast<u32>(next_chunk) != rail.memory().counters->inbox_tail; ++next_chunk) {
    rail.memory().done[next_chunk % kInboxChunks] = done_word(next_chunk, writers[1].tail() + unwritten);
  }
}

RailFixture::RailFixture(const Nodes& nodes, bool two_hop, unsigned seed, int closed, u64 spill_limit,
                         Clock::duration flush_timeout)
    : network(seed) {
  options_.ring_sectors = kMinRingSectors;
  options_.buffer_bytes = 4096;
  options_.spill_limit = spill_limit;
  options_.flush_timeout = flush_timeout;
  options_.logged = true;
  options_.counter_start = FixturePe::kStart;
  for (u32 pe = 0; pe < nodes.n_pes(); ++pe) {
    pes_.emplace_back(Routes(pe, nodes, two_hop), options_, network);
    if (static_cast<int>(pe) != closed) pes_.back().open_epoch();
  }
}

void RailFixture::settle() {
  for (int round = 0; round < 6; ++round) {
    for (FixturePe& pe : pes_) pe.rail.step(Clock::now());
  }
}

}  // namespace scree::test
