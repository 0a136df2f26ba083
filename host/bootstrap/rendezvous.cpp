#include "host/bootstrap/rendezvous.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <mutex>

#include "host/base/text.hpp"
#include "host/bootstrap/launcher_protocol.hpp"
#include "host/bootstrap/launcher_variables.hpp"

namespace scree::detail {
namespace {

class CallbackRendezvous final : public Rendezvous {
 public:
  CallbackRendezvous(u32 pe, u32 n_pes, GatherCallback gather)
      : Rendezvous(pe, n_pes), gather_(std::move(gather)) {}

  /// The callback takes equal lengths only, so the lengths go first.
  std::vector<Bytes> all_gather(ByteView mine) override {
    if (n_pes == 1) return {Bytes(mine.begin(), mine.end())};
    struct Entry {
      u32 pe, bytes;
    };
    const Entry own{pe, static_cast<u32>(mine.size())};
    std::vector<Entry> entries(n_pes, Entry{n_pes, 0});
    gather_(&own, entries.data(), sizeof own);

    std::size_t longest = 1;
    for (u32 k = 0; k < n_pes; ++k) {
      if (entries[k].pe != k) {
        throw Error(text("Bootstrap::all_gather did not put the bytes of PE ", k, " at place ", k,
                         "; check Bootstrap::pe and n_pes"));
      }
      longest = std::max<std::size_t>(longest, entries[k].bytes);
    }
    Bytes padded(mine.begin(), mine.end()), all(longest * n_pes);
    padded.resize(longest);
    gather_(padded.data(), all.data(), longest);

    std::vector<Bytes> parts;
    for (u32 k = 0; k < n_pes; ++k)
      parts.emplace_back(all.data() + k * longest, all.data() + k * longest + entries[k].bytes);
    return parts;
  }

 private:
  GatherCallback gather_;
};

}  // namespace

void claim_place() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const bool launched =
      std::getenv(kLauncherSocketVariable) != nullptr || !pmix_job().empty() || sign_of_siblings();
  if (launched) setenv(kClaimVariable, text(getpid(), ":", pmix_job()).c_str(), 0);
}

std::optional<u32> number_from_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  const char* end = value + std::strlen(value);
  u32 number = 0;
  const auto [stop, error] = std::from_chars(value, end, number);
  if (error != std::errc{} || stop != end) throw Error(text(name, "=", value, " is not a number"));
  return number;
}

std::unique_ptr<Rendezvous> callback_rendezvous(int pe, int n_pes, GatherCallback all_gather) {
  if (pe < 0 || pe >= n_pes)
    throw Error(text("Bootstrap::pe is ", pe, " and Bootstrap::n_pes is ", n_pes,
                     "; the first must be from 0 to n_pes - 1"));
  if (!all_gather && n_pes > 1) throw Error("Bootstrap::all_gather is empty");
  return std::make_unique<CallbackRendezvous>(pe, n_pes, std::move(all_gather));
}

std::unique_ptr<Rendezvous> rendezvous_from_environment() {
  if (place_is_taken()) return callback_rendezvous(0, 1, {});
  if (std::getenv(kLauncherSocketVariable) != nullptr) return launcher_rendezvous();
  const std::optional<u32> n_pes = number_from_environment("SCREE_N_PES");
  if (n_pes == 1U) return callback_rendezvous(0, 1, {});
  if (!pmix_job().empty()) return pmix_rendezvous();
  // Carrying on would run many separate jobs of one PE.
  if (const auto sign = n_pes > 1U ? text("SCREE_N_PES=", *n_pes) : sign_of_siblings()) {
    throw Error(text(
        *sign,
        " says that this process is one of several, but its launcher offers no way to "
        "reach the others; use scree-run, Open MPI's mpirun, srun --mpi=pmix or Config::bootstrap, or set "
        "SCREE_N_PES=1 to make each process a job of its own"));
  }
  return callback_rendezvous(0, 1, {});
}

}  // namespace scree::detail
