// Joins a job that mpirun or srun started.
#include <strings.h>  // pmix_common.h uses strncasecmp without including this.

#include <pmix.h>

#include <future>
#include <random>

#include "host/base/bytes.hpp"
#include "host/base/lineage.hpp"
#include "host/base/text.hpp"
#include "host/bootstrap/rendezvous.hpp"

namespace scree::detail {
namespace {

void check_pmix(pmix_status_t status, const char* what) {
  if (status != PMIX_SUCCESS) throw Error(text("PMIx could not ", what, ": ", PMIx_Error_string(status)));
}

struct FreeValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }  // NOLINT: the macro is PMIx's
};

/// Receives the outcome of a PMIx call that does not block. That may come after the caller has given up.
class Outcome {
 public:
  /// `start(argument)` makes the call, whose callback passes that argument to settle().
  template <class Start>
  explicit Outcome(Start start) {
    auto* promise = new std::promise<pmix_status_t>;
    status_ = promise->get_future();
    const pmix_status_t status = start(promise);
    if (status != PMIX_SUCCESS) settle(status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status, promise);
  }

  static void settle(pmix_status_t status, void* argument) {
    std::unique_ptr<std::promise<pmix_status_t>>(static_cast<std::promise<pmix_status_t>*>(argument))
        ->set_value(status);
  }

  pmix_status_t await(Clock::time_point deadline) {
    return status_.wait_until(deadline) == std::future_status::ready ? status_.get() : PMIX_ERR_TIMEOUT;
  }

 private:
  std::future<pmix_status_t> status_;
};

/// A process keeps one client, because launchers assume that a client which finalizes has left the job.
class Client {
 public:
  Client() { check_pmix(PMIx_Init(&self_, nullptr, 0), "reach the launcher"); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    // Once the job is broken, finalizing would make the launcher wait for a PE that may never end.
    if (!broken_ && !lineage_.forked()) PMIx_Finalize(nullptr, 0);
  }

  void give_up() { broken_ = true; }

  u32 rank() const { return self_.rank; }
  u32 size() const { return get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32; }

  std::vector<Bytes> all_gather(ByteView mine, u32 n_pes, Clock::duration patience) {
    // The launcher keeps the keys of earlier programs, as in `mpirun sh -c "a; b"`, so ours include a nonce.
    if (!nonce_)
      nonce_ =
          read_as<u64>(exchange("scree.nonce", bytes_of(u64{std::random_device()()}), n_pes, patience)[0]);
    return exchange(text("scree.", *nonce_, ".", rounds_++), mine, n_pes, patience);
  }

 private:
  std::vector<Bytes> exchange(const std::string& key, ByteView mine, u32 n_pes, Clock::duration patience) {
    key_ = key;
    Bytes data(mine.begin(), mine.end());
    data.push_back(0);  // PMIx drops empty values.
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {reinterpret_cast<char*>(data.data()), data.size()};
    check_pmix(PMIx_Put(PMIX_GLOBAL, key_.c_str(), &value), "store this PE's address");
    check_pmix(PMIx_Commit(), "publish this PE's address");

    std::strncpy(collect_.key, PMIX_COLLECT_DATA, PMIX_MAX_KEYLEN);
    collect_.value.type = PMIX_BOOL;
    collect_.value.data.flag = true;
    const pmix_proc_t everyone = process(PMIX_RANK_WILDCARD);
    Outcome fence(
        [&](void* argument) { return PMIx_Fence_nb(&everyone, 1, &collect_, 1, Outcome::settle, argument); });
    if (const pmix_status_t met = fence.await(Clock::now() + patience); met != PMIX_SUCCESS) {
      give_up();
      throw Error(
          text(absentee(n_pes), " did not join the job: ",
               met == PMIX_ERR_TIMEOUT
                   ? text(kTooLate, ", or within the launcher's own limit (SLURM_PMIX_TIMEOUT under Slurm)")
                   : text("PMIx says ", PMIx_Error_string(met))));
    }

    std::vector<Bytes> parts;
    for (u32 pe = 0; pe < n_pes; ++pe) {
      const auto part = get(pe, key_.c_str());
      if (part->type != PMIX_BYTE_OBJECT || part->data.bo.size == 0)
        throw Error("PMIx returned a malformed address");
      parts.emplace_back(part->data.bo.bytes, part->data.bo.bytes + part->data.bo.size - 1);
    }
    return parts;
  }

  /// Names the first PE that has not published its part.
  std::string absentee(u32 n_pes) {
    const auto got = [](pmix_status_t status, pmix_value_t* /*value*/, void* argument) {
      Outcome::settle(status, argument);
    };
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(500);
    for (u32 pe = 0; pe < n_pes && Clock::now() < deadline; ++pe) {
      asked_ = process(pe);
      Outcome part(
          [&](void* argument) { return PMIx_Get_nb(&asked_, key_.c_str(), nullptr, 0, got, argument); });
      if (part.await(Clock::now() + std::chrono::milliseconds(300)) != PMIX_SUCCESS) return text("PE ", pe);
    }
    return "some PE";
  }

  pmix_proc_t process(pmix_rank_t rank) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    return process;
  }

  std::unique_ptr<pmix_value_t, FreeValue> get(pmix_rank_t rank, const char* key) const {
    const pmix_proc_t from = process(rank);
    pmix_value_t* value = nullptr;
    check_pmix(PMIx_Get(&from, key, nullptr, 0, &value), "read from the launcher");
    return std::unique_ptr<pmix_value_t, FreeValue>(value);
  }

  const Lineage lineage_;
  pmix_proc_t self_{};
  std::optional<u64> nonce_;
  u64 rounds_ = 0;
  bool broken_ = false;
  // These are arguments of calls that may be left unfinished, so they must outlive the caller.
  std::string key_;
  pmix_info_t collect_{};
  pmix_proc_t asked_{};
};

class PmixRendezvous final : public Rendezvous {
 public:
  explicit PmixRendezvous(Client& client) : Rendezvous(client.rank(), client.size()), client_(client) {}

  std::vector<Bytes> all_gather(ByteView mine) override { return client_.all_gather(mine, n_pes, patience); }
  void report_failure(bool lost) override {
    if (lost) client_.give_up();
  }

 private:
  Client& client_;
};

}  // namespace

std::unique_ptr<Rendezvous> pmix_rendezvous() {
  static Client client;
  return std::make_unique<PmixRendezvous>(client);
}

}  // namespace scree::detail
