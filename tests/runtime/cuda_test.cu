// Users' own kernels and streams, and the ways in which other libraries are reported to hang.
#include <atomic>

#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

using namespace std::chrono_literals;

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (Config::from_env().backend != Backend::cuda) GTEST_SKIP() << "it needs SCREE_BACKEND=cuda";
  }

  /// Rings and credits are small enough that a few thousand messages make a sender wait.
  static Config cramped() {
    Config config = Config::from_env();
    config.queue_size = config.buffer_size = 4096;
    config.loopback = true;
    return config;
  }
};

__global__ void __launch_bounds__(1024) scatter(Context<> ctx, Words table, size_t first, size_t count) {
  const size_t block = (size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const size_t i = (block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (i < count) Scatter{table}(ctx, first + i);
}

__global__ void set_all(uint64_t* words, size_t count, uint64_t value) {
  for (size_t j = threadIdx.x; j < count; j += blockDim.x) words[j] = value;
}

/// Each instance is a kernel that has not been loaded before.
template <int kInstance>
__global__ void fresh_kernel(uint64_t* word) {
  *word = kInstance;
}

/// As many threads as the device holds at once.
size_t resident_threads() {
  cudaDeviceProp properties{};
  EXPECT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  return size_t{1} * properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor;
}

TEST_F(Cuda, AGridFarLargerThanTheDeviceWithOddBlocksLosesNothing) {
  Runtime rt(cramped());
  auto table = rt.array<uint64_t>(1009);
  const size_t n = std::min<size_t>(12 * resident_threads(), 1 << 20);
  auto epoch = rt.epoch();
  scatter<<<dim3(n / (2 * 3 * 35) + 1, 2, 3), dim3(7, 5), 0, epoch.stream()>>>(epoch.context(), table.ref(),
                                                                               0, n);
  epoch.finish();
  EXPECT_TRUE(holds(table, Scatter::expected(1009, rt.n_pes(), n)));
}

TEST_F(Cuda, ThousandsOfQueuedLaunches) {
  Runtime rt(cramped());
  auto table = rt.array<uint64_t>(101);
  auto epoch = rt.epoch();
  for (size_t k = 0; k < 3000; ++k)
    scatter<<<1, 3, 0, epoch.stream()>>>(epoch.context(), table.ref(), 3 * k, 3);
  epoch.finish();
  EXPECT_TRUE(holds(table, Scatter::expected(101, rt.n_pes(), 9000)));
}

/// Runs `disturb` while this PE's kernel is blocked, because the last PE has not yet opened the epoch. A
/// single PE has no one to be late, so its proxy is held up instead.
template <class Disturb>
void while_a_sender_waits(Config config, Disturb disturb) {
  const bool alone = Runtime(config).n_pes() == 1;
  std::atomic<bool> held_up = false;
  if (alone) {
    config.flush_timeout = 1h;  // Otherwise a buffer could leave before the policy is asked.
    config.flush_policy = [&](const BufferState& /*buffer*/) {
      if (!held_up.exchange(true)) std::this_thread::sleep_for(200ms);
      return false;
    };
  }
  Runtime rt(config);
  const size_t n = 20'000;
  auto table = rt.array<uint64_t>(101);
  auto word = rt.buffer<uint64_t>(1);
  if (!alone && rt.pe() == rt.n_pes() - 1) std::this_thread::sleep_for(200ms);
  auto epoch = rt.epoch();
  scatter<<<n / 1024 + 1, 1024, 0, epoch.stream()>>>(epoch.context(), table.ref(), 0, n);
  disturb(epoch.stream(), word.data());
  epoch.finish();
  EXPECT_EQ(held_up, alone);
  EXPECT_EQ(word.to_host()[0], 7U);
  EXPECT_TRUE(holds(table, Scatter::expected(101, rt.n_pes(), n)));
}

TEST_F(Cuda, LaunchingAKernelThatIsNotYetLoadedWhileASenderWaits) {
  while_a_sender_waits(
      cramped(), [](cudaStream_t stream, uint64_t* word) { fresh_kernel<7><<<1, 1, 0, stream>>>(word); });
}

TEST_F(Cuda, CopiesOnTheDefaultStreamWhileASenderWaits) {
  while_a_sender_waits(cramped(), [](cudaStream_t /*stream*/, uint64_t* word) {
    uint64_t value = 7;
    EXPECT_EQ(cudaMemcpy(word, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost), cudaSuccess);
  });
}

TEST_F(Cuda, DeviceSynchronizeAndFreeInsideAnOpenEpoch) {
  while_a_sender_waits(cramped(), [](cudaStream_t stream, uint64_t* word) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, 1024), cudaSuccess);
    EXPECT_EQ(cudaFree(memory), cudaSuccess);
    set_all<<<1, 1, 0, stream>>>(word, 1, 7);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  });
}

TEST_F(Cuda, MessagesLandOnlyAfterTheWorkThatIsAlreadyInTheUsersStream) {
  Runtime rt(cramped());
  auto table = rt.array<uint64_t>(101);
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  set_all<<<1, 32, 0, stream>>>(table.local_data(), table.local_size(), 99);  // also loads the kernel
  if (rt.pe() == 0)
    cudaLaunchHostFunc(
        stream, [](void*) { std::this_thread::sleep_for(200ms); }, nullptr);
  set_all<<<1, 32, 0, stream>>>(table.local_data(), table.local_size(), 0);

  auto epoch = rt.epoch(on(stream));
  EXPECT_EQ(epoch.stream(), stream);
  epoch.for_each(500, Scatter{table.ref()});
  epoch.finish();
  EXPECT_TRUE(holds(table, Scatter::expected(101, rt.n_pes(), 500)));
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

/// Every lane waits for a flag that its neighbour in the same warp sets only after its own has come.
__global__ void pass_along_the_warp(Context<> ctx, Words flags) {
  const size_t own = size_t{32} * ctx.pe() + threadIdx.x;
  if (own != 0) ctx.wait_until(flags, own, [](uint64_t flag) { return flag != 0; });
  if (own + 1 < flags.size()) ctx.put_signal(flags, 0, nullptr, 0, flags, own + 1, own + 1);
}

TEST_F(Cuda, LanesOfOneWarpMayWaitOnEachOther) {
  Runtime rt(without_flush_timeout());
  auto flags = rt.array<uint64_t>(size_t{32} * rt.n_pes());
  auto epoch = rt.epoch();
  pass_along_the_warp<<<1, 32, 0, epoch.stream()>>>(epoch.context(), flags.ref());
  epoch.finish();
  std::vector<uint64_t> expected(flags.size());
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_TRUE(holds(flags, expected));
}

__global__ void await_count(Context<> ctx, Words counts, uint64_t all) {
  ctx.wait_until(counts, ctx.pe(), [all](uint64_t count) { return count >= all; });
}

TEST_F(Cuda, NarrowTeamsShareLongChunksAndApplyEachMessageOnce) {
  Config config = without_flush_timeout();
  config.loopback = true;
  Runtime rt(config);
  for (const unsigned lanes : {1, 3, 7}) {
    auto counts = rt.array<uint64_t>(rt.n_pes());
    const std::vector<uint64_t> expected = Scatter::expected(rt.n_pes(), rt.n_pes(), 2500);
    auto epoch = rt.epoch();
    epoch.for_each(2500, Scatter{counts.ref()});
    await_count<<<3, lanes, 0, epoch.stream()>>>(epoch.context(), counts.ref(), expected[rt.pe()]);
    epoch.finish();
    EXPECT_TRUE(holds(counts, expected)) << lanes << " lanes";
  }
}

TEST_F(Cuda, ALaunchThatFailedIsNotPassedOverInSilence) {
  Runtime rt;
  auto table = rt.array<uint64_t>(101);
  auto epoch = rt.epoch();
  if (rt.pe() == 0) scatter<<<1, 5000, 0, epoch.stream()>>>(epoch.context(), table.ref(), 0, 1);
  EXPECT_TRUE(fails_with({"PE 0", "launch"}, [&] { epoch.finish(); }));
}

__global__ void gather_onto_the_stack(Context<> ctx, Words table, uint64_t* out) {
  uint64_t value = 0;
  ctx.get_into(&value, table, 0);
  ctx.quiet();
  *out = value;
}

TEST_F(Cuda, AGatherOntoTheStackIsRefused) {
  Runtime rt;
  auto table = rt.array<uint64_t>(101);
  auto epoch = rt.epoch();
  gather_onto_the_stack<<<1, 1, 0, epoch.stream()>>>(epoch.context(), table.ref(), table.local_data());
  EXPECT_TRUE(fails_with({"get_into()", "global memory", "block 0, thread 0"}, [&] { epoch.finish(); }));
}

TEST_F(Cuda, PesOfOneJobMayUseDifferentBackends) {
  Config config = Config::from_env();
  if (Runtime().pe() % 2 == 1) config.backend = Backend::cpu;
  Runtime rt(config);
  EXPECT_EQ(rt.backend(), rt.pe() % 2 == 1 ? Backend::cpu : Backend::cuda);
  auto table = rt.array<uint64_t>(101), visits = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(Relay{visits.ref()});
  epoch.for_each(1000, Scatter{table.ref()});
  epoch.for_each(100, Relay::Start{4});
  epoch.finish();
  EXPECT_TRUE(holds(table, Scatter::expected(101, rt.n_pes(), 1000)));
  EXPECT_EQ(total(rt, visits), uint64_t{400} * rt.n_pes());
}

}  // namespace
}  // namespace scree::test
