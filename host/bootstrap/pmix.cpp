// Joins a job that mpirun or srun started.
#include <strings.h>  // pmix_common.h uses strncasecmp without it

#include <pmix.h>

#include "host/bootstrap/rendezvous.hpp"

namespace scree::detail {
namespace {

void check_pmix(pmix_status_t status, const char* what) {
  if (status != PMIX_SUCCESS) throw Error(text("PMIx could not ", what, ": ", PMIx_Error_string(status)));
}

struct FreeValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }  // NOLINT: the macro is PMIx's
};

/// One per process, because launchers take a client that finalizes for one that has left the job.
class Client {
 public:
  Client() { check_pmix(PMIx_Init(&self_, nullptr, 0), "reach the launcher"); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { PMIx_Finalize(nullptr, 0); }

  u32 rank() const { return self_.rank; }
  u32 size() const { return get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32; }

  std::vector<Bytes> all_gather(ByteView mine, u32 n_pes) {
    const std::string key = text("scree.", rounds_++);
    Bytes data(mine.begin(), mine.end());
    data.push_back(0);  // PMIx drops empty values
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {reinterpret_cast<char*>(data.data()), data.size()};
    check_pmix(PMIx_Put(PMIX_GLOBAL, key.c_str(), &value), "store this PE's address");
    check_pmix(PMIx_Commit(), "publish this PE's address");

    pmix_info_t collect{};
    std::strncpy(collect.key, PMIX_COLLECT_DATA, PMIX_MAX_KEYLEN);
    collect.value.type = PMIX_BOOL;
    collect.value.data.flag = true;
    const pmix_proc_t everyone = process(PMIX_RANK_WILDCARD);
    check_pmix(PMIx_Fence(&everyone, 1, &collect, 1), "meet the other PEs");

    std::vector<Bytes> parts;
    for (u32 pe = 0; pe < n_pes; ++pe) {
      const auto part = get(pe, key.c_str());
      if (part->type != PMIX_BYTE_OBJECT || part->data.bo.size == 0)
        throw Error("PMIx returned a malformed address");
      parts.emplace_back(part->data.bo.bytes, part->data.bo.bytes + part->data.bo.size - 1);
    }
    return parts;
  }

 private:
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

  pmix_proc_t self_{};
  u64 rounds_ = 0;
};

class PmixRendezvous final : public Rendezvous {
 public:
  explicit PmixRendezvous(Client& client) : Rendezvous(client.rank(), client.size()), client_(client) {}

  std::vector<Bytes> all_gather(ByteView mine) override { return client_.all_gather(mine, n_pes); }

 private:
  Client& client_;
};

}  // namespace

std::unique_ptr<Rendezvous> pmix_rendezvous() {
  static Client client;
  return std::make_unique<PmixRendezvous>(client);
}

}  // namespace scree::detail
