#include "runtime/startup.hpp"

#include <bit>
#include <iostream>
#include <map>
#include <random>
#include <set>

#include <scree/detail/this_compiler.hpp>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/failure/exit_status.hpp"
#include "runtime/observe/reports.hpp"
#include "runtime/settings.hpp"
#include "runtime/system/locality.hpp"
#include "runtime/system/node_name.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

/// With more destinations than this, a loop's sorted records are too short to spare the proxy much.
constexpr u32 kPresortedPes = 64;

// Facts about the process, not about a Runtime.
std::atomic<bool> has_cuda_code = false, has_warned = false;

/// Runs `step` and gathers what it returns on each PE. If it throws on any, throws on all.
template <class Step>
std::vector<Bytes> agree(Rendezvous& rendezvous, Step step) {
  enum Outcome : u8 { kFine, kError, kInputError };
  Bytes mine;
  Outcome outcome = kFine;
  try {
    mine = step();
  } catch (const std::exception& error) {
    outcome = dynamic_cast<const InputError*>(&error) != nullptr ? kInputError : kError;
    append(mine, bytes_in(error_text(rendezvous.pe, error.what() + (outcome == kError ? scarcities() : ""))));
  }
  mine.push_back(outcome);

  std::vector<Bytes> all;
  try {
    all = rendezvous.all_gather(mine);
  } catch (const Error& error) {
    if (outcome == kFine) throw Error(error_text(rendezvous.pe, error.what()));
    all = {mine};
  }
  for (Bytes& part : all) {
    if (part.empty()) throw Error(error_text(rendezvous.pe, "the bootstrap lost a PE's data"));
    const u8 theirs = part.back();
    part.pop_back();
    if (theirs == kInputError) throw InputError(string_from(part));
    if (theirs != kFine) throw Error(string_from(part));
  }
  return all;
}

struct Whereabouts {
  std::string host, node;
  cpu_set_t cpus;

  Bytes encode() const {
    Bytes bytes;
    append(bytes, bytes_of(kWireVersion));
    append_part(bytes, bytes_in(host));
    append_part(bytes, bytes_in(node));
    append(bytes, bytes_of(cpus));
    return bytes;
  }

  static Whereabouts decode(ByteView bytes) {
    if (take_front<u8>(bytes) != kWireVersion)
      throw Error("the PEs run versions of Scree that cannot talk to each other");
    return {string_from(take_part(bytes)), string_from(take_part(bytes)), take_front<cpu_set_t>(bytes)};
  }
};

/// What a PE has found and chosen by itself, followed on the wire by its warnings.
struct Choice {
  u64 buffer_size;
  u64 job;  // PE 0's counts, as do its two files
  u32 rails_set, rails_wished;
  bool on_cpu, on_verbs, two_hop, stats, trace, gpu_was_left_open;
  u8 unused[2];
  cpu_set_t near_cpus;
  MpsShare mps;
};

/// Tries out the threads that a PE needs: its proxies, two of its own, and UCX's. UCX aborts if it cannot
/// start one.
void require_threads(u32 rails) {
  try {
    std::vector<std::jthread> threads(rails + 3);
    for (std::jthread& thread : threads) thread = std::jthread([] {});
  } catch (const std::system_error& error) {
    throw Error(text("cannot start its threads: ", error.what()));
  }
}

/// A launcher's binding can give two PEs one GPU although the machine has enough.
std::optional<std::string> shared_gpu_warning(const std::vector<Choice>& choices) {
  std::map<decltype(MpsShare::gpu), u32> users;
  for (u32 pe = 0; pe < choices.size(); ++pe) {
    if (choices[pe].on_cpu || !choices[pe].gpu_was_left_open) continue;
    const auto [first, is_new] = users.try_emplace(choices[pe].mps.gpu, pe);
    if (is_new || choices[pe].mps.percentage != 0) continue;
    return text("PEs ", first->second, " and ", pe,
                " share a GPU, on which they take turns; start a PE for each GPU, and let each see all GPUs "
                "of its node (--gpu-bind=none in Slurm)");
  }
  return std::nullopt;
}

/// Under MPS, PEs on one GPU do not take turns. The waiting kernel of one could fill every SM, and leave the
/// other no room to apply the messages that it waits for.
void require_room_under_mps(const std::vector<Choice>& choices) {
  std::map<decltype(MpsShare::gpu), std::vector<u32>> sharers;
  for (u32 pe = 0; pe < choices.size(); ++pe) {
    if (choices[pe].mps.percentage != 0) sharers[choices[pe].mps.gpu].push_back(pe);
  }
  for (const auto& [gpu, pes] : sharers) {
    double total = 0;
    std::string names;
    for (const u32 pe : pes) {
      total += choices[pe].mps.percentage;
      names += text(names.empty() ? "" : ", ", pe);
    }
    if (total <= 100 + 1e-6) continue;
    throw InputError(text("PEs ", names, " share a GPU under MPS with thread percentages that total ", total,
                          ", and could deadlock; set CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=",
                          std::max<std::size_t>(100 / pes.size(), 1),
                          " for each, give each a GPU of its own, or run without MPS"));
  }
}

class Joiner {
 public:
  Joiner(Membership& member, const Hooks& hooks) : member_(member), config_(member.config), hooks_(hooks) {}

  void join(const Config* given) {
    Rendezvous& rendezvous = *member_.rendezvous;
    const auto places = agree(rendezvous, [&] { return read_settings(given); });
    const auto choices = agree(rendezvous, [&] { return choose_device(places); });
    const auto addresses = agree(rendezvous, [&] { return build(choices); });
    agree(rendezvous, [&] {
      member_.fabric->connect(addresses);
      return Bytes{};
    });
    const topo::Binding near_gpu(
        topo::cpus_for_proxies(member_.device->near_cpus(), near_cpus_, config_.rails));
    member_.fabric->start();
  }

 private:
  Bytes read_settings(const Config* given) {
    config_ = given != nullptr ? *given : Config::from_env();
    validate(config_);
    if (member_.rendezvous->n_pes > kMaxPes) throw Error(text("a job may have at most ", kMaxPes, " PEs"));
    // Opening a GPU or pinning memory may outlast the shortest timeouts.
    member_.rendezvous->patience = std::min<Clock::duration>(config_.timeout, 24h * 365) + 1s;
    if (member_.rendezvous->pe == 0) {
      if (!config_.stats_file.empty()) require_writable("SCREE_STATS", config_.stats_file);
      if (!config_.trace_file.empty()) require_writable("SCREE_TRACE", config_.trace_file);
    }
    member_.configured_node = config_.node;
    config_.node = NodeName(config_.node).now(true);
    return Whereabouts{host_name(), config_.node, allowed_cpus()}.encode();
  }

  Bytes choose_device(const std::vector<Bytes>& places) {
    const u32 pe = member_.rendezvous->pe;
    const Whereabouts own = Whereabouts::decode(places[pe]);
    std::vector<cpu_set_t> affinities;
    std::vector<std::string> nodes;
    u32 rank_on_node = 0;
    for (u32 other = 0; other < places.size(); ++other) {
      const Whereabouts place = Whereabouts::decode(places[other]);
      if (other < pe && place.node == own.node) ++rank_on_node;
      nodes.push_back(place.node);
      if (place.host != own.host) continue;
      if (other < pe) ++member_.rank_on_machine;
      housemates_.push_back(other);
      affinities.push_back(place.cpus);
    }
    member_.nodes.emplace(nodes);
    member_.housemates = static_cast<u32>(housemates_.size());
    if (config_.transport == scree::Transport::automatic) config_.transport = scree::Transport::ucx;
    if (config_.routing == Routing::automatic) {
      config_.routing = Routes::two_hops_pay(member_.rendezvous->n_pes) ? Routing::two_hop : Routing::direct;
    }
    cores_ = share_of_cores(own.cpus, affinities);

    std::vector<std::string> warnings = warnings_about_environment();
    if (config_.backend != Backend::cpu) {
      const bool pointless = !config_.backend && !has_cuda_code;
      const auto obstacle = pointless ? "this program was not compiled by nvcc" : cuda_obstacle();
      if (obstacle && config_.backend) throw InputError(text("SCREE_BACKEND=cuda, but ", *obstacle));
      if (obstacle)
        warnings.push_back(
            text("using the CPU backend, because ", *obstacle, " (SCREE_BACKEND=cpu says so silently)"));
      config_.backend = obstacle ? Backend::cpu : Backend::cuda;
    }
    const bool on_cpu = config_.backend == Backend::cpu;
    const bool gpu_was_left_open = config_.device < 0;
    member_.device = on_cpu ? make_cpu_device() : make_cuda_device(config_.device, rank_on_node);
    const char* queues = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    if (!on_cpu && queues != nullptr && std::atoi(queues) == 1) {
      warnings.emplace_back(
          "CUDA_DEVICE_MAX_CONNECTIONS=1 puts all streams in one queue, so a kernel that waits for another "
          "PE can keep messages from being applied; unset it, or call finish() before launching such a "
          "kernel");
    }

    // One worker keeps one proxy busy. A GPU can feed many, and two cores are left to the program and the
    // driver.
    const u32 wished = on_cpu ? 1 : static_cast<u32>(std::clamp(cores_ - 2, 1.0, 8.0));
    std::random_device random;
    Bytes bytes;
    append(bytes, bytes_of(Choice{config_.buffer_size,
                                  u64{random()} << 32 | random(),
                                  static_cast<u32>(config_.rails),
                                  wished,
                                  on_cpu,
                                  config_.transport == scree::Transport::verbs,
                                  config_.routing == Routing::two_hop,
                                  !config_.stats_file.empty(),
                                  !config_.trace_file.empty(),
                                  gpu_was_left_open,
                                  {},
                                  member_.device->near_cpus(),
                                  member_.device->mps_share()}));
    for (const std::string& warning : warnings) append_part(bytes, bytes_in(warning));
    return bytes;
  }

  /// Rail k talks to rail k and a batch must fit a receive buffer, so some settings are the job's.
  void settle_shared_settings(const std::vector<Choice>& choices) {
    u32 set = 0, set_by = 0, wished = kMaxRails;
    for (u32 pe = 0; pe < choices.size(); ++pe) {
      const Choice& choice = choices[pe];
      const auto require_same = [&](const char* variable, auto value_in) {
        if (value_in(choice) == value_in(choices[0])) return;
        throw InputError(text(variable, " must be the same on every PE, but is ", value_in(choices[0]),
                              " on PE 0 and ", value_in(choice), " on PE ", pe));
      };
      require_same("SCREE_BUFFER_SIZE", [](const Choice& c) { return c.buffer_size; });
      require_same("SCREE_TRANSPORT",
                   [](const Choice& c) { return std::string_view(c.on_verbs ? "verbs" : "ucx"); });
      require_same("SCREE_ROUTING",
                   [](const Choice& c) { return std::string_view(c.two_hop ? "two-hop" : "direct"); });
      wished = std::min(wished, choice.rails_wished);
      if (choice.rails_set == 0) continue;
      if (set != 0 && set != choice.rails_set) {
        throw InputError(text("SCREE_RAILS must be the same on every PE, but is ", set, " on PE ", set_by,
                              " and ", choice.rails_set, " on PE ", pe));
      }
      set = choice.rails_set, set_by = pe;
    }
    config_.rails = static_cast<int>(set != 0 ? set : wished);
  }

  Fabric::Options fabric_options(const Choice& first) {
    const bool on_cpu = config_.backend == Backend::cpu;
    // The CPU worker's ring should stay in cache. A GPU's has to cover the time that its head takes to be
    // seen.
    if (config_.queue_size == 0) config_.queue_size = on_cpu ? 256 << 10 : 1 << 20;
    config_.queue_size = std::bit_floor(config_.queue_size);
    config_.buffer_size -= config_.buffer_size % 128;
    if (!config_.presort) config_.presort = config_.aggregation && member_.rendezvous->n_pes <= kPresortedPes;

    Fabric::Options options;
    options.rails = config_.rails;
    options.timeout = config_.timeout;
    const bool spare_cores = cores_ >= 1 + config_.rails;
    options.polls_inline = hooks_.polls_inline.value_or(on_cpu && !spare_cores);
    options.oversubscribed = options.polls_inline ? cores_ < 1 : !spare_cores;
    options.presort = *config_.presort;

    RailOptions& rail = options.rail;
    rail.ring_sectors = config_.queue_size / kSectorBytes;
    rail.buffer_bytes = config_.buffer_size;
    rail.flush_timeout = config_.flush_timeout;
    rail.spill_limit = config_.spill_limit / config_.rails;
    rail.aggregation = config_.aggregation;
    rail.loopback = config_.loopback;
    rail.job = first.job;
    rail.logged = first.stats || first.trace;
    rail.traced = first.trace;
    rail.origin = hooks_.counter_start;
    if (config_.flush_policy) {
      rail.flush_policy = [policy = config_.flush_policy](u32 pe, u32 bytes, u32 messages,
                                                          Clock::duration age) {
        return policy({static_cast<int>(pe), bytes, messages, age});
      };
    }
    return options;
  }

  Bytes build(const std::vector<Bytes>& encoded) {
    Rendezvous& rendezvous = *member_.rendezvous;
    std::vector<Choice> choices;
    std::set<std::string> warnings;
    for (ByteView bytes : encoded) {
      choices.push_back(take_front<Choice>(bytes));
      while (!bytes.empty()) warnings.insert(string_from(take_part(bytes)));
    }
    if (const auto warning = shared_gpu_warning(choices)) warnings.insert(*warning);
    if (rendezvous.pe == 0 && !warnings.empty() && !has_warned.exchange(true)) {
      for (const std::string& warning : warnings) std::cerr << text("scree: warning: ", warning, '\n');
    }
    settle_shared_settings(choices);
    require_room_under_mps(choices);
    for (const u32 pe : housemates_) near_cpus_.push_back(choices[pe].near_cpus);
    std::copy_if(housemates_.begin(), housemates_.end(), std::back_inserter(member_.host_memory_users),
                 [&](u32 pe) { return choices[pe].on_cpu; });

    const Fabric::Options options = fabric_options(choices[0]);
    const Routes routes(rendezvous.pe, *member_.nodes, config_.routing == Routing::two_hop);
    const std::size_t bytes = Fabric::shared_bytes(options, routes);
    u8* shared = nullptr;
    try {
      require_host_memory(static_cast<double>(bytes) * static_cast<double>(housemates_.size()));
      shared = member_.device->allocate_shared(bytes);
    } catch (const Error& error) {
      throw InputError(text(
          "there is no room for the rings and buffers (SCREE_QUEUE_SIZE, SCREE_BUFFER_SIZE, SCREE_RAILS): ",
          error.what()));
    }

    TransportFactory make_transport = hooks_.make_transport;
    if (!make_transport &&
        (config_.transport == scree::Transport::verbs || rendezvous.n_pes > 1 || config_.loopback)) {
      make_transport = [&](u32 rail) { return transport_for(member_, rail); };
    }
    require_threads(config_.rails);
    member_.fabric = std::make_unique<Fabric>(rendezvous, routes, options, shared, make_transport);
    member_.attachment.reset(member_.device.get());
    member_.device->attach(*member_.fabric);
    return member_.fabric->addresses();
  }

  Membership& member_;
  Config& config_;
  const Hooks& hooks_;
  std::vector<u32> housemates_;       // the PEs on this machine, this one too
  std::vector<cpu_set_t> near_cpus_;  // of their devices
  double cores_ = 1;
};

}  // namespace

RailPlace place_of(const Membership& member, u32 rail) {
  return RailPlace::of(member.device->bus_id(), member.rank_on_machine, member.config.rails, rail);
}

std::unique_ptr<Transport> transport_for(const Membership& member, u32 rail) {
  const Config& config = member.config;
  if (config.transport != scree::Transport::verbs)
    return make_ucx_transport({member.rendezvous->n_pes, member.housemates, place_of(member, rail)});
  return make_verbs_transport({config.verbs_device, config.verbs_port, config.verbs_gid, config.timeout,
                               config.verbs_tc, config.verbs_sl, config.verbs_pkey, place_of(member, rail)});
}

bool note_cuda_code() noexcept { return has_cuda_code = true; }

Membership join(const Config* config, const Hooks& hooks) {
  Membership member;
  try {
    const Bootstrap* own = config != nullptr && config->bootstrap ? &*config->bootstrap : nullptr;
    member.rendezvous = own != nullptr ? callback_rendezvous(own->pe, own->n_pes, own->all_gather)
                                       : rendezvous_from_environment();
    claim_place();
  } catch (const Error& error) {
    throw Error(text("scree: ", error.what()));
  }
  try {
    Joiner(member, hooks).join(config);
  } catch (const InputError&) {
    throw;  // Every PE has refused the request, so there was no job to fail.
  } catch (const Error&) {
    note_failed_job();
    throw;
  }
  return member;
}

}  // namespace scree::detail
