// The bodies of the templates in runtime.hpp.

namespace scree {
namespace detail {

template <class T>
constexpr std::size_t element_bytes() {
  static_assert(std::is_trivially_copyable_v<T>, "scree: elements must be trivially copyable");
  static_assert(alignof(T) <= 256, "scree: elements may be aligned to at most 256 bytes");
  return sizeof(T);
}

template <class Compiler, class Handler, class... All>
constexpr void check_handler() {
  using Message = MessageOf<Handler>;
  static_assert(
      NamesItsMessage<Handler> || ShowsItsParameters<Handler>,
      "scree: a handler is a functor with a nested type Message, or a lambda that is neither generic "
      "nor mutable and takes (scree::HandlerContext<Messages...>& ctx, const Message& message)");
  static_assert(
      kSuitsHandlers<typename ContextTakenBy<Handler>::type, All...>,
      "scree: a lambda handler takes a scree::HandlerContext<Messages...>&, with the messages of the "
      "epoch's handlers in their order");
  static_assert(Compiler::template kCopiesAsBytes<Handler>, "scree: a handler must be trivially copyable");
  static_assert(alignof(Handler) <= 64, "scree: a handler may be aligned to at most 64 bytes");
  static_assert(std::is_trivially_copyable_v<Message>, "scree: a Message must be trivially copyable");
  static_assert(sizeof(Message) <= kMaxValueBytes, "scree: a Message may have at most 128 bytes");
  static_assert(kHandlersOf<Message, All...> == 1, "scree: two handlers have the same Message type");
}

template <class Compiler, class Term>
constexpr void check_term() {
  static_assert(std::is_invocable_v<Term&, std::size_t>,
                "scree: a term takes (i) alone, and returns a number");
  static_assert(
      !Compiler::template kIsForGpusOnly<Term>,
      "scree: the host must know the type of a term, so mark the lambda SCREE_FN and not __device__");
}

/// Reads every byte of a K, which is not a constant expression if one of them is padding.
template <class K>
constexpr bool reads_all_bytes() {
  struct Raw {
    unsigned char bytes[sizeof(K)];
  };
  const auto raw = __builtin_bit_cast(Raw, __builtin_bit_cast(K, Raw{}));
  unsigned sum = 0;
  for (const unsigned char byte : raw.bytes) sum += byte;
  return sum == 0;
}

/// The standard trait is false for anything that holds a floating-point number, which the second test admits.
template <class K>
concept HasNoPadding = std::has_unique_object_representations_v<K> ||
    (!std::is_same_v<K, long double> && requires { typename std::enable_if_t<reads_all_bytes<K>()>; });

template <class T>
void reduce(void* lower, const void* upper, std::size_t count, Op op) {
  static_assert(std::is_arithmetic_v<T>, "scree: all_reduce takes integers and floating-point numbers");
  auto* into = static_cast<T*>(lower);
  const auto* from = static_cast<const T*>(upper);
  for (std::size_t k = 0; k < count; ++k) into[k] = reduced(op, into[k], from[k]);
}

}  // namespace detail

template <class T>
Array<T> Runtime::array(std::size_t n, Layout layout) {
  return Array<T>(make_array(n, detail::element_bytes<T>(), detail::scalar_of<T>(), layout));
}

template <class T>
Buffer<T> Runtime::buffer(std::size_t n) {
  return Buffer<T>(make_buffer(n, detail::element_bytes<T>()));
}

template <class T, detail::Range R>
Buffer<detail::ElementOf<const R>> Runtime::buffer(const R& values) {
  using Element = detail::ElementOf<const R>;
  static_assert(std::is_void_v<T> || std::is_same_v<T, Element>,
                "scree: buffer() does not convert its values");
  Buffer<Element> copy = buffer<Element>(std::size(values));
  copy.from_host({std::data(values), std::size(values)});
  return copy;
}

template <class T>
Array<T> Runtime::uneven_array(std::size_t local_size) {
  return Array<T>(make_uneven(local_size, detail::element_bytes<T>(), detail::scalar_of<T>()));
}

template <class T>
Array<T> Runtime::adopt(T* elements, std::size_t local_size) {
  static_assert(!std::is_const_v<T>, "scree: messages write to an array, so adopt() takes no const memory");
  return Array<T>(
      make_adopted(elements, local_size, detail::element_bytes<T>(), alignof(T), detail::scalar_of<T>()));
}

template <class T>
Bag<T> Runtime::bag() {
  static_assert(detail::element_bytes<T>() <= detail::kMaxValueBytes,
                "scree: a bag's values may have at most 128 bytes");
  return Bag<T>(detail::Container(session_, detail::EntryShape::of_bag<T>()));
}

template <class K, class V>
Map<K, V> Runtime::map() {
  if constexpr (std::is_trivially_copyable_v<K>) {
    static_assert(
        detail::HasNoPadding<K>,
        "scree: keys compare by their bytes, so a key may have no padding; give it members that fill "
        "it, and no pointer beside a floating-point number");
  } else {
    static_assert(detail::kNever<K>,
                  "scree: a key must be trivially copyable, such as a plain struct or a std::array");
  }
  static_assert(sizeof(K) <= detail::kMaxKeyBytes && detail::element_bytes<V>() <= detail::kMaxKeyBytes,
                "scree: a map's keys and values may have at most 64 bytes each");
  return Map<K, V>(detail::Container(session_, detail::EntryShape::of_map<K, V>()));
}

template <class Body, class Compiler>
void Runtime::local_for(std::size_t n, Body body) {
  if constexpr (std::is_invocable_v<Body&, std::size_t&>) {
    run_local(detail::local_code<Compiler, Body>(body, n), nullptr);
  } else {
    static_assert(
        detail::kNever<Body>,
        "scree: the body of local_for() takes (i) alone; a body(ctx, i) that sends is for for_each()");
  }
}

template <class Term, class Compiler>
detail::ResultOf<Term> Runtime::reduce(std::size_t n, Op op, Term term) {
  using T = detail::ResultOf<Term>;
  detail::check_term<Compiler, Term>();
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= detail::LocalCode::kMostPartialBytes,
                "scree: the terms of reduce() are integers or floating-point numbers");
  detail::Reduction<T, Term> reduction{term, op, detail::identity_of<T>(op)};
  const detail::LocalCode loop{&reduction, n, sizeof(T), detail::reduce_on_cpu<T, Term>,
                               Compiler::template reduce_kernel<T, Term>()};
  return all_reduce(combine_partials<T>(loop, op), op);
}

template <class T, class Term, class Compiler>
T Runtime::local_scan(std::size_t n, Term term, T* sums) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= detail::LocalCode::kMostPartialBytes,
                "scree: the sums of local_scan() are integers or floating-point numbers");
  detail::check_term<Compiler, Term>();
  detail::Scan<T, Term> scan{term, sums};
  const auto [within_blocks, across_blocks] = Compiler::template scan_kernels<T, Term>();
  const detail::LocalCode loop{&scan,        n, sizeof(T), detail::scan_on_cpu<T, Term>, within_blocks,
                               across_blocks};
  return combine_partials<T>(loop, Op::sum);
}

template <class T>
T Runtime::combine_partials(const detail::LocalCode& loop, Op op) {
  T partials[detail::LocalCode::kMostPartials];
  T own = detail::identity_of<T>(op);
  for (std::size_t k = 0, count = run_local(loop, partials); k < count; ++k)
    own = detail::reduced(op, own, partials[k]);
  return own;
}

template <class T>
T Runtime::exclusive_scan(T value) {
  static_assert(std::is_arithmetic_v<T>, "scree: exclusive_scan takes integers and floating-point numbers");
  const std::vector<T> values = all_gather(value);
  T sum = 0;
  for (int lower = 0; lower < pe(); ++lower) sum = detail::reduced<T>(Op::sum, sum, values[lower]);
  return sum;
}

template <class Function>
std::invoke_result_t<Function&> Runtime::collectively(Function f) {
  using Result = std::invoke_result_t<Function&>;
  if constexpr (std::is_void_v<Result>) {
    std::exception_ptr thrown;
    try {
      f();
    } catch (...) {
      thrown = std::current_exception();
    }
    agree_on_outcome(thrown);
  } else {
    static_assert(!std::is_reference_v<Result>,
                  "scree: the function of collectively() returns a value or nothing");
    std::optional<Result> result;
    collectively([&result, &f] { result.emplace(f()); });
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): without one, that call throws
  }
}

template <class Compiler, class... Handlers>
Epoch<Handlers...> Runtime::open_epoch(std::optional<Stream> stream, const Handlers&... handlers) {
  static_assert(sizeof...(Handlers) <= detail::kMaxHandlers, "scree: an epoch may have at most 64 handlers");
  (detail::check_handler<Compiler, Handlers, Handlers...>(), ...);
  const detail::HandlerList<Handlers...> list = detail::list_of(handlers...);
  static_assert(sizeof list <= detail::kMaxHandlerBytes,
                "scree: an epoch's handlers may have at most 32 KiB together");
  const detail::MessageType messages[] = {
      {typeid(detail::MessageOf<Handlers>).name(), sizeof(detail::MessageOf<Handlers>)}..., {}};
  detail::HandlerCode code{&list, sizeof list, {messages, sizeof...(Handlers)}, nullptr, {}};
  if constexpr (!std::is_trivially_copyable_v<detail::HandlerList<Handlers...>>) {
    code.owner = std::make_shared<detail::HandlerList<Handlers...>>(list);
    code.handlers = code.owner.get();
  }
  // The library has the code for epochs without handlers.
  if constexpr (sizeof...(Handlers) != 0) {
    code.apply_on_cpu = detail::apply_on_cpu<Handlers...>;
    code.drain = Compiler::template drain_kernel<Handlers...>();
  }
  return Epoch<Handlers...>(detail::OpenEpoch(session_, code, stream));
}

template <detail::Value T>
T Runtime::broadcast(const T& value, int root) {
  T result = value;
  broadcast(std::span<T>(&result, 1), root);
  return result;
}

template <detail::Range R>
void Runtime::broadcast(R&& range, int root) {
  broadcast_bytes(std::data(range), std::size(range), detail::element_bytes<detail::ElementOf<R>>(), root);
}

template <detail::Value T>
T Runtime::all_reduce(const T& value, Op op) {
  T result = value;
  all_reduce(std::span<T>(&result, 1), op);
  return result;
}

template <detail::Range R>
void Runtime::all_reduce(R&& range, Op op) {
  using T = detail::ElementOf<R>;
  constexpr unsigned kFamily = std::is_floating_point_v<T> ? kFloatingPoint : std::is_signed_v<T> ? 1 : 0;
  reduce_bytes(std::data(range), std::size(range), sizeof(T), kFamily, op, detail::reduce<T>);
}

template <detail::Value T>
std::vector<T> Runtime::all_gather(const T& value) {
  return all_gather(std::span<const T>(&value, 1));
}

template <detail::Range R>
std::vector<detail::ElementOf<const R>> Runtime::all_gather(const R& range) {
  using T = detail::ElementOf<const R>;
  return detail::make_vector<T>([this, &range](const detail::Room& room) {
    gather_bytes(std::data(range), std::size(range), detail::element_bytes<T>(), room);
  });
}

template <detail::Range R, detail::Range Counts>
std::vector<detail::ElementOf<const R>> Runtime::all_to_all(const R& range, const Counts& counts) {
  using T = detail::ElementOf<const R>;
  static_assert(std::is_integral_v<detail::ElementOf<const Counts>>, "scree: the counts must be integers");
  const std::vector<std::size_t> sizes(std::begin(counts), std::end(counts));
  return detail::make_vector<T>([this, &range, &sizes](const detail::Room& room) {
    exchange_bytes(std::data(range), std::size(range), detail::element_bytes<T>(), sizes, room);
  });
}

}  // namespace scree
