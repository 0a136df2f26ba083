// scree-bench scaling: the same work per PE on 1, 2, 4 and so on of the job's PEs.
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

void scale(Session& session, Pattern pattern, Section about) {
  const int n_pes = session.rt().n_pes();
  std::vector<Case> cases;
  for (const auto& [name, layout] : {std::pair("block", Layout::block()),
                                     {"cyclic", Layout::cyclic()},
                                     {"interleaved(512)", Layout::interleaved(512)}}) {
    const Workload workload{.words = session.options().words, .pattern = pattern, .layout = layout};
    const std::size_t on_one_pe = cases.size();
    for (int power = 1; power < 2 * n_pes; power *= 2) {
      const int pes = std::min(power, n_pes);
      cases.push_back({{{"layout", name}, {"job_size", pes, Unit::count}},
                       in_own_job(session, session.rt().config(), pes, workload),
                       kMessages,
                       on_one_pe});
    }
  }
  Section* section = session.measure(std::move(about), cases);
  if (section != nullptr && n_pes == 1) section->remarks = {"For larger jobs, start it with scree-run -n N."};
}

}  // namespace

void measure_scaling(Session& session) {
  scale(session, Pattern::uniform,
        {"uniform", "Messages per second by PEs and layout, to anywhere", Unit::messages_per_second,
         Plot::lines,
         "add 1 to uniformly random words. The table grows with the job, and no layout can keep messages at "
         "home."});
  scale(session, Pattern::nearby,
        {"nearby", "Messages per second by PEs and layout, to nearby indices", Unit::messages_per_second,
         Plot::lines,
         "Each PE adds to its own stretch of indices and to an eighth of the next, as on a partitioned mesh. "
         "The "
         "block layout keeps most of that at home."});
}

}  // namespace scree::bench
