// Holds a Runtime for Python. It lets other threads run during a call, hears Ctrl-C, and makes it safe for
// the garbage collector to drop a table at any moment. The Python layer lets one thread call at a time.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "runtime/python/core/operands.hpp"

namespace scree::python {

class Job {
 public:
  explicit Job(Config config);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// These two throw Error once the job is closed.
  Runtime& runtime() { return require_open(rt_); }
  Operands& operands() { return require_open(operands_); }
  /// Returns the stream in which the kernels run, or null on the CPU backend.
  Stream stream() const { return stream_; }
  int device() const { return device_; }

  /// Runs `call` without the GIL. If a signal's handler raises an exception meanwhile, the job fails and that
  /// exception comes out.
  void run(const std::function<void()>& call);
  /// Collective. Leaving `abruptly` waits for no PE, and fails the job on all.
  void close(bool abruptly);

  /// Destroys an owner of the runtime's memory, as soon as no thread is in the runtime.
  void retire(std::shared_ptr<void> owner) {
    if (is_busy_) retired_.push_back(std::move(owner));
  }

 private:
  template <class T>
  static T& require_open(std::optional<T>& part) {
    if (!part) throw Error("scree: the Runtime is closed");
    return *part;
  }
  void check_signals();

  std::optional<Runtime> rt_;
  std::optional<Operands> operands_;
  Stream stream_ = nullptr;
  int device_ = 0;
  bool has_peers_ = false;

  // The GIL guards these.
  bool is_busy_ = false;
  std::vector<std::shared_ptr<void>> retired_;
  std::exception_ptr interruption_;
};

/// This is what Python's object for a table, a map or a buffer holds.
template <class T>
struct Owned {
  Owned(std::shared_ptr<Job> own_job, std::shared_ptr<T> own_item)
      : job(std::move(own_job)), item(std::move(own_item)) {}
  Owned(Owned&&) noexcept = default;
  Owned& operator=(Owned&&) = delete;
  ~Owned() {
    if (job) job->retire(std::move(item));
  }

  std::shared_ptr<Job> job;
  std::shared_ptr<T> item;
};

}  // namespace scree::python
