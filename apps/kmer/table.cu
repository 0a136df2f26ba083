#include "kmer/table.hpp"

#include <bit>

#include "common/failure.hpp"

namespace kmer {
namespace {

/// Runs on the PE that owns the k-mer.
struct Count {
  struct Message {
    Kmer kmer;
  };
  TableRef table;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& message) const {
    table.add(message.kmer, 1);
  }
};

/// Each lane slides over kWindows windows, in step with its warp.
struct SendKmers {
  static constexpr size_t kWindows = 64;
  const Base* bases;
  size_t size;
  unsigned k;

  SCREE_FN void operator()(scree::Context<Count>& ctx, size_t i) const {
    Strands strands{k};
    unsigned known = 0;
    for (size_t at = i * kWindows; at < (i + 1) * kWindows + k - 1 && at < size; ++at) {
      known = bases[at] == io::kNoBase ? 0 : known + 1;
      strands.push(bases[at] & 3);
      if (known < k) continue;
      const Kmer kmer = strands.canonical();
      ctx.send(owner_of(kmer, ctx.n_pes()), Count::Message{kmer});
    }
  }
};

struct AddEntry {
  const Entry* entries;
  TableRef table;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t i) const {
    table.add(entries[i].kmer, entries[i].value);
  }
};

struct Rehash {
  const TableRef::Slot* old;
  TableRef table;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t i) const {
    if (old[i].high != 0) table.add(old[i].key(), old[i].value);
  }
};

/// Counts the entries, and lists them too if given room.
struct ListEntry {
  const TableRef::Slot* slots;
  uint64_t least_value;
  Entry* entries;
  uint64_t* size;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t i) const {
    if (slots[i].high == 0 || slots[i].value < least_value) return;
    const uint64_t at = scree::atomic_add(size, 1);
    if (entries != nullptr) entries[at] = {slots[i].key(), slots[i].value};
  }
};

struct ValueOfSlot {
  const TableRef::Slot* slots;
  SCREE_FN uint64_t operator()(uint64_t i) const { return slots[i].value; }
};

}  // namespace

Table::Table(scree::Runtime& rt) : rt_(rt), census_(rt.buffer<TableRef::Census>(1)) {}

void Table::make_room(uint64_t more_keys) {
  // The spare slots are for chance, which matters most when there are few keys.
  constexpr uint64_t kSpare = 256;
  const uint64_t keys = census_.to_host()[0].keys + more_keys, wanted = keys + keys / 3 + kSpare;
  scree::Buffer<TableRef::Slot> old;
  app::together(rt_, [&] {
    if (wanted <= slots_.size()) return;
    old = std::exchange(slots_, rt_.buffer<TableRef::Slot>(std::bit_ceil(wanted)));
    census_.fill({});
  });
  rt_.for_each(old.size(), Rehash{old.data(), ref()});
}

void Table::check() const {
  if (rt_.all_reduce(census_.to_host()[0].refused, scree::Op::sum) != 0)
    throw app::Failure(
        "the table of k-mers is full on one PE, because they hash unevenly; try another number of PEs");
}

void Table::count(const std::vector<Base>& bases, unsigned k) {
  make_room(rt_.all_reduce(bases.size(), scree::Op::sum) / rt_.n_pes());
  scree::Buffer<Base> own;
  app::together(rt_, [&] { own = app::buffer_from(rt_, bases); });
  auto epoch = rt_.epoch(Count{ref()});
  epoch.for_each((bases.size() + SendKmers::kWindows - 1) / SendKmers::kWindows,
                 SendKmers{own.data(), own.size(), k});
  epoch.finish();
  check();
}

void Table::add_own(const std::vector<Entry>& entries) {
  make_room(entries.size());
  scree::Buffer<Entry> own;
  app::together(rt_, [&] { own = app::buffer_from(rt_, entries); });
  rt_.for_each(own.size(), AddEntry{own.data(), ref()});
  check();
}

std::vector<Entry> Table::entries(uint64_t least_value) const {
  auto size = rt_.buffer<uint64_t>(1);
  rt_.for_each(slots_.size(), ListEntry{slots_.data(), least_value, nullptr, size.data()});
  scree::Buffer<Entry> entries;
  app::together(rt_, [&] { entries = rt_.buffer<Entry>(size.to_host()[0]); });
  size.fill(0);
  rt_.for_each(slots_.size(), ListEntry{slots_.data(), least_value, entries.data(), size.data()});
  return entries.to_host();
}

uint64_t Table::keys() const { return rt_.all_reduce(census_.to_host()[0].keys, scree::Op::sum); }
uint64_t Table::total() const { return app::fold(rt_, slots_.size(), ValueOfSlot{slots_.data()}); }

}  // namespace kmer
