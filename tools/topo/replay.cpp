#include "tools/topo/replay.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace scree::detail::topo {
namespace {

/// A long file asks the same questions again and again.
class Placer {
 public:
  explicit Placer(const Topology& machine) : machine_(machine) {}

  const Placement& operator()(GpuSet free, const Job& job, Policy policy) {
    const bool sensitive = job.sensitive && policy == Policy::preserve;  // Only preserve heeds it.
    const auto [known, is_new] = known_.try_emplace({free, job.gpus, job.shape, sensitive, policy});
    if (is_new) known->second = place(machine_, free, {Pattern::of(job.shape, job.gpus), sensitive}, policy);
    return known->second;
  }

 private:
  const Topology& machine_;
  std::map<std::tuple<GpuSet, int, Shape, bool, Policy>, Placement> known_;
};

/// Fills in the placements, and returns when each job starts.
std::vector<double> run_queue(const std::vector<Job>& jobs, GpuSet free, Placer& placer,
                              Replay::Outcome& outcome) {
  std::vector<double> starts;
  std::multimap<double, GpuSet> running;  // The key is when a job ends.
  double now = 0;
  for (const Job& job : jobs) {
    now = std::max(now, job.arrival);
    while (!running.empty() && (running.begin()->first <= now || std::popcount(free) < job.gpus)) {
      now = std::max(now, running.begin()->first);
      free |= running.extract(running.begin()).mapped();
    }
    const GpuSet taken = set_of(outcome.placements.emplace_back(placer(free, job, outcome.policy)).gpus);
    free &= ~taken;
    running.emplace(now + job.service_time, taken);
    starts.push_back(now);
  }
  return starts;
}

void add(Replay::Summary& summary, const Placement& placement, double best) {
  const auto count = static_cast<double>(++summary.jobs);
  const auto average_in = [&](double& mean, double value) { mean += (value - mean) / count; };
  const double share = std::min(1.0, placement.aggregate / best);  // A search may have missed the best.
  average_in(summary.mean_aggregate, placement.aggregate);
  average_in(summary.mean_predicted, placement.predicted);
  average_in(summary.mean_share, share);
  summary.worst_share = std::min(summary.worst_share, share);
}

}  // namespace

Replay replay(const Topology& machine, GpuSet usable, std::vector<Job> jobs,
              std::span<const Policy> policies) {
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const Job& a, const Job& b) { return a.arrival < b.arrival; });
  Replay result;
  Placer placer(machine);
  std::set<std::string> notes;
  for (const Policy policy : policies) {
    Replay::Outcome& outcome = result.outcomes.emplace_back();
    outcome.policy = policy;
    result.starts = run_queue(jobs, usable, placer, outcome);
    for (std::size_t k = 0; k < jobs.size(); ++k) {
      if (jobs[k].gpus == 1) continue;
      const Placement& placement = outcome.placements[k];
      const double best = placer(usable, jobs[k], Policy::greedy).aggregate;
      add(outcome.all, placement, best);
      if (jobs[k].sensitive) add(outcome.sensitive, placement, best);
      notes.insert(placement.notes.begin(), placement.notes.end());
    }
  }
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    result.mean_wait += (result.starts[k] - jobs[k].arrival) / static_cast<double>(jobs.size());
    result.makespan = std::max(result.makespan, result.starts[k] + jobs[k].service_time - jobs[0].arrival);
  }
  result.notes = {"these are predictions from the topology, and nothing was run or measured",
                  "a job takes its service time wherever it is placed, so all policies have the same waits"};
  for (const std::string& note : notes) result.notes.push_back("for some jobs, " + note);
  result.jobs = std::move(jobs);
  return result;
}

}  // namespace scree::detail::topo
