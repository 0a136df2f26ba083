#include "runtime/backend/cpu/publisher.hpp"

#include <numeric>

#include <scree/detail/cpu/sender.hpp>

#include "runtime/backend/cpu/partition.hpp"
#include "runtime/backend/cpu/small_distribution.hpp"

namespace scree::detail {
namespace {

/// Rows of keys are padded by a few cache lines, so that they fall into different cache sets.
constexpr std::size_t kRow = Stage::kMostMessages + kSplitSlack + 64;

/// Records with fewer messages than this cost the proxy more than sorting them there would.
constexpr u32 kShortestSorted = 8;

template <class Word>
bool all_equal(const Word* words, std::size_t count) {
  return words[0] == words[count - 1] && vectorised([=] {
           Word differences = 0;
           for (std::size_t k = 0; k < count; ++k) differences |= words[k] ^ words[0];
           return differences == 0;
         });
}

/// Turns the indices of a small array into 4-byte addresses.
void locate(const Distribution& array, u32* indices, std::size_t count) {
  const auto with = [=, bits = array.offset_bits()](auto place_of) {
    vectorised([=] {
      for (std::size_t j = 0; j < count; ++j) {
        const auto [pe, offset] = place_of(indices[j]);
        indices[j] = pe << bits | offset;
      }
    });
  };
  const SmallDistribution small(array);
  if (array.one_page_each()) return with([small](u32 index) { return small.place_in_block(index); });
  with([small](u32 index) { return small.place_in_page(index); });
}

}  // namespace

/// Publishes one stage. Each message gets a 4-byte key, and the keys of PE p begin at p * stride_. The key is
/// the index itself in a block layout, and otherwise the address; if that is too long, it is the PE. An
/// uneven array has no stride, and its keys are indices too. A strip's key has its place in the stage.
class Publisher::Pass {
 public:
  Pass(Publisher& publisher, const StagedMessages& stage, RingWriter& ring)
      : publisher_(publisher),
        ring_(ring),
        array_(stage.array),
        head_(stage.head),
        count_(head_.count()),
        column_(Stage::capacity(head_.payload_words())),
        keys_(reinterpret_cast<u32*>(stage.words)),
        payloads_(stage.words + column_),
        key_limit_(publisher.n_pes_) {
    if (head_.payload_words() == 1 && !head_.has(Head::kUniform) && !has_strips(head_.opcode()))
      head_ = head_.with(Head::kUniform, all_equal(payloads_, count_));
  }

  void run() {
    if (has_strips(head_.opcode())) return sort(key_strips(), 0, publisher_.pe_bits_);
    const bool sorts = publisher_.presort_ && count_ / kShortestSorted >= publisher_.n_pes_;
    make_keys(sorts);
    if (count_ == 1 || publisher_.n_pes_ == 1 || (stride_ == 1 && all_equal(keys_, count_)))
      return write_sorted({keys_, nullptr, count_}, static_cast<u32>(keys_[0] / stride_));
    if (!sorts) return write_unsorted();

    // The keys need no numbers beside them if they hold the offsets and all messages share one payload.
    Keys all{keys_, head_.has(Head::kUniform) && addresses_ == nullptr ? nullptr : row(0), count_};
    if (all.numbers != nullptr) vectorised([all] { std::iota(all.numbers, all.numbers + all.count, 0U); });
    sort(all, 0, publisher_.pe_bits_);
  }

 private:
  struct InOrder {
    std::size_t operator()(std::size_t j) const { return j; }
  };

  /// Presents part of a group to fill_record. The group's message `j` is number `number(j)` of the stage.
  template <class Address, class Number>
  struct Part {
    Address address_in_group;
    Number number;
    const u64* payloads;
    std::size_t column, first;

    auto address(std::size_t j) const { return address_in_group(first + j); }
    u64 word(std::size_t j, std::size_t k) const { return payloads[k * column + number(first + j)]; }
  };

  u32* row(u32 number) const { return publisher_.rows_.data() + number * kRow; }

  u64 first_key(u32 pe) const {
    return stride_ != 0 ? pe * stride_ : array_->first_on(std::min(pe, publisher_.n_pes_));
  }

  Keys key_strips() {
    stride_ = Stage::kMostMessages;
    key_limit_ *= stride_;
    u32 strips = 0;
    for (u32 j = 0; j < count_; j += StripHeader(payloads_[j]).words())
      keys_[strips++] = keys_[j] * Stage::kMostMessages + j;
    return {keys_, nullptr, strips};
  }

  void make_keys(bool sorts) {
    if (array_ == nullptr) return;
    if (array_->small() && array_->uneven() && sorts && publisher_.n_pes_ > 1) {
      stride_ = 0;
      key_limit_ = array_->size();
    } else if (array_->small() && array_->one_page_each() && (sorts || count_ == 1)) {
      stride_ = array_->page();
      key_limit_ = array_->size();
    } else if (array_->small() && !array_->uneven() && array_->offset_bits() < 32) {
      locate(*array_, keys_, count_);
      stride_ = u64{1} << array_->offset_bits();
      key_limit_ *= stride_;
    } else {
      addresses_ = publisher_.addresses_.data();
      const Distribution array = *array_;
      for (std::size_t j = 0, count = count_; j < count; ++j) {
        const Place place = array.place(keys_[j] | (array.small() ? 0 : u64{keys_[column_ + j]} << 32));
        addresses_[j] = address_of(place.pe, place.offset);
        keys_[j] = static_cast<u32>(place.pe);
      }
    }
  }

  /// Sorts and writes a group whose PEs are among the 2^bits from `first_pe` on.
  void sort(Keys group, u32 first_pe, u32 bits) {
    for (; bits > 0 && group.count != 0; --bits) {
      const u32 middle_pe = first_pe + (1U << (bits - 1));
      if (first_key(middle_pe) >= key_limit_) continue;
      Keys upper{row(2 * bits - 1), group.numbers != nullptr ? row(2 * bits) : nullptr, 0};
      split(group, static_cast<u32>(first_key(middle_pe)), upper);
      sort(upper, middle_pe, bits - 1);
    }
    if (group.count == count_) group.numbers = nullptr;  // The sort is stable, so nothing has moved.
    if (group.count == 0) return;
    has_strips(head_.opcode()) ? write_strips(group, first_pe) : write_sorted(group, first_pe);
  }

  void write_strips(Keys group, u32 pe) {
    const auto strip = [&](u32 k) { return payloads_ + group.keys[k] % Stage::kMostMessages; };
    const auto length = [&](u32 k) { return StripHeader(*strip(k)).words(); };
    const Addressing addressing = Addressing::to_one(head_, pe);
    const u32 most = RecordShape(head_, addressing).capacity(ring_.longest_record());
    for (u32 first = 0, end = 0; first < group.count; first = end) {
      u32 words = 0;
      while (end < group.count && words + length(end) <= most) words += length(end++);
      const Head head = head_.with_count(words);
      if (!has_room_for(head, addressing)) return;
      ring_.write(head, addressing, [&](Sector* record) {
        fill_strip_record(record, head, pe, [&](u8* column) {
          for (u32 k = first; k < end; column += std::size_t{8} * length(k++))
            copy_row(column, strip(k), std::size_t{8} * length(k));
        });
      });
    }
  }

  bool has_room_for(Head head, Addressing addressing) {
    const u32 sectors = RecordShape(head, addressing).sectors();
    return ring_.has_room(sectors) || publisher_.await_room_(ring_, sectors);
  }

  void write_sorted(Keys group, u32 pe) {
    const Addressing addressing = Addressing::to_one(head_, pe);
    const auto write_by = [&](auto number) {
      if (addresses_ != nullptr) {
        return write(
            addressing, group.count,
            [number, all = addresses_](std::size_t j) { return offset_in(all[number(j)]); }, number);
      }
      write(
          addressing, group.count,
          [keys = group.keys, first = static_cast<u32>(first_key(pe))](std::size_t j) {
            return keys[j] - first;
          },
          number);
    };
    if (group.numbers == nullptr) return write_by(InOrder{});
    write_by([numbers = group.numbers](std::size_t j) { return numbers[j]; });
  }

  void write_unsorted() {
    if (addresses_ != nullptr) {
      return write(
          Addressing::to_many(kOffsetBits), count_, [all = addresses_](std::size_t j) { return all[j]; },
          InOrder{});
    }
    write(
        Addressing::to_many(bits_for(stride_)), count_, [keys = keys_](std::size_t j) { return keys[j]; },
        InOrder{});
  }

  /// Writes a group of messages, in several records if the ring is small.
  template <class Address, class Number>
  void write(Addressing addressing, u32 count, Address address, Number number) {
    const bool fits = RecordShape(head_.with_count(count), addressing).sectors() <= ring_.longest_record();
    const u32 most = fits ? count : RecordShape(head_, addressing).capacity(ring_.longest_record());
    for (u32 first = 0; first < count; first += most) {
      const Head head = head_.with_count(std::min(most, count - first));
      if (!has_room_for(head, addressing)) return;
      const Part<Address, Number> part{address, number, payloads_, column_, first};
      vectorised([&] { ring_.write(head, addressing, payloads_[0], part); });
    }
  }

  Publisher& publisher_;
  RingWriter& ring_;
  const Distribution* array_;
  Head head_;
  const u32 count_, column_;
  u32* keys_;
  const u64* payloads_;
  u64* addresses_ = nullptr;  // This is set if the keys are only PEs, and the messages have offsets.
  u64 stride_ = 1, key_limit_;
};

Publisher::Publisher(u32 n_pes, bool presort, AwaitRoom await_room)
    : n_pes_(n_pes),
      pe_bits_(bits_for(n_pes)),
      presort_(presort),
      await_room_(std::move(await_room)),
      addresses_(Stage::kMostMessages),
      rows_((2 * pe_bits_ + 1) * kRow) {}

void Publisher::publish(const StagedMessages& stage, RingWriter& ring) {
  if (stage.head.count() != 0) Pass(*this, stage, ring).run();
}

}  // namespace scree::detail
