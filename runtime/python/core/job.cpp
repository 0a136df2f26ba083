#include "runtime/python/core/job.hpp"

namespace scree::python {

Job::Job(Config config) {
  config.while_waiting = [this] { check_signals(); };
  run([&] {
    Runtime& rt = rt_.emplace(config);
    has_peers_ = rt.n_pes() > 1;
    device_ = rt.config().device;
    auto epoch = rt.epoch();  // Only an epoch tells the stream.
    if (rt.backend() == Backend::cuda) stream_ = epoch.stream();
    epoch.finish();
    operands_.emplace(rt);
  });
}

/// A lone PE's call ends by itself. Python raises the exception then, and the runtime stays usable.
void Job::check_signals() {
  if (!has_peers_) return;
  const nanobind::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return;
  const std::string name = reinterpret_cast<PyTypeObject*>(PyErr_Occurred())->tp_name;
  interruption_ = std::make_exception_ptr(nanobind::python_error());
  throw Error("it was interrupted by " + name);
}

void Job::run(const std::function<void()>& call) {
  if (std::exchange(is_busy_, true))
    throw Error("scree: a signal's handler cannot use the Runtime during a call");
  std::exception_ptr thrown;
  {
    const nanobind::gil_scoped_release others_run;
    try {
      call();
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
  }
  is_busy_ = false;
  retired_.clear();
  if (interruption_) thrown = std::exchange(interruption_, {});
  if (thrown) std::rethrow_exception(thrown);
}

void Job::close(bool abruptly) {
  run([&] {
    operands_.reset();
    if (!abruptly) return rt_.reset();
    // A Runtime fails its job if an exception destroys it.
    struct Leaving {};
    try {
      const Runtime doomed = std::move(runtime());
      throw Leaving{};
    } catch (const Leaving&) {
      rt_.reset();
    }
  });
}

}  // namespace scree::python
