// Times round trips from one thread of PE 0 to the last PE, by that thread's clock.
#include <numeric>

#include "tools/bench/kernels/workload.hpp"

namespace scree::bench {
namespace {

/// These are the words that each PE has in the mailbox. A signal's data precedes its flag.
enum Mail : u64 { kPing, kPingFlag, kPong, kPongFlag, kKnown, kStop, kMailWords };
enum Tally : u64 { kErrors, kLoadSent, kTallies };

struct AtLeast {
  u64 goal;
  SCREE_FN bool operator()(u64 value) const { return value >= goal; }
};

/// Iteration 0 plays its PE's part in the trips. On a GPU, the warps after the first make the load; the CPU's
/// one worker makes it between trips, in bursts that the next trip has to queue behind.
struct Prober {
  Trip trip;
  u64 count;
  u64 burst;  // It is 0 where there is no load, or other threads make it.
  Table mailbox, table;
  Indices indices;
  u64 *nanoseconds, *tallies;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const int partner = ctx.n_pes() - 1;
    if (i != 0) {
      if (i >= 32) flood(ctx, u64{i} << 28, 16);
    } else if (ctx.pe() == 0) {
      probe(ctx, partner);
    } else if (ctx.pe() == partner && trip == Trip::signal) {
      for (u64 k = 1; k <= count; ++k) load(ctx, k * burst, burst), echo(ctx, k);
    } else if (burst != 0) {
      flood(ctx, 0, burst);
    } else {
      ctx.wait_until(mailbox, word(ctx.pe(), kStop), AtLeast{1});  // A waiter answers at once.
    }
  }

  SCREE_FN static u64 word(int pe, u64 mail) { return static_cast<u64>(pe) * kMailWords + mail; }

  SCREE_FN void probe(Context<>& ctx, int partner) const {
    for (u64 k = 1; k <= count; ++k) {
      load(ctx, k * burst, burst);
      const u64 start = nanoseconds_now();
      const bool right = trip == Trip::get ? ctx.get(mailbox, word(partner, kKnown)) == content(partner)
                                           : ping_pong(ctx, partner, k);
      nanoseconds[k - 1] = nanoseconds_now() - start;
      if (!right) atomic_add(tallies + kErrors, 1);
    }
    for (int pe = 0; pe < ctx.n_pes(); ++pe) ctx.put(mailbox, word(pe, kStop), 1);
  }

  SCREE_FN bool ping_pong(Context<>& ctx, int partner, u64 k) const {
    signal(ctx, partner, kPing, content(k), k);
    if (partner == 0) echo(ctx, k);
    return receive(ctx, kPong, k) == ~content(k);
  }

  SCREE_FN void echo(Context<>& ctx, u64 k) const { signal(ctx, 0, kPong, ~receive(ctx, kPing, k), k); }

  SCREE_FN void signal(Context<>& ctx, int pe, Mail mail, u64 data, u64 k) const {
    ctx.put_signal(mailbox, word(pe, mail), &data, 1, mailbox, word(pe, mail + 1), k);
  }

  SCREE_FN u64 receive(Context<>& ctx, Mail mail, u64 k) const {
    ctx.wait_until(mailbox, word(ctx.pe(), mail + 1), AtLeast{k});
    return atomic_load(mailbox.local_data() + mail);
  }

  SCREE_FN void load(Context<>& ctx, u64 first, u64 messages) const {
    for (u64 i = first; i < first + messages; ++i) ctx.add(table, indices[i], 1);
    if (messages != 0) atomic_add(tallies + kLoadSent, messages);
  }

  SCREE_FN void flood(Context<>& ctx, u64 first, u64 step) const {
    for (u64 sent = step; atomic_load(mailbox.local_data() + kStop) == 0; sent += step) {
      load(ctx, first + sent, step);
      // In a failed job the stop never comes, and only a waiting call ends the thread.
      if (sent % (1 << 20) == 0) ctx.quiet();
    }
  }
};

}  // namespace

Run time_trips(Runtime& rt, Trip trip, bool loaded, u64 words, u64 count) {
  // Four blocks are resident together on any GPU, and their 31 sending warps keep a ring full.
  constexpr u64 kGpuThreads = 1024, kCpuBurst = 4096;
  const bool on_gpu = rt.backend() == Backend::cuda;
  auto mailbox = rt.array<u64>(kMailWords * rt.n_pes());
  std::vector<u64> mail(kMailWords);
  mail[kKnown] = content(rt.pe());
  mailbox.local_from_host(mail);
  const auto table = rt.array<u64>(words * rt.n_pes());
  const auto nanoseconds = rt.buffer<u64>(rt.pe() == 0 ? count : 0), tallies = rt.buffer<u64>(kTallies);
  const Prober prober{trip,
                      count,
                      loaded && !on_gpu ? kCpuBurst : 0,
                      mailbox.ref(),
                      table.ref(),
                      Indices(Pattern::uniform, table.size(), rt.pe(), rt.n_pes()),
                      nanoseconds.data(),
                      tallies.data()};

  line_up(rt);
  Run run{seconds_of([&] { rt.for_each(loaded && on_gpu ? kGpuThreads : 1, prober); })};
  for (const u64 time : nanoseconds.to_host()) run.times.push_back(static_cast<double>(time) / 1e9);

  const std::vector<u64> counted = tallies.to_host(), landed = table.local_to_host();
  const u64 sent = rt.all_reduce(counted[kLoadSent], Op::sum);
  const bool balanced = sent == rt.all_reduce(std::accumulate(landed.begin(), landed.end(), u64{0}), Op::sum);
  run.work = run.times.size();
  run.errors = counted[kErrors] + (balanced ? 0 : 1);
  run.details = {{"load_rate", static_cast<double>(sent) / run.seconds, Unit::messages_per_second}};
  return run;
}

}  // namespace scree::bench
