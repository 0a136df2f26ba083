#include "host/send/run_packer.hpp"

namespace scree::detail {
namespace {

struct NoOffset {};

template <class Offset>
constexpr std::size_t kOffsetWidth = std::is_empty_v<Offset> ? 0 : sizeof(Offset);

/// Says where a message goes in a run. Further words of its payload lie `capacity` apart.
template <class Offset, class Word>
struct Spot {
  Offset* offset;
  Word* payload;
  u32 capacity;
};

u64& word_at(u8* at) { return *reinterpret_cast<u64*>(at); }

/// Calls `visit(head)` for each run of a buffer. An open run counts with its capacity.
template <class Visit>
void for_each_run(const Outbox::Buffer& buffer, Visit visit) {
  for (u32 at = sizeof(BatchHeader); at < buffer.used;
       at += RunShape(Head(word_at(buffer.data + at))).bytes())
    visit(word_at(buffer.data + at));
}

}  // namespace

RunPacker::RunPacker(Outbox& outbox, std::optional<Sender> sender)
    : outbox_(outbox), sender_(std::move(sender)) {
  for (Sorter& sorter : sorters_) sorter.runs.resize(outbox.destinations());
  outbox.packed_by(*this);
}

u32 RunPacker::pack(const Record& record, u32 first, u32 end) {
  Sorter& sorter = sorter_for(record);
  sorter.last_use = ++uses_;
  if (sorter.shape.has(kSourced) && std::exchange(sorter.source, source_) != source_) close_runs(sorter);
  if (has_strips(sorter.shape.opcode())) return copy_strips(sorter, record, first, end);
  if (record.addressing().sorted()) return copy_sorted(sorter, record, first, end);
  const bool narrow = record.addressing().width() == 4;
  switch (RunShape(sorter.shape).offset_width()) {
    case 4:
      return narrow ? sort_by_payload<u32, u32>(sorter, record, first, end)
                    : sort_by_payload<u64, u32>(sorter, record, first, end);
    case 8: return sort_by_payload<u64, u64>(sorter, record, first, end);
    default:
      return narrow ? sort_by_payload<u32, NoOffset>(sorter, record, first, end)
                    : sort_by_payload<u64, NoOffset>(sorter, record, first, end);
  }
}

u32 RunPacker::copy_sorted(Sorter& sorter, const Record& record, u32 first, u32 end) {
  const RunShape shape(sorter.shape);
  const std::size_t offset_width = shape.offset_width(), width = shape.payload_width();
  const u32 pe = record.addressing().pe();
  OpenRun& run = sorter.runs[pe];
  for (u32 j = first, part = 0; j < end; j += part, run.count += part) {
    if (run.count == run.capacity && !open_run(sorter, pe)) return j;
    part = std::min(end - j, run.capacity - run.count);
    std::memcpy(run.offsets + offset_width * run.count, record.addresses() + offset_width * j,
                offset_width * part);
    u8* to = run.offsets + offset_width * run.capacity + width * run.count;
    for (u32 k = 0; k < shape.columns(); ++k, to += width * run.capacity) {
      if (record.head().has(Head::kUniform)) {
        fill_column(to, width, part,
                    [payload = record.uniform_payload()](std::size_t /*j*/) { return payload; });
      } else {
        std::memcpy(to, record.column(k) + width * j, width * part);
      }
    }
  }
  return end;
}

u32 RunPacker::copy_strips(Sorter& sorter, const Record& record, u32 first, u32 end) {
  const u32 pe = record.addressing().pe();
  OpenRun& run = sorter.runs[pe];
  for (u32 j = first, part = 0; j < end; j += part, run.count += part) {
    if (run.capacity - run.count < record.length_at(j)) {
      close_run(sorter, pe);
      if (!open_run(sorter, pe, record.length_at(j))) return j;
    }
    part = record.whole_strips(j, std::min(end, j + run.capacity - run.count));
    std::memcpy(run.offsets + std::size_t{8} * run.count, record.column(0) + std::size_t{8} * j,
                std::size_t{8} * part);
  }
  return end;
}

RunPacker::Sorter& RunPacker::sorter_for(const Record& record) {
  const Head head = record.head();
  // Updates and results do not care where they come from, so a forwarder merges those of its whole row.
  const bool sourced = !sender_ && (is_request(head.opcode()) || head.opcode() == Opcode::send);
  const Head kind = head.kind().with(kSourced, sourced), uniform = kind.with(Head::kUniform);
  const u64 payload = head.has(Head::kUniform) ? record.uniform_payload() : 0;
  Sorter* constant = head.has(Head::kUniform) ? find_sorter(uniform) : nullptr;
  if (constant != nullptr && constant->payload == payload) return *constant;

  Sorter* general = find_sorter(kind);
  if (general == nullptr) general = &new_sorter(kind);
  // Messages without an offset would take no room in a uniform run, so credits would not bound them.
  if (!head.has(Head::kUniform) || !has_offset(head.opcode())) {
    general->streak = 0;
    return *general;
  }

  // A change of value ends a uniform run in every buffer, so a value must first show that it lasts.
  general->streak = (general->payload == payload ? general->streak : 0) + head.count();
  general->payload = payload;
  if (general->streak < 256 + 32 * outbox_.destinations()) return *general;
  general->streak = 0;
  constant = find_sorter(uniform);
  if (constant == nullptr) constant = &new_sorter(uniform);
  close_runs(*constant);
  constant->payload = payload;
  return *constant;
}

RunPacker::Sorter* RunPacker::find_sorter(Head shape) {
  for (u32 k = 0; k < live_sorters_; ++k) {
    if (sorters_[k].shape.bits() == shape.bits()) return &sorters_[k];
  }
  return nullptr;
}

RunPacker::Sorter& RunPacker::new_sorter(Head shape) {
  const auto older = [](const Sorter& a, const Sorter& b) { return a.last_use < b.last_use; };
  Sorter& sorter = live_sorters_ < kSorters ? sorters_[live_sorters_++]
                                            : *std::min_element(sorters_.begin(), sorters_.end(), older);
  close_runs(sorter);
  sorter.shape = shape;
  sorter.streak = 0;
  sorter.last_use = ++uses_;
  return sorter;
}

template <class Address, class Offset>
u32 RunPacker::sort_by_payload(Sorter& sorter, const Record& record, u32 first, u32 end) {
  const RunShape shape(sorter.shape);
  if (shape.columns() == 0) {
    return sort_loop<Address, Offset, u32>(sorter, record, first, end, [](auto... /*nothing to store*/) {});
  }
  const auto sort_one_word = [&]<class Word>(Word uniform) {
    if (record.head().has(Head::kUniform)) {
      return sort_loop<Address, Offset, Word>(
          sorter, record, first, end, [=](Word* to, u32 /*capacity*/, std::size_t /*j*/) { *to = uniform; });
    }
    return sort_loop<Address, Offset, Word>(
        sorter, record, first, end, [column = record.column(0)](Word* to, u32 /*capacity*/, std::size_t j) {
          *to = entry_of<Word>(column, j);
        });
  };
  if (shape.payload_width() == 4) return sort_one_word(static_cast<u32>(record.uniform_payload()));
  if (shape.columns() == 1) return sort_one_word(record.uniform_payload());
  return sort_loop<Address, Offset, u64>(
      sorter, record, first, end, [record, words = shape.columns()](u64* to, u32 capacity, std::size_t j) {
        for (std::size_t k = 0; k < words; ++k) to[k * capacity] = entry_of<u64>(record.column(k), j);
      });
}

/// This is the loop for records that are not sorted. It finds the places of four messages before it stores
/// any. Where counts are reloaded soon after they were stored, a processor makes loads wait for the addresses
/// of all earlier stores, and one message at a time would then cost two loads' latency each.
template <class Address, class Offset, class Word, class Store>
u32 RunPacker::sort_loop(Sorter& sorter, const Record& record, u32 first, u32 end, Store store) {
  constexpr std::size_t kGroup = 4;
  const u32 offset_bits = record.addressing().offset_bits();
  const Address offset_mask = (Address{1} << offset_bits) - 1;
  const auto address_at = [column = record.addresses()](std::size_t j) {
    return entry_of<Address>(column, j);
  };
  OpenRun* runs = sorter.runs.data();
  const auto take_place = [](OpenRun& run) {
    const std::size_t at = run.count++;
    return Spot<Offset, Word>{reinterpret_cast<Offset*>(run.offsets) + at,
                              reinterpret_cast<Word*>(run.offsets + kOffsetWidth<Offset> * run.capacity) + at,
                              run.capacity};
  };
  const auto fill = [&](Spot<Offset, Word> place, std::size_t j, Address address) {
    if constexpr (kOffsetWidth<Offset> != 0) *place.offset = static_cast<Offset>(address & offset_mask);
    store(place.payload, place.capacity, j);
  };
  const auto sort_group = [&](std::size_t j) {
    Address group[kGroup];
    Spot<Offset, Word> places[kGroup];
    for (std::size_t k = 0; k < kGroup; ++k) group[k] = address_at(j + k);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kGroup; ++k) {
      OpenRun& run = runs[group[k] >> offset_bits];
      if (run.count == run.capacity) [[unlikely]] {
        for (std::size_t taken = 0; taken < k; ++taken) --runs[address_at(j + taken) >> offset_bits].count;
        return false;
      }
      places[k] = take_place(run);
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kGroup; ++k) fill(places[k], j + k, group[k]);
    return true;
  };

  for (std::size_t j = first; j < end;) {
    while (j + kGroup <= end && sort_group(j)) j += kGroup;
    // Opening a run may move or send the others, so no place may be pending meanwhile.
    for (const std::size_t last = std::min<std::size_t>(j + kGroup, end); j < last; ++j) {
      const auto pe = static_cast<u32>(address_at(j) >> offset_bits);
      if (runs[pe].count == runs[pe].capacity && !open_run(sorter, pe)) return static_cast<u32>(j);
      fill(take_place(runs[pe]), j, address_at(j));
    }
  }
  return end;
}

bool RunPacker::open_run(Sorter& sorter, u32 pe, u32 least) {
  const RunShape shape(sorter.shape);
  const auto fitting = [&](u32 bytes) {
    const u32 room = bytes - std::min(bytes, shape.offsets());
    return std::min(kMaxRunMessages, room / shape.message_bytes()) & ~1U;
  };
  // Reservations take at most half of a buffer, however many kinds are in use.
  const u32 wanted = std::max(least + least % 2, fitting((outbox_.capacity() + kTransportHeaderRoom) /
                                                         (2 * std::max(4U, live_sorters_))));

  Outbox::Buffer& buffer = outbox_[pe];
  const auto room = [&] { return fitting(outbox_.capacity() - buffer.used); };
  if (outbox_.holds(pe) && room() < std::max(least, std::min(wanted, 16U)) && !outbox_.send_full(pe))
    return false;
  outbox_.open(pe);

  const Head head = sorter.shape.with_count(std::min(wanted, room()));
  u8* run = buffer.data + buffer.used;
  word_at(run) = head.bits();
  if (head.has(Head::kUniform)) word_at(run + 8) = sorter.payload;
  if (head.has(kSourced)) word_at(run + shape.source()) = sorter.source;
  sorter.runs[pe] = {run + shape.offsets(), 0, head.count()};
  buffer.used += RunShape(head).bytes();
  return true;
}

void RunPacker::close_run(Sorter& sorter, u32 pe) {
  const OpenRun open = std::exchange(sorter.runs[pe], {});
  if (open.count == open.capacity) return;

  const Head head = sorter.shape.with_count(open.count);
  const RunShape reserved(sorter.shape.with_count(open.capacity)), kept(head);
  u8* run = open.offsets - kept.offsets();
  word_at(run) = head.bits();
  for (u32 k = 0; k < kept.columns(); ++k) {
    std::memmove(run + kept.column(k), run + reserved.column(k),
                 std::size_t{open.count} * kept.payload_width());
  }

  // Later runs move down into the gap, those still open too.
  Outbox::Buffer& buffer = outbox_[pe];
  const u32 gap = reserved.bytes() - kept.bytes();
  std::memmove(run + kept.bytes(), run + reserved.bytes(),
               buffer.data + buffer.used - (run + reserved.bytes()));
  buffer.used -= gap;
  for (u32 k = 0; k < live_sorters_; ++k) {
    OpenRun& later = sorters_[k].runs[pe];
    if (later.capacity != 0 && later.offsets > open.offsets) later.offsets -= gap;
  }
}

void RunPacker::close_runs(Sorter& sorter) {
  for (const u32 pe : outbox_.open_destinations()) close_run(sorter, pe);
}

Packer::Contents RunPacker::contents(u32 pe) const {
  Contents contents{outbox_[pe].used, 0};
  for_each_run(outbox_[pe], [&](u64 head) { contents.messages += Head(head).count(); });
  for (u32 k = 0; k < live_sorters_; ++k) {
    const u32 unused = sorters_[k].runs[pe].capacity - sorters_[k].runs[pe].count;
    contents.messages -= unused;
    contents.bytes -= unused * RunShape(sorters_[k].shape).message_bytes();
  }
  return contents;
}

u8 RunPacker::complete(u32 pe) {
  for (u32 k = 0; k < live_sorters_; ++k) close_run(sorters_[k], pe);
  for_each_run(outbox_[pe], [&](u64& bits) {
    const Head head(bits);
    bits = head.with(Head::kUrgent, outbox_[pe].urgent).bits();
    if (!sender_) return;
    const bool remote = pe != sender_->pe;
    if (has_strips(head.opcode()))
      return sender_->totals.count_strips(head, reinterpret_cast<const u8*>(&bits + 1), head.count(), remote);
    sender_->totals.count_messages(head, head.count(), remote ? head.count() : 0);
  });
  return 0;
}

}  // namespace scree::detail
