#include "tools/topo/model/scores.hpp"

namespace scree::detail::topo {
namespace {

template <class Visit>
void for_each_pair(const Topology& machine, GpuSet gpus, Visit visit) {
  for (; gpus != 0; gpus &= gpus - 1) {
    const std::vector<Connection>& row = machine.gpus[std::countr_zero(gpus)].to_gpu;
    for (GpuSet others = gpus & (gpus - 1); others != 0; others &= others - 1)
      visit(row[std::countr_zero(others)]);
  }
}

}  // namespace

GpuSet set_of(Embedding gpus) {
  GpuSet set = 0;
  for (const int gpu : gpus) set |= only(gpu);
  return set;
}

std::vector<int> members_of(GpuSet set) {
  std::vector<int> members;
  for (; set != 0; set &= set - 1) members.push_back(std::countr_zero(set));
  return members;
}

double aggregate_bandwidth(const Topology& machine, const Pattern& pattern, Embedding gpus) {
  double sum = 0;
  for (const Pattern::Edge& edge : pattern.edges)
    sum += edge.weight * machine.between(gpus[edge.a], gpus[edge.b]).bandwidth();
  return sum;
}

double preserved_bandwidth(const Topology& machine, GpuSet still_free) {
  int sum = 0;
  for_each_pair(machine, still_free,
                [&](const Connection& pair) { sum += pair.nvlinks > 0 ? pair.bandwidth() : 0; });
  return sum;
}

double regression(int doubles, int singles, int pcie) {
  const auto term = [](int t, double a, double b) { return a * t + b / (t + 1); };
  return term(doubles, 16.39670455, -20.69484581) + term(singles, 4.536821878, -9.467461958) +
         term(pcie, 1.55623404, 7.615106783) + term(doubles * singles, -7.973335727, -8.413419363) +
         term(singles * pcie, 12.73323772, 62.85125807) + term(doubles * pcie, -4.195655221, 27.41832588) +
         term(doubles * singles * pcie, -5.114108079, -46.97390071);
}

double regression(const Topology& machine, const Pattern& pattern, Embedding gpus) {
  std::array<int, 3> by_nvlinks{};
  for (const Pattern::Edge& edge : pattern.edges)
    ++by_nvlinks.at(machine.between(gpus[edge.a], gpus[edge.b]).nvlinks);
  return regression(by_nvlinks[2], by_nvlinks[1], by_nvlinks[0]);
}

const char* regression_obstacle(const Topology& machine, const Pattern& pattern, GpuSet among) {
  if (pattern.pes == 1) return "a job of one GPU uses no link";
  if (pattern.shape == Shape::traffic) return "MAPA's regression knows no weighted edges";
  if (pattern.pes >= 5) return "MAPA's regression misleads from five GPUs up";
  if (pattern.edges.size() >= 5) return "MAPA's regression misleads from five edges up";
  bool above_two = false;
  for_each_pair(machine, among, [&](const Connection& pair) { above_two |= pair.nvlinks > 2; });
  return above_two ? "MAPA's regression knows no link above NV2" : nullptr;
}

}  // namespace scree::detail::topo
