// Defines what every app has: a command line, a job, a timer and a report.
#pragma once

#include <variant>

#include <scree/runtime.hpp>

#include "common/progress.hpp"
#include "tools/common/command_line.hpp"

namespace app {

struct Figure {
  std::string key;
  std::variant<std::uint64_t, double, std::string, bool, std::vector<std::uint64_t>, std::vector<std::string>,
               std::vector<std::vector<double>>>
      value;
};

struct Result {
  double seconds = 0;
  std::uint64_t errors = 0;
  std::vector<Figure> figures;
  bool stdout_taken = false;  // The app's output is there, so the report goes to standard error.
};

/// Returns the whole number in a word such as kronecker:20 or blobs:1e6, if it has that prefix.
std::optional<std::uint64_t> count_after(std::string_view prefix, const std::string& word);

class Program : public scree::detail::CommandLine {
 public:
  /// Every app has --json and --verify.
  Program(std::string name, std::string description);

  bool json() const { return json_; }
  bool verify() const { return verify_; }

  /// Says what is going on, if standard error is a terminal. An empty stage clears the line.
  void progress(const std::string& stage) const;
  /// Does the same for loops: a stage whose numbers alone change is shown ten times a second at most.
  Progress ticker() const;

  /// Reads the command line, joins the job, runs `body`, reports on PE 0, and returns the exit status.
  int main(int argc, char** argv, const std::function<Result(scree::Runtime&)>& body) noexcept;

 private:
  int conclude(const scree::Runtime& rt, const Result& result) const;

  bool json_ = false, verify_ = false;
  const bool shows_progress_;
};

/// Collective. Returns the seconds that `work()` takes on the slowest PE.
template <class Work>
double timed(scree::Runtime& rt, const Work& work) {
  rt.barrier();
  const auto start = std::chrono::steady_clock::now();
  work();
  return rt.all_reduce(scree::detail::seconds_in(std::chrono::steady_clock::now() - start), scree::Op::max);
}

/// Collective. Returns the seconds that one epoch of `body` takes on the slowest PE, through finish().
template <class Body>
double timed_for_each(scree::Runtime& rt, std::size_t n, const Body& body) {
  rt.for_each(0, body);  // This loads the kernel.
  return timed(rt, [&] { rt.for_each(n, body); });
}

/// Collective. Throws BadInput unless each machine has room for its PEs' shares of `total_bytes`.
void require_memory(scree::Runtime& rt, double total_bytes, const std::string& what);

/// Collective. Returns the highest peak of resident host memory among the PEs, in bytes.
std::uint64_t peak_memory(scree::Runtime& rt);

}  // namespace app
