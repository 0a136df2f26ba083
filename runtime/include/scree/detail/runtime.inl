// The bodies of the templates in runtime.hpp.

namespace scree {
namespace detail {

template <class T>
constexpr std::size_t element_bytes() {
  static_assert(std::is_trivially_copyable_v<T>, "scree: elements must be trivially copyable");
  static_assert(alignof(T) <= 256, "scree: elements may be aligned to at most 256 bytes");
  return sizeof(T);
}

template <class Handler, class... All>
constexpr void check_handler() {
  using Message = typename Handler::Message;
  static_assert(std::is_trivially_copyable_v<Handler>, "scree: a handler must be trivially copyable");
  static_assert(alignof(Handler) <= 64, "scree: a handler may be aligned to at most 64 bytes");
  static_assert(std::is_trivially_copyable_v<Message>, "scree: a Message must be trivially copyable");
  static_assert(sizeof(Message) <= kMaxValueBytes, "scree: a Message may have at most 128 bytes");
  static_assert(kHandlersOf<Message, All...> == 1, "scree: two handlers have the same Message type");
}

template <class T>
void reduce(void* lower, const void* upper, std::size_t count, Op op) {
  static_assert(std::is_arithmetic_v<T>, "scree: all_reduce takes integers and floating-point numbers");
  auto* into = static_cast<T*>(lower);
  const auto* from = static_cast<const T*>(upper);
  for (std::size_t k = 0; k < count; ++k) {
    if (op != Op::sum) {
      if (op == Op::min ? from[k] < into[k] : into[k] < from[k]) into[k] = from[k];
    } else if constexpr (std::is_integral_v<T>) {
      using Wrapping = std::make_unsigned_t<std::common_type_t<T, u64>>;
      into[k] = static_cast<T>(static_cast<Wrapping>(into[k]) + static_cast<Wrapping>(from[k]));
    } else {
      into[k] += from[k];
    }
  }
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

template <class Compiler, class... Handlers>
Epoch<Handlers...> Runtime::open_epoch(std::optional<Stream> stream, const Handlers&... handlers) {
  static_assert(sizeof...(Handlers) <= detail::kMaxHandlers, "scree: an epoch may have at most 64 handlers");
  (detail::check_handler<Handlers, Handlers...>(), ...);
  const detail::HandlerList<Handlers...> list = detail::list_of(handlers...);
  static_assert(sizeof list <= detail::kMaxHandlerBytes,
                "scree: an epoch's handlers may have at most 32 KiB together");
  const detail::MessageType messages[] = {
      {typeid(typename Handlers::Message).name(), sizeof(typename Handlers::Message)}..., {}};
  detail::HandlerCode code{&list, sizeof list, {messages, sizeof...(Handlers)}, nullptr, {}};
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
  constexpr unsigned kFamily = std::is_floating_point_v<T> ? 2 : std::is_signed_v<T> ? 1 : 0;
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
