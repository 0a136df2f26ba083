// Checks the host memory that a job has, and what it has used.
#include <sys/resource.h>

#include <algorithm>
#include <iomanip>

#include "common/app.hpp"
#include "common/failure.hpp"
#include "runtime/system/process_limits.hpp"

namespace app {

void require_memory(scree::Runtime& rt, double total_bytes, const std::string& what) {
  // This is read before the collective, after which other PEs of the machine may begin to take their shares.
  const auto available = static_cast<double>(scree::Runtime::available_host_memory());
  const std::size_t machine = std::hash<std::string>()(scree::detail::host_name());
  const std::vector<std::size_t> machines = rt.all_gather(machine);
  const auto pes_here = static_cast<double>(std::count(machines.begin(), machines.end(), machine));

  const double needed = total_bytes * pes_here / rt.n_pes();
  rt.collectively([&] {
    if (needed <= available) return;
    throw BadInput(text(what, " needs about ", std::fixed, std::setprecision(1), needed / 1e9,
                        " GB of memory on a machine that has ", available / 1e9, " GB available"));
  });
}

std::uint64_t peak_memory(scree::Runtime& rt) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return rt.all_reduce(static_cast<std::uint64_t>(usage.ru_maxrss) * 1024, scree::Op::max);
}

}  // namespace app
