// The CUDA backend. Whatever may wait for a kernel goes through CudaWaiter, so that a failure ends the wait.
#include <iostream>

#include <scree/detail/gpu/state.hpp>

#include "host/base/text.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/backend/cuda/loader.hpp"
#include "runtime/system/locality.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kZeroBytes = 1 << 20;
constexpr const char* kInEpoch = "in a kernel of this epoch";

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int device) : device_(device), waiter_(device) {
    if (waiter_.overdue(3s)) {
      throw Error(
          "a kernel is still running on its GPU after an earlier failure, and a new Runtime would wait for "
          "it; if it never ends, start a new process");
    }
    // The GPU stays selected, for the program's own allocations and launches.
    check(cudaSetDevice(device), "to select the GPU");
    const CudaScope scope(device_);
    check(cudaGetDeviceProperties(&properties_, device), "to describe the GPU");
    if (properties_.major < 7)
      throw Error(text(name(), " is too old: Scree needs compute capability 7.0 or later"));
    loader_.load_all();
    loader_.require(plain_drain_kernel());
    int least = 0, greatest = 0;
    check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "to list stream priorities");
    // An ordinary stream, so that what users do on the default stream is ordered with their epochs.
    own_stream_ = make_stream(cudaStreamDefault);
    drain_stream_ = make_stream(cudaStreamNonBlocking, greatest);
    side_stream_ = make_stream(cudaStreamNonBlocking);
    for (EventHandle* event : {&opened_, &sealed_, &drained_, &reached_}) *event = make_event();
    staged_handlers_ = pin(kMaxHandlerBytes);
    zeros_ = pin(kZeroBytes);
  }

  ~CudaDevice() override {
    waiter_.release(std::move(state_), std::move(answers_), std::move(shared_), std::move(staged_handlers_),
                    std::move(zeros_), std::move(opened_), std::move(sealed_), std::move(drained_),
                    std::move(reached_), std::move(own_stream_), std::move(drain_stream_),
                    std::move(side_stream_));
  }

  Backend backend() const override { return Backend::cuda; }
  std::string name() const override { return properties_.name; }

  std::string bus_id() const override {
    char id[32] = {};
    if (cudaDeviceGetPCIBusId(id, sizeof id, device_) != cudaSuccess) cudaGetLastError();
    return id;
  }
  cpu_set_t near_cpus() const override { return topo::cpus_near(bus_id(), allowed_cpus()); }

  MpsShare mps_share() const override { return cuda_mps_share(device_); }

  void* allocate(std::size_t bytes) override {
    const CudaScope scope(device_);
    void* raw = nullptr;
    const cudaError_t result = cudaMalloc(&raw, bytes);
    if (result == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      std::size_t free = 0, total = 0;
      cudaMemGetInfo(&free, &total);
      throw Error(text("it needs ", size_text(static_cast<double>(bytes)), " of the GPU's memory, and ",
                       size_text(static_cast<double>(free)), " are available"));
    }
    check(result, "to allocate memory");
    try {
      clear(raw, bytes);
    } catch (const Error&) {
      release(raw);
      throw;
    }
    return raw;
  }

  void release(void* memory) noexcept override { waiter_.release(GpuMemory(memory)); }

  void copy(void* to, const void* from, std::size_t bytes) override { copy_on(own_stream_, to, from, bytes); }
  void copy_beside_kernels(void* to, const void* from, std::size_t bytes) override {
    copy_on(side_stream_, to, from, bytes);
  }

  u8* allocate_shared(std::size_t bytes) override {
    const CudaScope scope(device_);
    const topo::Binding near_gpu(near_cpus());
    shared_ = pin(bytes);
    return static_cast<u8*>(shared_.get());
  }

  void attach(Fabric& fabric) override {
    fabric_ = &fabric;
    waiter_.attach(fabric);
    const u64 origin = fabric.options().rail.origin;
    const auto state = std::make_unique<GpuState>();
    state->host = &fabric.memory();
    state->context = fabric.link();
    state->answer_groups = 32 * properties_.multiProcessorCount;
    answers_.reset(allocate(state->answer_groups * sizeof(AnswerGroup)));
    state->answers = static_cast<AnswerGroup*>(answers_.get());
    state->oldest_epoch = origin;
    for (std::size_t k = 0; k < fabric.rails().size(); ++k) {
      state->rails[k].start(fabric.rails()[k]->memory(), origin);
      state->counter_sums[k] = static_cast<u32>(4 * origin);
    }
    state_.reset(allocate(sizeof(GpuState)));
    copy_on(side_stream_, state_.get(), state.get(), sizeof(GpuState));
  }

  void detach() noexcept override { waiter_.detach(); }

  void add_array(const ArrayView& array) override {
    copy_on(side_stream_, &gpu()->array_ids[slot_of(array.id)], &array.id, sizeof array.id);
  }

  void remove_array(u32 id) noexcept override {
    // After a failure the epoch's stream may be full for good. The epoch's end removes the array again.
    if (waiter_.failed() && (is_open_ || !waiter_.await_kernels())) return;
    const CudaScope scope(device_);
    // Within an epoch, kernels that were launched before this may still use it.
    cudaMemsetAsync(&gpu()->array_ids[slot_of(id)], 0, sizeof id, is_open_ ? stream_ : side_stream_.get());
    if (!is_open_) ends(side_stream_);
  }

  bool is_capturing(std::optional<CUstream_st*> stream) const override {
    const CudaScope scope(device_);
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaError_t error = cudaStreamIsCapturing(stream.value_or(own_stream_.get()), &status);
    if (error == cudaSuccess) return status != cudaStreamCaptureStatusNone;
    cudaGetLastError();
    return error == cudaErrorStreamCaptureImplicit;  // The default stream would join another's capture.
  }

  void open(ContextState& context, const HandlerCode& code, std::optional<CUstream_st*> stream) override {
    const Kernel drain = code.messages.empty() ? plain_drain_kernel() : code.drain;
    require_compiled(drain, "epoch's handlers were");
    if (waiter_.failed() && !waiter_.await_kernels()) give_up("to open an epoch");
    const CudaScope scope(device_);
    loader_.catch_up();
    loader_.require(drain);
    context.gpu = gpu();
    // A lone PE sends nothing but messages for handlers, unless it is in loopback.
    const bool presorts =
        fabric_->options().presort && (context.n_pes > 1 || context.loopback || !code.messages.empty());
    tile_ = presorts ? TileShape::suiting(context.n_pes, fabric_->options().rail.ring_sectors) : TileShape{};
    clear_earlier_error();
    stream_ = stream.value_or(own_stream_.get());
    if (!code.messages.empty()) {
      // From pinned memory, so that this does not wait for what is in the stream. The last epoch's copy has
      // ended.
      std::memcpy(staged_handlers_.get(), code.handlers, code.handlers_bytes);
      check(cudaMemcpyAsync(gpu()->handlers, staged_handlers_.get(), code.handlers_bytes, cudaMemcpyDefault,
                            stream_),
            "to open an epoch on its stream");
    }
    check(cudaEventRecord(opened_.get(), stream_), "to open an epoch on its stream");

    const std::unique_lock lock = exclude_backstop();
    if (!lock) give_up("to open an epoch");
    epoch_ = {context.epoch, drain};
    is_open_ = true;
    launched_drain_ = false;
  }

  void select_for_user() const override { check(cudaSetDevice(device_), "to select the GPU"); }
  CUstream_st* stream() const override { return stream_; }

  void run(const LoopCode& loop) override {
    require_compiled(loop.kernel, "loop was");
    if (waiter_.failed()) return;  // It would do nothing, and its launch might wait for ever.
    const CudaScope scope(device_);
    // An empty loop loads its kernel too, and can thus warm up for a timed one.
    const std::size_t own_shared_bytes = loader_.require(loop.kernel);
    if (loop.iterations == 0) return;
    ContextState context =
        *static_cast<const ContextState*>(loop.context);  // A Context is no more than this.
    if (own_shared_bytes + sizeof(WordPair) + tile_.bytes() <= properties_.sharedMemPerBlock)
      context.tile = tile_;
    const GpuState* state = gpu();
    const void* arguments[] = {&context, loop.body, &loop.iterations, &state};
    launch(loop.kernel, loop_blocks(loop.iterations), kLoopThreads, context.tile.bytes(), arguments, stream_);
  }

  void seal() override {
    const CudaScope scope(device_);
    // A launch that failed has sent nothing, and CUDA says so only to those who ask.
    const cudaError_t error = cudaPeekAtLastError();
    if (may_come_from_launch(error)) {
      check(error, error == cudaErrorLaunchOutOfResources
                       ? "to launch a kernel, which may need __launch_bounds__ for the size of its blocks"
                       : "in a launch or another call during this epoch");
    }
    if (is_capturing(stream_))
      throw Error("finish() was called while the epoch's stream is being captured; end the capture first");
    check(cudaEventRecord(sealed_.get(), stream_), kInEpoch);
  }

  bool kernels_ended() override {
    const CudaScope scope(device_);
    return has_ended(cudaEventQuery(sealed_.get()), kInEpoch);
  }

  bool drain() override {
    const bool moved = fabric_->poll_inline();
    if (fabric_->pending_chunks() == 0) return moved;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !epoch_ || fabric_->job().failed()) return moved;
    const CudaScope scope(device_);
    if (!std::exchange(launched_drain_, true)) {
      check(cudaStreamWaitEvent(drain_stream_.get(), opened_.get(), 0), "to order the drain kernel");
    } else if (!has_ended(cudaEventQuery(drained_.get()), kInEpoch)) {
      return moved;
    }
    // A few dozen warps keep the bus busy, and leave the rest of the GPU to the user.
    const GpuState* state = gpu();
    const void* arguments[] = {&state, &closed_epochs_};
    launch(epoch_->drain, std::min(properties_.multiProcessorCount, 64), kDrainThreads, 0, arguments,
           drain_stream_.get());
    check(cudaEventRecord(drained_.get(), drain_stream_.get()), kInEpoch);
    return true;
  }

  void check_kernels() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !epoch_) return;
    const CudaScope scope(device_);
    // A crash spoils the context, so a query of any stream reports it. This one is never the user's.
    has_ended(cudaStreamQuery(drain_stream_.get()), kInEpoch);
  }

  void close(bool context_escaped) override {
    if (!std::exchange(is_open_, false)) return;
    // After a failure, kernels may be on any stream. Those that wait in Scree watch the abort flag.
    if (waiter_.failed()) waiter_.await_kernels();
    const std::unique_lock lock = exclude_backstop();
    if (!lock || !epoch_) return;
    const u64 oldest = epoch_->id + 1;
    epoch_.reset();
    std::atomic_ref(fabric_->memory().orders.closed_epochs)
        .store(++closed_epochs_, std::memory_order_relaxed);
    if (waiter_.failed() && waiter_.overdue()) return;
    const CudaScope scope(device_);
    if (launched_drain_) {
      const cudaError_t drained = ends(drain_stream_);
      if (!has_ended(drained, "while messages were applied")) return;
    }
    if (context_escaped) copy_on(side_stream_, &gpu()->oldest_epoch, &oldest, sizeof oldest);
  }

  bool await_kernels() override { return waiter_.await_kernels(); }

  Tally tally() override {
    std::vector<GpuState::Tally> tallies(GpuState::kTallies);
    copy_on(side_stream_, tallies.data(), gpu()->tallies, sizeof(GpuState::tallies));
    Tally total;
    for (const GpuState::Tally& part : tallies) total.messages += part.messages, total.bytes += part.bytes;
    return total;
  }

 private:
  struct EpochState {
    u64 id;
    Kernel drain;
  };

  GpuState* gpu() const { return static_cast<GpuState*>(state_.get()); }

  /// A thread of a long loop runs several iterations, so that its block has enough messages to sort. There
  /// are still more blocks than the GPU holds: they balance uneven iterations, and let a drain kernel in.
  unsigned loop_blocks(std::size_t iterations) const {
    constexpr std::size_t kMostPerThread = 32, kMostBlocks = 1 << 20;
    const std::size_t singly = (iterations - 1) / kLoopThreads + 1;
    const std::size_t resident =
        properties_.multiProcessorCount * (properties_.maxThreadsPerMultiProcessor / kLoopThreads);
    const std::size_t per_thread = std::clamp<std::size_t>(singly / (2 * resident), 1, kMostPerThread);
    return static_cast<unsigned>(std::min((singly - 1) / per_thread + 1, kMostBlocks));
  }

  [[noreturn]] static void give_up(const char* what) {
    throw Error(text("CUDA is unable ", what, ", because the job has failed and a kernel is still running"));
  }

  /// The lock is not held if the backstop is stuck in a call of CUDA.
  std::unique_lock<std::mutex> exclude_backstop() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) return lock;
    waiter_.until([&] { return lock.owns_lock() || lock.try_lock(); },
                  waiter_.overdue() ? 100ms : CudaWaiter::kPatience);
    return lock;
  }

  /// Stands for cudaStreamSynchronize, but returns cudaErrorNotReady if the waiter gives up.
  cudaError_t ends(const StreamHandle& stream) const {
    cudaError_t state = cudaSuccess;
    waiter_.until([&] { return (state = cudaStreamQuery(stream.get())) != cudaErrorNotReady; });
    return state;
  }

  void synchronize(const StreamHandle& stream, const char* what) const {
    if (!has_ended(ends(stream), what)) give_up(what);
  }

  void copy_on(const StreamHandle& stream, void* to, const void* from, std::size_t bytes) const {
    const char* what = "to copy memory";
    const CudaScope scope(device_);
    // A copy of pageable memory waits inside CUDA for all that precedes it, so that is awaited here first.
    // The event brings in the work of the default stream.
    if (stream == own_stream_ || waiter_.failed()) {
      check(cudaEventRecord(reached_.get(), stream.get()), what);
      synchronize(stream, what);
    }
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()), what);
    synchronize(stream, what);
  }

  /// A memset is faster, but may need an SM, and kernels that wait can hold them all. A copy from the host
  /// needs only a copy engine.
  void clear(void* memory, std::size_t bytes) const {
    const char* what = "to clear memory";
    if (is_open_ || waiter_.failed()) {
      for (std::size_t done = 0; done < bytes; done += kZeroBytes) {
        check(cudaMemcpyAsync(static_cast<u8*>(memory) + done, zeros_.get(),
                              std::min(kZeroBytes, bytes - done), cudaMemcpyDefault, side_stream_.get()),
              what);
        if (done / kZeroBytes % 64 == 63) synchronize(side_stream_, what);  // A full queue would block.
      }
    } else {
      check(cudaMemsetAsync(memory, 0, bytes, side_stream_.get()), what);
    }
    synchronize(side_stream_, what);
  }

  /// CUDA keeps one error for each thread, so seal() could not tell an older one from a failed launch.
  void clear_earlier_error() {
    if (!may_come_from_launch(cudaPeekAtLastError())) return;
    const cudaError_t error = cudaGetLastError();
    if (std::exchange(has_warned_, true)) return;
    std::cerr << text("scree: warning: PE ", fabric_->job().pe,
                      " cleared a CUDA error that the program had not read when it opened an epoch: ",
                      error_name(error), '\n');
  }

  static void require_compiled(const Kernel& kernel, const char* what) {
    if (kernel.entry != nullptr) return;
    throw Error(text("this ", what,
                     " not compiled by nvcc, and cannot run on the CUDA backend; compile that file as "
                     "CUDA, or set SCREE_BACKEND=cpu"));
  }

  static void launch(const Kernel& kernel, unsigned blocks, unsigned threads, unsigned shared_bytes,
                     const void** arguments, cudaStream_t stream) {
    check(static_cast<cudaError_t>(kernel.launch(kernel.entry, blocks, threads, shared_bytes,
                                                 const_cast<void**>(arguments), stream)),
          "to launch a kernel");
  }

  const int device_;
  CudaWaiter waiter_;
  CudaLoader loader_{waiter_};
  cudaDeviceProp properties_{};
  // The destructor hands all of these to the waiter.
  StreamHandle own_stream_, drain_stream_, side_stream_;
  EventHandle opened_, sealed_, drained_, reached_;
  PinnedMemory shared_, staged_handlers_, zeros_;
  GpuMemory state_, answers_;

  Fabric* fabric_ = nullptr;
  cudaStream_t stream_ = nullptr;
  TileShape tile_;  // for the open epoch's loops
  bool is_open_ = false, has_warned_ = false;

  std::mutex mutex_;  // between the host thread and the backstop, for the three below
  std::optional<EpochState> epoch_;
  bool launched_drain_ = false;
  u32 closed_epochs_ = 0;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(int& device, u32 rank_on_node) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "to count the GPUs");
  if (device >= count)
    throw InputError(
        text("Config::device is ", device, ", but CUDA sees ", count, count == 1 ? " GPU" : " GPUs"));
  if (device < 0) device = static_cast<int>(rank_on_node % count);
  return std::make_unique<CudaDevice>(device);
}

}  // namespace scree::detail
