// scree-bench: reads the command line, joins the job, runs one benchmark and reports on PE 0.
#include <fstream>
#include <iostream>

#include <scree/version.hpp>

#include "host/base/text.hpp"
#include "host/bootstrap/rendezvous.hpp"
#include "tools/bench/describe.hpp"
#include "tools/bench/report/findings.hpp"
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

/// A single PE would measure no ring and no transport, so loopback is its default.
Runtime join_job() {
  {
    Runtime rt;
    const char* loopback = std::getenv("SCREE_LOOPBACK");
    if (rt.n_pes() > 1 || (loopback != nullptr && *loopback != 0)) return rt;
  }
  Config config = Config::from_env();
  config.loopback = true;
  config.bootstrap = Bootstrap{};
  return Runtime(config);
}

int run_benchmark(const Options& options) {
  Runtime rt = join_job();
  // Now, and not after minutes of measuring. The old page stays until there is a new one.
  const bool writes_page = rt.pe() == 0 && !options.html.empty();
  const bool blocked = writes_page && !std::ofstream(options.html, std::ios::app);
  if (blocked)
    std::cerr << text("scree-bench: cannot write ", options.html, ": ", std::strerror(errno), '\n');
  if (rt.broadcast(blocked, 0)) return 2;

  Report report = describe_job(rt, options);
  Session session(rt, options, report);
  report.job.emplace_back("seconds", seconds_of([&] { options.benchmark->run(session); }), Unit::seconds);

  const char* problem = report.errors() != 0 ? "verification failed" : nullptr;
  if (rt.pe() == 0) {
    using enum Options::Output;
    (options.output == json  ? write_json
     : options.output == csv ? write_csv
                             : write_table)(std::cout, report);
    if (!std::cout.flush()) problem = "cannot write the result";
    if (writes_page) {
      std::ofstream page(options.html);
      write_html(page, report);
      if (!page.flush()) problem = "cannot write the page";
    }
    // The table ends with the warning. JSON and CSV go to a program, and its user should see it too.
    if (const std::string warning = busy_warning(report); !warning.empty() && options.output != table)
      std::cerr << text("scree-bench: warning: ", warning, '\n');
    if (problem != nullptr) std::cerr << text("scree-bench: ", problem, '\n');
  }
  return problem == nullptr ? 0 : 1;
}

int run_program(int argc, char** argv) {
  Options options;
  try {
    options = Options::parse(argc, argv);
  } catch (const InputError& error) {
    if (detail::launcher_says_first()) std::cerr << text(error.what(), '\n');
    return 2;
  }
  if (options.request == Options::Request::run) return run_benchmark(options);
  if (detail::launcher_says_first())
    std::cout << (options.request == Options::Request::help ? Options::usage()
                                                            : text("scree-bench ", kVersion, '\n'));
  return 0;
}

}  // namespace
}  // namespace scree::bench

int main(int argc, char** argv) {
  try {
    return scree::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    const std::string message = error.what();
    std::cerr << (message.starts_with("scree") ? "" : "scree-bench: ") + message + '\n';
    return dynamic_cast<const scree::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
