#pragma once

#include <concepts>
#include <exception>
#include <iterator>
#include <string>

#include <scree/array.hpp>
#include <scree/bag.hpp>
#include <scree/config.hpp>
#include <scree/epoch.hpp>
#include <scree/error.hpp>
#include <scree/layout.hpp>
#include <scree/map.hpp>
#include <scree/op.hpp>
#include <scree/stats.hpp>

namespace scree {

namespace detail {

struct Access;

template <class R>
concept Range = requires(R& range) {
  std::data(range);
  std::size(range);
};

template <Range R>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<R&>()))>;

template <class T>
concept Value = !Range<T>;

template <class Term>
struct TermType {
  using type = int;  // check_term() refuses such a term.
};
template <std::invocable<std::size_t> Term>
struct TermType<Term> {
  using type = std::remove_cvref_t<std::invoke_result_t<Term, std::size_t>>;
};

/// Terms are summed as C++ would add them, but truths are counted in a std::size_t.
template <class Term, class T = typename TermType<Term&>::type>
using ResultOf = std::conditional_t<std::is_same_v<T, bool>, std::size_t, decltype(+std::declval<T>())>;

}  // namespace detail

/// This process's place in a job: one PE. One thread at a time may use it and its arrays and epochs.
///
/// Every PE makes the collective calls in the same order and with matching arguments. A failure throws Error
/// on every PE; after any but an InputError, each later collective call throws it again.
class Runtime {
 public:
  /// Collective. Joins the job with Config::from_env().
  Runtime();
  explicit Runtime(const Config& config);
  Runtime(Runtime&&) noexcept = default;
  Runtime& operator=(Runtime&&) = delete;
  /// Collective. Arrays and buffers stay readable after it.
  ~Runtime();

  int pe() const;
  int n_pes() const;
  Backend backend() const;
  /// The name of the GPU, or of the CPU on the CPU backend.
  std::string device_name() const;
  /// "ucx", "verbs", or "none" for a single PE without loopback.
  std::string transport_name() const;
  /// The settings in force, with what was left open filled in.
  const Config& config() const;
  Stats stats() const;
  /// The bytes that this machine can still give without swapping or passing a control group's limit.
  static std::size_t available_host_memory();

  /// Collective. `n` zeroed elements, spread over all PEs.
  template <class T>
  Array<T> array(std::size_t n, Layout layout = Layout::block());
  /// Collective. Zeroed elements, of which each PE chooses its own share. They are in the order of the PEs.
  template <class T>
  Array<T> uneven_array(std::size_t local_size);
  /// Collective. The same over memory that the caller keeps, which is device memory on the CUDA backend.
  template <class T>
  Array<T> adopt(T* elements, std::size_t local_size);
  /// Collective. An empty bag of trivially copyable values of up to 128 bytes.
  template <class T>
  Bag<T> bag();
  /// Collective. An empty map. Keys and values are trivially copyable, and have up to 64 bytes each. Keys
  /// compare by their bytes, and so may have no padding.
  template <class K, class V>
  Map<K, V> map();

  /// `n` zeroed elements for this PE alone.
  template <class T>
  Buffer<T> buffer(std::size_t n);
  /// A copy of host values, for this PE alone.
  template <class T = void, detail::Range R>
  Buffer<detail::ElementOf<const R>> buffer(const R& values);

  /// Collective. Opens an epoch with zero or more handlers: trivially copyable functors that have a nested
  /// type Message and `template <class Ctx> SCREE_FN void operator()(Ctx&, const Message&) const`, or
  /// lambdas that take `(HandlerContext<Messages...>&, const Message&)`.
  template <class Compiler = detail::ThisCompiler, class... Handlers>
  [[nodiscard]] Epoch<Handlers...> epoch(Handlers... handlers) {
    return open_epoch<Compiler>(std::nullopt, handlers...);
  }
  template <class Compiler = detail::ThisCompiler, class... Handlers>
  [[nodiscard]] Epoch<Handlers...> epoch(OnStream on, Handlers... handlers) {
    return open_epoch<Compiler>(on.stream, handlers...);
  }

  /// Collective. One whole epoch that runs `body(ctx, i)` for each i below this PE's own `n`.
  template <class Body, class Compiler = detail::ThisCompiler>
  void for_each(std::size_t n, Body body) {
    Epoch<> only = epoch<detail::PlainCompiler>();
    only.for_each<Body, Compiler>(n, std::move(body));
    only.finish();
  }
  /// The same, in an epoch with handlers.
  template <class Body, class Compiler = detail::ThisCompiler, class First, class... Rest>
  void for_each(std::size_t n, Body body, First first, Rest... rest) {
    auto only = epoch<Compiler>(first, rest...);
    only.template for_each<Body, Compiler>(n, std::move(body));
    only.finish();
  }

  /// Runs `body(i)` for each i below `n`, on this PE's backend alone and with no epoch. On CUDA the call
  /// returns once the kernel is launched, and later loops, epochs and copies come after it.
  template <class Body, class Compiler = detail::ThisCompiler>
  void local_for(std::size_t n, Body body);
  /// Collective. Combines `term(i)` for each i below each PE's own `n`. It calls each term once, as
  /// local_for() would, and every PE gets the same bits.
  template <class Term, class Compiler = detail::ThisCompiler>
  detail::ResultOf<Term> reduce(std::size_t n, Op op, Term term);
  /// Sets `sums[i]` to the sum of `term(k)` for all k below i, for each i below `n`, and returns the total.
  /// Like local_for() it is for this PE alone, and `sums` is in the backend's memory. Term i may read
  /// `sums[i]`.
  template <class T, class Term, class Compiler = detail::ThisCompiler>
  T local_scan(std::size_t n, Term term, T* sums);

  /// Collective. Returns `f()`. If that throws on any PE, all throw InputError with the message of the lowest
  /// such PE, and the job can go on. `f` may make no collective call that a PE could miss by throwing.
  template <class Function>
  std::invoke_result_t<Function&> collectively(Function f);

  /// Collective, between epochs. Regroups the PEs for the collectives, by the nodes that they are on now: by
  /// the name that the program last gave, else SCREE_NODE, else the host name.
  void refresh_topology();
  void refresh_topology(const std::string& node_name);

  // Collectives on host memory. A value gives a result; a contiguous range is broadcast or reduced in place.

  void barrier();

  template <detail::Value T>
  T broadcast(const T& value, int root);
  template <detail::Range R>
  void broadcast(R&& range, int root);

  /// Every PE gets the same bits, from floating-point sums too.
  template <detail::Value T>
  T all_reduce(const T& value, Op op);
  template <detail::Range R>
  void all_reduce(R&& range, Op op);

  /// Returns the sum of `value` over the lower PEs, which is 0 on the first.
  template <class T>
  T exclusive_scan(T value);

  /// In the order of the PEs. Ranges may differ in length.
  template <detail::Value T>
  std::vector<T> all_gather(const T& value);
  template <detail::Range R>
  std::vector<detail::ElementOf<const R>> all_gather(const R& range);

  /// Sends the first counts[0] elements to PE 0, the next counts[1] to PE 1, and so on. Returns what this PE
  /// was sent, in the order of the senders.
  template <detail::Range R, detail::Range Counts = std::vector<std::size_t>>
  std::vector<detail::ElementOf<const R>> all_to_all(const R& range, const Counts& counts);

 private:
  friend struct detail::Access;

  explicit Runtime(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}

  /// all_reduce() tells the other PEs whether its numbers are unsigned (0), signed (1) or this.
  static constexpr unsigned kFloatingPoint = 2;
  using Reduce = void (*)(void* lower, const void* upper, std::size_t count, Op op);

  template <class Compiler, class... Handlers>
  Epoch<Handlers...> open_epoch(std::optional<Stream> stream, const Handlers&... handlers);

  detail::Storage make_array(std::size_t n, std::size_t element_bytes, detail::Scalar scalar, Layout layout);
  detail::Storage make_uneven(std::size_t local_size, std::size_t element_bytes, detail::Scalar scalar);
  detail::Storage make_adopted(void* elements, std::size_t local_size, std::size_t element_bytes,
                               std::size_t alignment, detail::Scalar scalar);
  detail::Storage make_buffer(std::size_t n, std::size_t element_bytes);
  std::size_t run_local(const detail::LocalCode& loop, void* partials);
  template <class T>
  T combine_partials(const detail::LocalCode& loop, Op op);
  void agree_on_outcome(const std::exception_ptr& thrown);
  void broadcast_bytes(void* data, std::size_t count, std::size_t element_bytes, int root);
  void reduce_bytes(void* data, std::size_t count, std::size_t element_bytes, unsigned family, Op op,
                    Reduce reduce);
  void gather_bytes(const void* data, std::size_t count, std::size_t element_bytes, const detail::Room& room);
  void exchange_bytes(const void* data, std::size_t count, std::size_t element_bytes,
                      const std::vector<std::size_t>& counts, const detail::Room& room);

  std::shared_ptr<detail::Session> session_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace scree

#include <scree/detail/runtime.inl>
