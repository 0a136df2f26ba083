#include <scree/wire/batch.hpp>

#include "runtime/backend/cpu/apply.hpp"
#include "tools/bench/rivals/increment.hpp"
#include "tools/bench/stages/memory.hpp"
#include "tools/bench/stages/stages.hpp"

namespace scree::bench {
namespace {

using detail::Chunk;
using detail::kInboxChunks;
using detail::kMaxRunMessages;

/// Full runs of random offsets, at most as many as an inbox holds, which a longer stage goes round.
class ApplyLoad {
 public:
  ApplyLoad(Runtime& rt, u64 words, u64 count)
      : table(rt.buffer<u64>(words)),
        chunks((count - 1) / kMaxRunMessages + 1),
        distinct(std::min<u64>(chunks, kInboxChunks)),
        offsets(distinct * kMaxRunMessages) {
    const Indices indices(Pattern::uniform, words, 0, 1);
    for (u64 i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<u32>(indices[i]);
  }

  std::span<const u32> run(u64 chunk) const {
    return std::span(offsets).subspan(chunk % kInboxChunks * kMaxRunMessages, kMaxRunMessages);
  }

  Run verified(double seconds) const {
    const u64 messages = chunks * kMaxRunMessages;
    std::vector<u64> expected(table.size());
    for (u64 i = 0; i < offsets.size(); ++i)
      expected[offsets[i]] += times_in_rounds(i, offsets.size(), messages);
    return {seconds, messages, table.to_host() == expected ? 0U : 1U};
  }

  const Buffer<u64> table;
  const u64 chunks, distinct;
  std::vector<u32> offsets;
};

struct StagedInbox {
  detail::PeMemory shared;
  Chunk chunks[kInboxChunks];
  u64 done[kInboxChunks];
};

}  // namespace

Run time_apply(Runtime& rt, u64 words, u64 count) {
  const bool on_gpu = rt.backend() == Backend::cuda;
  const ApplyLoad load(rt, words, count);
  const auto head = detail::Head(detail::Opcode::add, detail::Scalar::uint64, 8, 0)
                        .with(detail::Head::kUniform)
                        .with_count(kMaxRunMessages);
  const detail::RunShape shape(head);
  const std::shared_ptr<void> memory =
      allocate_shared(sizeof(StagedInbox) + load.distinct * shape.bytes(), on_gpu);
  auto& inbox = *static_cast<StagedInbox*>(memory.get());
  for (u64 k = 0; k < load.distinct; ++k) {
    u8* run = reinterpret_cast<u8*>(&inbox + 1) + k * shape.bytes();
    std::memcpy(run + shape.offsets(), load.run(k).data(), load.run(k).size_bytes());
    inbox.chunks[k] = {head.bits(), 1, detail::address_from(run), detail::address_from(load.table.data()), 0,
                       sizeof(u64)};
  }
  inbox.shared.counters[0].inbox_tail = static_cast<u32>(load.chunks);

  if (on_gpu)
    return load.verified(
        gpu::time_applying(inbox.shared, {inbox.shared.counters, {}, inbox.chunks, inbox.done, 0}));
  return load.verified(seconds_of([&] {
    for (u64 k = 0; k < load.chunks; ++k) {
      const Chunk* next = k + 1 < load.chunks ? &inbox.chunks[(k + 1) % kInboxChunks] : nullptr;
      detail::apply_builtin(inbox.chunks[k % kInboxChunks], {k != 0, next, words * sizeof(u64)}, {});
    }
  }));
}

Run time_bare_apply(Runtime& rt, u64 words, u64 count) {
  const ApplyLoad load(rt, words, count);
  const u64 messages = load.chunks * kMaxRunMessages;
  if (rt.backend() == Backend::cuda)
    return load.verified(gpu::time_incrementing(load.table.data(), load.offsets, messages));
  return load.verified(seconds_of([&] {
    for (u64 done = 0; done < messages; done += load.offsets.size())
      increment_at(load.table.data(), words,
                   std::span(load.offsets).first(std::min(load.offsets.size(), messages - done)));
  }));
}

}  // namespace scree::bench
