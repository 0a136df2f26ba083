#include "io/byte_source.hpp"

#include <string_view>

namespace io {
namespace {

/// Whether the block is one short text over and over.
bool is_repetitive(std::string_view block) {
  constexpr std::size_t kLongestPeriod = 1024;
  const std::size_t period = block.substr(0, 2 * kLongestPeriod).find(block.substr(0, kLongestPeriod), 1);
  return period != std::string_view::npos && block.starts_with(block.substr(period));
}

}  // namespace

/// The ratio alone does not tell honest data from a bomb: gzip shrinks a table of 50,000 one-hot columns 950
/// times, and nothing more than 1,032 times. But honest data does not repeat itself for long. The longest
/// runs of N in a human genome have some 30 million.
void ByteSource::limit_expansion() {
  constexpr std::uint64_t kMaxRepeatedBytes = 64 << 20, kFreeBytes = 256 << 20, kMaxRatio = 1100;
  const char* const way_round = "; if that is right, unpack it first, or pipe it in through zcat or the like";
  bytes_given_ += ahead_.size();
  if (bytes_given_ <= 2 * origin_->bytes_read) return;
  repeated_bytes_ = is_repetitive(ahead_) ? repeated_bytes_ + ahead_.size() : 0;
  if (repeated_bytes_ > kMaxRepeatedBytes)
    refuse("this unpacks to more than ", kMaxRepeatedBytes >> 20, " MiB of one repeated text", way_round);
  if (bytes_given_ > kFreeBytes && bytes_given_ > kMaxRatio * origin_->bytes_read)
    refuse("this unpacks to more than ", kFreeBytes >> 20, " MiB and ", kMaxRatio, " times its size",
           way_round);
}

}  // namespace io
