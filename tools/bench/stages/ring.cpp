#include <scree/detail/cpu/sender.hpp>

#include "host/rail/ring_reader.hpp"
#include "runtime/backend/cpu/publisher.hpp"
#include "tools/bench/stages/memory.hpp"
#include "tools/bench/stages/stages.hpp"

namespace scree::bench {
namespace {

using detail::Ring;

/// Takes records as the proxy does, and adds up their offsets.
class OffsetReader {
 public:
  explicit OffsetReader(const detail::RailMemory& rail) : reader_(rail, Ring::send, 0) {}

  /// Returns how many messages it has read so far.
  u64 read() {
    while (const std::optional<detail::Record> record = reader_.front()) {
      // With one PE, every record is sorted.
      u64 sum = 0;
      for (std::size_t j = 0; j < record->head().count(); ++j)
        sum += detail::entry_of<u32>(record->addresses(), j);
      sum_ += sum;
      messages_ += record->head().count();
      reader_.pop(*record);
      if (++records_ % 64 == 0) reader_.release();
    }
    reader_.release();
    return messages_;
  }

  u64 sum() const { return sum_; }

 private:
  detail::RingReader reader_;
  u64 records_ = 0, messages_ = 0, sum_ = 0;
};

/// The CPU's worker publishes full stages, and reads the ring itself whenever that is full.
double time_publishing(const detail::RailMemory& rail, const Indices& indices, u64 words, u64 count,
                       OffsetReader& reader) {
  constexpr u64 kPeriod = gpu::kRingStagePeriod;
  const u64 most = detail::Stage::capacity(1);
  static_assert(kPeriod == 2 * detail::Stage::capacity(1));
  // For a single PE, publishing leaves the indices of a small array as they are.
  std::vector<u64> stages[2] = {std::vector<u64>(detail::Stage::kWords, 1),
                                std::vector<u64>(detail::Stage::kWords, 1)};
  for (u64 i = 0; i < kPeriod; ++i)
    detail::Stage::set_index(stages[i / most].data(), most, i % most, indices[i], false);
  const detail::Distribution table(words, 0, 1);
  const auto kind =
      detail::Head(detail::Opcode::add, detail::Scalar::uint64, 8, 0).with(detail::Head::kUniform);
  detail::RingWriter writer(rail, Ring::send, 0);
  detail::Publisher publisher(1, true, [&](detail::RingWriter& /*ring*/, u32 sectors) {
    while (!writer.has_room(sectors)) reader.read();
    return true;
  });
  return seconds_of([&] {
    for (u64 done = 0; done < count; done += most) {
      const detail::Head head = kind.with_count(static_cast<u32>(std::min(most, count - done)));
      publisher.publish({head, stages[done / most % 2].data(), &table}, writer);
    }
    reader.read();
  });
}

}  // namespace

Run time_ring(const Runtime& rt, u64 words, u64 count) {
  const bool on_gpu = rt.backend() == Backend::cuda;
  const std::size_t ring_bytes = rt.config().queue_size;
  const std::shared_ptr<void> memory = allocate_shared(sizeof(detail::PeMemory) + ring_bytes, on_gpu);
  auto& shared = *static_cast<detail::PeMemory*>(memory.get());
  const detail::RailMemory rail{shared.counters,
                                {reinterpret_cast<detail::Sector*>(&shared + 1), nullptr},
                                nullptr,
                                nullptr,
                                static_cast<u32>(ring_bytes / sizeof(detail::Sector))};
  const Indices indices(Pattern::uniform, words, 0, 1);
  OffsetReader reader(rail);
  const double seconds =
      on_gpu ? gpu::time_sending(shared, rail, indices, words, count, [&] { return reader.read() >= count; })
             : time_publishing(rail, indices, words, count, reader);

  u64 expected = 0;
  for (u64 i = 0; i < gpu::kRingStagePeriod; ++i)
    expected += indices[i] * times_in_rounds(i, gpu::kRingStagePeriod, count);
  return {seconds, count, reader.read() == count && reader.sum() == expected ? 0U : 1U};
}

}  // namespace scree::bench
