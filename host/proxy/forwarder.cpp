#include "host/proxy/forwarder.hpp"

#include "host/base/text.hpp"
#include "host/protocol/batch_check.hpp"
#include "host/protocol/segment.hpp"

namespace scree::detail {

Forwarder::Forwarder(Links& links, Aggregator& aggregator)
    : links_(links),
      aggregator_(aggregator),
      origins_(links.routes().row().size()),
      record_(kMaxRecordSectors) {
  busy_.reserve(origins_.size());
  fenced_.reserve(origins_.size());
  for (Origin& origin : origins_) {
    origin.batches.reserve(credits_for(links.routes().n_pes()));
    origin.sent_to.resize(links.routes().targets().size());
  }
}

bool Forwarder::step() {
  for (Fifo<Links::Batch>& arrivals = links_.arrivals(Hop::first); !arrivals.empty(); arrivals.pop()) {
    const Links::Batch batch = arrivals.front();
    try {
      if (batch.from_transport) check_segments({batch.buffer, batch.header().bytes}, links_.routes());
    } catch (const Error& error) {
      throw Error(text("refused a batch from PE ", batch.header().sender, ": ", error.what()));
    }
    std::vector<Links::Batch>& batches = origins_[links_.place_in_row(batch.link)].batches;
    if (batches.empty()) busy_.push_back(batch.link);
    batches.push_back(batch);
  }

  bool moved = false;
  std::erase_if(busy_, [&](u32 link) {
    moved |= forward_from(link);
    return origins_[links_.place_in_row(link)].batches.empty();
  });
  // They take turns at being the first to use a credit that has come back.
  if (moved && !busy_.empty()) std::rotate(busy_.begin(), busy_.begin() + 1, busy_.end());
  std::erase_if(fenced_, [&](u32 link) {
    moved |= tend_fence(link);
    return !origins_[links_.place_in_row(link)].being_cleared;
  });
  return moved;
}

bool Forwarder::forward_from(u32 link) {
  Origin& origin = origins_[links_.place_in_row(link)];
  const auto is_next = [&](const Links::Batch& batch) {
    return batch.header().sequence == links_.expected(link);
  };
  bool moved = false;
  for (;; moved = true) {
    const auto batch = std::find_if(origin.batches.begin(), origin.batches.end(), is_next);
    if (batch == origin.batches.end() || !forward(*batch, origin, moved)) return moved;

    const u8 requests = batch->header().label.requests;
    for (u32 target = 0; requests != 0 && target < origin.sent_to.size(); ++target) {
      if (origin.sent_to[target] != 0) aggregator_.hurry(target, (requests & Label::kUrge) != 0);
    }
    if ((requests & Label::kClear) != 0) {
      if (!origin.to_clear && !origin.being_cleared) fenced_.push_back(link);
      origin.to_clear = batch->header().sequence + 1;
    }
    links_.used_up(*batch);
    origin.batches.erase(batch);
  }
}

/// Returns whether all of the batch is taken.
bool Forwarder::forward(const Links::Batch& batch, Origin& origin, bool& moved) {
  const BatchHeader& header = batch.header();
  origin.cursor = std::max<u32>(origin.cursor, sizeof header);
  if (origin.cursor < header.bytes) adopt(header.label);
  while (origin.cursor < header.bytes) {
    const auto* segment = reinterpret_cast<const u64*>(batch.buffer + origin.cursor);
    const Record record = record_of(segment, origin.next);
    const u32 taken = aggregator_.sort(record, 0);
    for (u32 j = 0; j < taken; ++j) origin.sent_to[pe_in(entry_of<u64>(record.addresses(), j))] = 1;
    moved |= taken != 0;
    origin.next += taken;
    if (origin.next < Head(*segment).count()) return false;
    origin.next = 0;
    origin.cursor += segment_bytes(Head(*segment));
  }
  origin.cursor = 0;
  return true;
}

void Forwarder::adopt(const Label& label) {
  // An epoch opens nowhere until all messages of the last are applied, so two never meet here.
  if ((label.epoch != label_.epoch || label.handlers != label_.handlers) && !aggregator_.empty()) {
    throw Error(text("the PEs disagree on ",
                     label.epoch != label_.epoch ? "a collective call" : "an epoch's handlers", ": PE ",
                     label_.origin, " and PE ", label.origin, " opened different epochs"));
  }
  label_ = label;
  links_.forward_as(label);
  aggregator_.attribute_to(label.origin);
}

/// Turns a segment's rows, from number `first` on, into columns.
Record Forwarder::record_of(const u64* segment, u32 first) {
  struct Rows {
    const u64* first;
    std::size_t words;

    u64 address(std::size_t j) const { return first[j * words]; }
    u64 word(std::size_t j, std::size_t k) const { return first[j * words + 1 + k]; }
  };
  const Head kind(*segment);
  const Rows rows{segment + 1 + first * row_words(kind), row_words(kind)};
  const u32 count = kind.count() - first;
  bool uniform = kind.payload_words() == 1;
  for (std::size_t j = 1; uniform && j < count; ++j) uniform = rows.word(j, 0) == rows.word(0, 0);

  const Head head = kind.with_count(count).with(Head::kUniform, uniform);
  fill_record(record_.data(), head, Addressing::to_many(kOffsetBits), rows.word(0, 0), rows);
  record_[0].words[kHeadWord] = head.bits();
  return Record(record_.data());
}

/// A request that comes while a fence is up waits for the next, or a stream of them would keep it up for
/// ever.
bool Forwarder::tend_fence(u32 link) {
  Origin& origin = origins_[links_.place_in_row(link)];
  if (origin.being_cleared) {
    if (!origin.fence.passed(links_)) return false;
    links_.clear(link, *origin.being_cleared);
  }
  origin.being_cleared = std::exchange(origin.to_clear, std::nullopt);
  for (u32 target = 0; origin.being_cleared && target < origin.sent_to.size(); ++target) {
    if (std::exchange(origin.sent_to[target], 0) != 0) aggregator_.press(target, &origin.fence);
  }
  return true;
}

}  // namespace scree::detail
