#include "tests/support/thread_job.hpp"

#include <gtest/gtest.h>

#include <barrier>

#include "host/base/text.hpp"
#include "runtime/api/access.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/memory_network.hpp"

namespace scree::test {
namespace {

class Meeting {
 public:
  explicit Meeting(int n_pes) : parts_(n_pes), everyone_(n_pes) {}

  void all_gather(int pe, const void* mine, void* all, std::size_t bytes) {
    parts_[pe] = mine;
    everyone_.arrive_and_wait();
    for (std::size_t k = 0; k < parts_.size(); ++k)
      std::memcpy(static_cast<char*>(all) + k * bytes, parts_[k], bytes);
    everyone_.arrive_and_wait();
  }

 private:
  std::vector<const void*> parts_;
  std::barrier<> everyone_;
};

}  // namespace

ThreadJob ThreadJob::drawn(unsigned seed) {
  std::mt19937 random(seed);
  ThreadJob job;
  job.seed = seed;
  job.n_pes = static_cast<int>(1 + seed % 5);
  job.config.backend = Config::from_env().backend.value_or(Backend::cpu);
  job.config.rails = static_cast<int>(1 + random() % 3);
  job.config.queue_size = 4096 << random() % 2 * 3;
  job.config.buffer_size = 4096 << random() % 2 * 2;
  job.config.flush_timeout = random() % 2 == 0 ? std::chrono::microseconds(20) : std::chrono::hours(1);
  job.config.loopback = job.n_pes == 1 || random() % 2 == 0;
  job.polls_inline = random() % 2 == 0;
  // Ring positions, chunks, batches, messages and collectives each cross 2^64, or the sign bit, early in the
  // run.
  job.counter_start = (random() % 4 == 0 ? std::uint64_t{1} << 63 : 0) - 1 - random() % 12;
  if (seed % 3 == 0) job.config.routing = Routing::two_hop;
  if (seed % 6 == 0) job.n_pes += 4;
  job.nodes = scattered_nodes(job.n_pes, 1 + random() % 3);
  job.config.presort = random() % 3 != 0;
  return job;
}

std::string ThreadJob::describe() const {
  return detail::text("seed ", seed, ": ", n_pes, " PEs, ", config.rails, " rails, rings of ",
                      config.queue_size, ", buffers of ", config.buffer_size, ", loopback ", config.loopback,
                      ", stands in ", polls_inline, config.presort.value_or(true) ? "" : ", not presorted",
                      config.routing == Routing::two_hop ? ", two hops" : "");
}

void ThreadJob::run(const std::function<void(Runtime&)>& body) const {
  MemoryNetwork network(seed);
  network.holds = [&](const MemoryNetwork::Packet& packet) {
    return cut && cut(static_cast<int>(packet.from), static_cast<int>(packet.to));
  };
  Meeting meeting(n_pes);
  const auto run_pe = [&](int pe) {
    SCOPED_TRACE(describe() + ", PE " + std::to_string(pe));
    Config own = config;
    if (pe != 0 || !own.backend) own.backend = Backend::cpu;
    if (!nodes.empty()) own.node = nodes[pe];
    own.bootstrap = Bootstrap{pe, n_pes, [&](const void* mine, void* all, std::size_t bytes) {
                                meeting.all_gather(pe, mine, all, bytes);
                              }};
    const detail::Hooks hooks{[&](unsigned /*rail*/) { return network.make_transport(); }, counter_start,
                              polls_inline && own.backend == Backend::cpu};
    try {
      Runtime rt = detail::Access::start(own, hooks);
      body(rt);
    } catch (const std::exception& error) {
      if (on_error) return on_error(pe, error.what());
      ADD_FAILURE() << error.what();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(n_pes);
  for (int pe = 0; pe < n_pes; ++pe) threads.emplace_back(run_pe, pe);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace scree::test
