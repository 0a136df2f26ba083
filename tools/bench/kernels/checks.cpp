#include "tools/bench/kernels/checks.hpp"

#include <bit>

namespace scree::bench {

u64 check_updates(Runtime& rt, const Array<u64>& table, const Indices& indices, u64 count, Update update) {
  const bool on_bits = update == Update::bit_xor;
  u64 digest = 0;  // It is the table's digest less that of the updates.
  const auto weigh = [&](u64 index, u64 value) {
    const u64 weight = scramble(~index);
    digest =
        on_bits ? digest ^ std::rotl(value, static_cast<int>(weight % 64)) : digest + value * (weight | 1);
  };
  const std::vector<u64> words = table.local_to_host();
  const Table ref = table.ref();
  for (u64 j = 0; j < words.size(); ++j) weigh(ref.global_index(j), words[j]);
  for (u64 i = 0; i < count; ++i) {
    const u64 value = update == Update::increment ? 1 : indices.random(i);
    weigh(indices[i], on_bits ? value : 0 - value);
  }

  u64 total = 0;
  for (const u64 part : rt.all_gather(digest)) total = on_bits ? total ^ part : total + part;
  return total != 0 && rt.pe() == 0 ? 1 : 0;
}

u64 check_stores(const Runtime& rt, const detail::ArrayView& table, Pattern pattern, u64 count,
                 const std::function<bool(u64 j)>& holds, const std::function<bool(u64 j)>& is_zero) {
  u64 errors = 0;
  for (u64 j = 0; j < table.local_size; ++j) errors += holds(j) || is_zero(j) ? 0 : 1;
  const u64 replayed = std::min<u64>(count, (1 << 17) / rt.n_pes() + 1);
  for (int pe = 0; pe < rt.n_pes(); ++pe) {
    const Indices indices(pattern, table.distribution.size(), pe, rt.n_pes());
    for (u64 i = count - replayed; i < count; ++i) {
      const detail::Place place = table.distribution.place(indices[i]);
      if (place.pe == table.pe && !holds(place.offset)) ++errors;
    }
  }
  return errors;
}

u64 check_reads(std::span<const u64> values, const Indices& indices) {
  u64 errors = 0;
  for (u64 i = 0; i < values.size(); ++i) errors += values[i] != content(indices[i]) ? 1 : 0;
  return errors;
}

}  // namespace scree::bench
