#include <numeric>

#include "tools/bench/stages/stages.hpp"

namespace scree::bench {
namespace {

/// Repeats `pass(to, from)`, which must copy all `words`.
template <class Word, class Pass>
Run time_passes(std::size_t words, u64 messages_per_pass, u64 count, Pass pass) {
  std::vector<Word> from(words);
  std::iota(from.begin(), from.end(), 0);
  std::vector<Word> to(words);
  const u64 passes = (count - 1) / messages_per_pass + 1;
  const double seconds = seconds_of([&] {
    for (u64 k = 0; k < passes; ++k) {
      pass(to.data(), from.data());
      asm volatile(""
                   :
                   : "r"(to.data()), "r"(from.data())
                   : "memory");  // Otherwise all passes but one might be left out.
    }
  });
  return {seconds, passes * messages_per_pass, std::equal(to.begin(), to.end(), from.begin()) ? 0U : 1U};
}

}  // namespace

Run time_copy(u64 buffer_bytes, u64 message_bytes, u64 count) {
  return time_passes<u64>(buffer_bytes / 8, buffer_bytes / message_bytes, count,
                          [=](u64* to, const u64* from) { std::memcpy(to, from, buffer_bytes); });
}

Run time_narrowing(u64 count) {
  constexpr std::size_t kWords = 16384;  // They fill a buffer of the default size.
  return time_passes<u32>(kWords, kWords, count, [](u32* to, const u32* from) {
    for (std::size_t j = 0; j < kWords; ++j) to[j] = from[j] & 0xfffff;
  });
}

}  // namespace scree::bench
