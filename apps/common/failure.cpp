#include "common/failure.hpp"

#include "runtime/system/output_file.hpp"

namespace app {

void together(scree::Runtime& rt, const std::function<void()>& work) {
  std::optional<Failure> own;
  try {
    work();
  } catch (const Failure& failure) {
    own = failure;
  } catch (const scree::InputError& error) {  // A buffer does not fit.
    own = Failure(error.what(), BadInput::kStatus);
  } catch (const scree::detail::WriteError& error) {
    own = Failure(error.what());
  } catch (const std::bad_alloc&) {
    own = Failure(text("PE ", rt.pe(), " is out of memory"));
  }

  const int first = rt.all_reduce(own ? rt.pe() : rt.n_pes(), scree::Op::min);
  if (first == rt.n_pes()) return;
  const std::vector<char> cause = rt.all_gather(std::string(own && first == rt.pe() ? own->what() : ""));
  throw Failure({cause.begin(), cause.end()}, rt.broadcast(own ? own->status() : 0, first));
}

}  // namespace app
