// What every app has: a command line, a job, a timer and a report.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <scree/runtime.hpp>

namespace app {

struct Figure {
  std::string key;
  std::variant<std::uint64_t, double, std::string> value;
};

struct Result {
  double seconds = 0;
  std::uint64_t errors = 0;
  std::vector<Figure> figures;
};

class Program {
 public:
  /// Has --json, --verify, --help and --version from the start.
  Program(std::string name, const std::string& description);
  ~Program();

  /// An option that takes a whole number from `least` to `most`, written like 1000000 or 1e6.
  void count(const std::string& flag, std::uint64_t& value, std::uint64_t least, std::uint64_t most,
             const std::string& help);
  bool given(const std::string& flag) const;
  bool verify() const;

  /// Says what is going on, if standard error is a terminal.
  void progress(const std::string& stage) const;

  /// Reads the command line, joins the job, runs `body`, reports on PE 0, and returns the exit status.
  int main(int argc, char** argv, const std::function<Result(scree::Runtime&)>& body) noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Collective. The seconds that one epoch of `body` takes on the slowest PE, through finish().
template <class Body>
double timed_for_each(scree::Runtime& rt, std::size_t n, const Body& body) {
  rt.for_each(0, body);  // loads the kernel, and lines up the PEs
  const auto start = std::chrono::steady_clock::now();
  rt.for_each(n, body);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  return rt.all_reduce(took.count(), scree::Op::max);
}

}  // namespace app
