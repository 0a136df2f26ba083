#include "tools/bench/kernels/workload.hpp"

#include "tools/bench/kernels/checks.hpp"
#include "tools/bench/kernels/timed_epoch.hpp"

namespace scree::bench {
namespace {

template <Operation kOperation>
struct OnWords {
  Table table;
  Indices indices;
  u64* values;  // What is read goes here.

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const u64 index = indices[i];
    if constexpr (kOperation == Operation::increment) ctx.add(table, index, 1);
    if constexpr (kOperation == Operation::add) ctx.add(table, index, indices.random(i));
    if constexpr (kOperation == Operation::bit_xor) ctx.bit_xor(table, index, indices.random(i));
    if constexpr (kOperation == Operation::max) ctx.max(table, index, content(index));
    if constexpr (kOperation == Operation::get_into) ctx.get_into(values + i, table, index);
    if constexpr (kOperation == Operation::get) values[i] = ctx.get(table, index);
    if constexpr (kOperation == Operation::fetch_add) ctx.fetch_add(table, index, 1);
  }
};

struct OnSomeLanes {
  Table table;
  Indices indices;
  u64 lanes, count;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const u64 message = i / 32 * lanes + i % 32;
    if (i % 32 < lanes && message < count) ctx.add(table, indices[message], 1);
  }
};

struct AddAtOwner {
  struct Message {
    u64 offset, value;
  };
  u64* elements;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& message) const {
    atomic_add(elements + message.offset, message.value);
  }
};

struct SendToOwner {
  Table table;
  Indices indices;

  SCREE_FN void operator()(Context<AddAtOwner>& ctx, std::size_t i) const {
    const u64 index = indices[i];
    ctx.send(table.owner(index), AddAtOwner::Message{table.local_index(index), indices.random(i)});
  }
};

template <u32 kBytes>
struct Parcel {
  using Word = std::conditional_t<kBytes == 4, u32, u64>;
  Word words[kBytes / sizeof(Word)];

  SCREE_FN static Parcel for_index(u64 index) {
    Parcel parcel;
    for (u32 k = 0; k < kBytes / sizeof(Word); ++k) parcel.words[k] = static_cast<Word>(content(index, k));
    return parcel;
  }
};

/// This is a plain number where one is wide enough, as a user would have it.
template <u32 kBytes>
using Element = std::conditional_t<kBytes <= 8, typename Parcel<kBytes>::Word, Parcel<kBytes>>;

template <u32 kBytes>
struct PutParcel {
  ArrayRef<Element<kBytes>> table;
  Indices indices;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const u64 index = indices[i];
    ctx.put(table, index, detail::same_bits<Element<kBytes>>(Parcel<kBytes>::for_index(index)));
  }
};

template <u32 kBytes>
u64 check_parcels(Runtime& rt, const Array<Element<kBytes>>& table, Pattern pattern, u64 count) {
  const auto elements = table.local_to_host();
  const auto ref = table.ref();
  const auto is = [&](u64 j, const Parcel<kBytes>& parcel) {
    return std::memcmp(&elements[j], &parcel, kBytes) == 0;
  };
  return check_stores(
      rt, view_of(ref), pattern, count,
      [&](u64 j) { return is(j, Parcel<kBytes>::for_index(ref.global_index(j))); },
      [&](u64 j) { return is(j, {}); });
}

template <u32 kBytes = 4>
Run run_puts(Runtime& rt, const Workload& workload, u64 count) {
  if constexpr (kBytes < detail::kMaxValueBytes) {
    if (workload.payload_bytes > kBytes) return run_puts<2 * kBytes>(rt, workload, count);
  }
  const auto table = rt.array<Element<kBytes>>(workload.words * 8 / kBytes * rt.n_pes(), workload.layout);
  const Indices indices(workload.pattern, table.size(), rt.pe(), rt.n_pes());
  Run run = time_epoch(rt, count, count, PutParcel<kBytes>{table.ref(), indices});
  run.errors += check_parcels<kBytes>(rt, table, workload.pattern, count);
  return run;
}

/// These are the workloads on a table of 8-byte words.
class WordWorkload {
 public:
  WordWorkload(Runtime& rt, const Workload& workload, u64 count)
      : rt_(rt),
        workload_(workload),
        count_(count),
        table_(rt.array<u64>(workload.words * rt.n_pes(), workload.layout)),
        indices_(workload.pattern, table_.size(), rt.pe(), rt.n_pes()) {}

  Run run() {
    switch (workload_.operation) {
      case Operation::add: return checked(timed<Operation::add>(), Update::add);
      case Operation::bit_xor: return checked(timed<Operation::bit_xor>(), Update::bit_xor);
      case Operation::fetch_add: return checked(timed<Operation::fetch_add>(), Update::increment);
      case Operation::get_into: return read<Operation::get_into>();
      case Operation::get: return read<Operation::get>();
      case Operation::max: return raise();
      case Operation::send: return checked(send(), Update::add);
      default: return checked(increment(), Update::increment);
    }
  }

 private:
  template <Operation kOperation>
  Run timed(u64* values = nullptr) {
    return time_epoch(rt_, count_, count_, OnWords<kOperation>{table_.ref(), indices_, values});
  }

  Run checked(Run run, Update update) {
    run.errors += check_updates(rt_, table_, indices_, count_, update);
    return run;
  }

  Run increment() {
    const u64 lanes = workload_.lanes;
    if (lanes == 32) return timed<Operation::increment>();
    return time_epoch(rt_, count_, (count_ + lanes - 1) / lanes * 32,
                      OnSomeLanes{table_.ref(), indices_, lanes, count_});
  }

  Run send() {
    return time_epoch(rt_, count_, count_, SendToOwner{table_.ref(), indices_},
                      AddAtOwner{table_.local_data()});
  }

  Run raise() {
    Run run = timed<Operation::max>();
    run.errors += check_parcels<8>(rt_, table_, workload_.pattern, count_);
    return run;
  }

  template <Operation kOperation>
  Run read() {
    std::vector<u64> words(table_.local_size());
    for (u64 j = 0; j < words.size(); ++j) words[j] = content(table_.ref().global_index(j));
    table_.local_from_host(words);
    // An array, so that PEs which share a machine check together that there is room.
    const auto values = rt_.array<u64>(count_ * rt_.n_pes());
    Run run = timed<kOperation>(values.local_data());
    run.errors += check_reads(values.local_to_host(), indices_);
    return run;
  }

  Runtime& rt_;
  const Workload& workload_;
  const u64 count_;
  Array<u64> table_;
  const Indices indices_;
};

}  // namespace

Run run_workload(Runtime& rt, const Workload& workload, u64 count) {
  return workload.operation == Operation::put ? run_puts(rt, workload, count)
                                              : WordWorkload(rt, workload, count).run();
}

}  // namespace scree::bench
