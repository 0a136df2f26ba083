#include <algorithm>

#include "tools/common/table.hpp"
#include "tools/topo/report.hpp"

namespace scree::detail::topo {
namespace {

using Table = std::vector<std::vector<std::string>>;

/// The first row has the titles. A column with nothing under its title is left out.
std::string aligned(Table rows) {
  for (std::size_t k = 0; k < rows[0].size(); ++k) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return row[k].empty(); }))
      rows[0][k] = "";
  }
  return rows.size() > 1 ? '\n' + TextTable{std::move(rows)}.lines() : "";
}

std::string note_lines(const std::vector<std::string>& first, const std::vector<std::string>& second = {}) {
  std::string lines;
  for (const auto* notes : {&first, &second}) {
    for (const std::string& note : *notes) lines += text("Note: ", note, ".\n");
  }
  return lines.empty() ? "" : '\n' + lines;
}

std::string tenths(double value) { return text(std::fixed, std::setprecision(1), value); }
std::string percent(double share) { return tenths(100 * share) + '%'; }
std::string time_text(double time) { return text(std::setprecision(12), time); }
std::string gpu_name(const Gpu& gpu) { return text("GPU", gpu.id); }

std::string id_text(const Topology& machine, Embedding gpus) { return joined(ids_of(machine, gpus), ","); }

/// Lists a GPU's nearest NICs, or a NIC's nearest GPUs, as in "mlx5_0 mlx5_1 (PIX)".
template <class PathTo, class NameOf>
std::string nearest(std::size_t count, PathTo path_to, NameOf name) {
  Path best = Path::unknown;
  for (std::size_t k = 0; k < count; ++k) {
    if (path_to(k) != Path::unknown) best = best == Path::unknown ? path_to(k) : std::min(best, path_to(k));
  }
  if (best == Path::unknown) return "";
  std::string names;
  for (std::size_t k = 0; k < count; ++k) names += path_to(k) == best ? name(k) + ' ' : "";
  return text(names, '(', name_of(best), ')');
}

Table gpu_table(const Topology& machine) {
  Table rows = {{"GPU", "model", "bus id", "NUMA", "CPUs", "nearest NICs", "state"}};
  for (const Gpu& gpu : machine.gpus) {
    const std::string nics = nearest(
        machine.nics.size(), [&](std::size_t nic) { return gpu.to_nic[nic]; },
        [&](std::size_t nic) { return machine.nics[nic]; });
    rows.push_back({gpu_name(gpu), gpu.model, gpu.bus_id, id_list_text(gpu.numa_nodes),
                    id_list_text(gpu.cpus), nics, gpu.in_use ? "in use" : ""});
  }
  return rows;
}

Table connection_table(const Topology& machine) {
  Table rows = {{""}};
  for (int a = 0; a < machine.size() && machine.size() > 1; ++a) {
    rows[0].push_back(gpu_name(machine.gpus[a]));
    rows.push_back({gpu_name(machine.gpus[a])});
    for (int b = 0; b < machine.size(); ++b)
      rows.back().push_back(a == b ? "X" : machine.between(a, b).name());
  }
  return rows;
}

Table nic_table(const Topology& machine) {
  Table rows = {{"NIC", "nearest GPUs"}};
  for (std::size_t nic = 0; nic < machine.nics.size(); ++nic) {
    rows.push_back({machine.nics[nic],
                    nearest(
                        machine.gpus.size(), [&](std::size_t gpu) { return machine.gpus[gpu].to_nic[nic]; },
                        [&](std::size_t gpu) { return gpu_name(machine.gpus[gpu]); })});
  }
  return rows;
}

Table job_table(const Topology& machine, const Replay& replay) {
  Table rows = {
      {"arrival", "start", "end", "pattern", "sensitive", "GPUs", "aggregate", "predicted", "task"}};
  for (std::size_t k = 0; k < replay.jobs.size(); ++k) {
    const Job& job = replay.jobs[k];
    const Placement& placement = replay.outcomes[0].placements[k];
    rows.push_back({time_text(job.arrival), time_text(replay.starts[k]),
                    time_text(replay.starts[k] + job.service_time), name_of(job.shape),
                    job.sensitive ? "yes" : "no", id_text(machine, placement.gpus), text(placement.aggregate),
                    tenths(placement.predicted), job.task});
  }
  return rows;
}

std::string comparison(const Replay& replay, Replay::Summary Replay::Outcome::*which, const char* jobs) {
  const std::size_t count = (replay.outcomes[0].*which).jobs;
  Table rows = {
      {"policy", "mean aggregate GB/s", "mean predicted GB/s", "mean share of best", "worst share"}};
  for (const Replay::Outcome& outcome : replay.outcomes) {
    const Replay::Summary& summary = outcome.*which;
    rows.push_back({name_of(outcome.policy), tenths(summary.mean_aggregate), tenths(summary.mean_predicted),
                    percent(summary.mean_share), percent(summary.worst_share)});
  }
  return text('\n', counted(count, jobs), " of two or more GPUs", count > 0 ? ':' + aligned(rows) : ".\n");
}

}  // namespace

std::string headline(const Topology& machine) {
  return text(printable(machine.source), ": ", counted(machine.gpus.size(), "GPU"), ", ",
              counted(machine.nics.size(), "NIC"),
              machine.numa_nodes.empty() ? "" : ", " + counted(machine.numa_nodes.size(), "NUMA node"),
              machine.driver.empty() ? "" : ", driver " + machine.driver);
}

std::string headline(const Topology& machine, const Decision& decision) {
  return text(name_of(decision.policy), " chose ", decision.placement.gpus.size() == 1 ? "GPU " : "GPUs ",
              id_text(machine, decision.placement.gpus), " (", name_of(decision.demand.pattern.shape),
              ", aggregate ", decision.placement.aggregate, " GB/s)");
}

std::string as_text(const Topology& machine) {
  Table nodes = {{"NUMA node", "CPUs"}};
  for (const NumaNode& node : machine.numa_nodes) nodes.push_back({text(node.id), id_list_text(node.cpus)});
  return text(headline(machine), '\n', aligned(gpu_table(machine)), aligned(connection_table(machine)),
              aligned(nic_table(machine)), aligned(nodes), note_lines(machine.notes));
}

std::string as_text(const Topology& machine, const Decision& decision) {
  const Placement& placement = decision.placement;
  const std::string busy = id_text(machine, members_of(first_gpus(machine.size()) & ~decision.free));
  const TextTable table{
      {{"GPUs", id_text(machine, placement.gpus) + " (in the order of the PEs)"},
       {"policy", name_of(decision.policy)},
       {"pattern",
        text(name_of(decision.demand.pattern.shape), decision.demand.sensitive ? "" : ", insensitive")},
       {"busy", busy.empty() ? "none" : busy},
       {"aggregate", text(placement.aggregate, " GB/s")},
       {"preserved", text(placement.preserved, " GB/s")},
       {"predicted", text(placement.predicted, " GB/s (a prediction, not a measurement)")}}};
  return table.lines() + note_lines(machine.notes, placement.notes);
}

std::string as_text(const Topology& machine, const Replay& replay) {
  return text("Predictions for ", counted(replay.jobs.size(), "job"), " on ", headline(machine), '\n',  //
              "Mean wait ", tenths(replay.mean_wait), ", makespan ", time_text(replay.makespan),
              ", in the file's unit of time\n",
              replay.outcomes.size() == 1 ? aligned(job_table(machine, replay)) : "",
              comparison(replay, &Replay::Outcome::sensitive, "sensitive job"),
              comparison(replay, &Replay::Outcome::all, "job"), note_lines(machine.notes, replay.notes));
}

}  // namespace scree::detail::topo
