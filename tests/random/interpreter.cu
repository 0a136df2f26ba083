#include "tests/random/interpreter.hpp"

namespace scree::test::programs {
namespace {

template <size_t kBytes>
struct Handler;
struct LikeALambda;
using ProgramContext = Context<Handler<4>, LikeALambda, Handler<128>>;
using RoutineContext = HandlerContext<Blob<4>, Blob<13>, Blob<128>>;

/// A message that names a routine, and whose other bytes follow from that.
template <size_t kBytes>
SCREE_FN Blob<kBytes> message_for(uint32_t routine) {
  Blob<kBytes> message = Blob<kBytes>::of(routine);
  memcpy(message.bytes, &routine, sizeof routine);
  return message;
}

/// Returns false for a call that has no local form.
template <class T>
SCREE_FN bool call_directly(Call call, T* element, T value, T* result) {
  if (call == Call::put) return atomic_store(element, value), true;
  if (call == Call::add) return atomic_add(element, value), true;
  if (call == Call::min) return atomic_min(element, value), true;
  if (call == Call::max) return atomic_max(element, value), true;
  if (call == Call::get || call == Call::get_into) return *result = atomic_load(element), true;
  if (call == Call::fetch_add) return *result = atomic_add(element, value), true;
  if (call == Call::ticket) return *result = atomic_add(element, 1), true;
  if (call == Call::exchange) return *result = atomic_exchange(element, value), true;
  if constexpr (std::is_integral_v<T>) {
    if (call == Call::bit_and) return atomic_and(element, value), true;
    if (call == Call::bit_or) return atomic_or(element, value), true;
    if (call == Call::bit_xor) return atomic_xor(element, value), true;
  }
  return false;
}

template <class Ctx, class T>
SCREE_FN void call_once(Ctx& ctx, const Step& step, bool direct, const ArrayRef<T>& a, uint32_t turn,
                        T* result) {
  constexpr bool kMayWait = std::is_same_v<Ctx, ProgramContext>;
  const Call call = step.call;
  const size_t i = step.index(turn);
  const T value = step.operand<T>(turn);
  if constexpr (std::is_arithmetic_v<T>) {
    T* own = direct && a.owner(i) == ctx.pe() ? &a.local(i) : nullptr;
    if (own != nullptr && call_directly(call, own, value, result)) return;
    if (call == Call::add) ctx.add(a, i, value);
    if (call == Call::increment) ctx.add(a, i, 1);
    if (call == Call::min) ctx.min(a, i, value);
    if (call == Call::max) ctx.max(a, i, value);
    if constexpr (kMayWait) {
      if (call == Call::fetch_add || call == Call::ticket)
        *result = ctx.fetch_add(a, i, call == Call::ticket ? T{1} : value);
      if (call == Call::exchange) *result = ctx.exchange(a, i, value);
      if (call == Call::compare_swap) {
        const T expected = step.salt % 2 == 0 ? ctx.get(a, i) : T{1};
        *result = own != nullptr ? atomic_compare_swap(own, expected, value)
                                 : ctx.compare_swap(a, i, expected, value);
      }
    }
  }
  if constexpr (std::is_integral_v<T>) {
    if (call == Call::bit_and) ctx.bit_and(a, i, value);
    if (call == Call::bit_or) ctx.bit_or(a, i, value);
    if (call == Call::bit_xor) ctx.bit_xor(a, i, value);
  }
  if (call == Call::put) ctx.put(a, i, value);
  if (call == Call::get_into) ctx.get_into(result, a, i);
  if constexpr (kMayWait) {
    if (call == Call::get) *result = ctx.get(a, i);
  }
}

template <class Ctx, class K, class T>
SCREE_FN void call_on_map(Ctx& ctx, const Step& step, const MapRef<K, T>& map, uint32_t turn, T* result) {
  const Call call = step.call;
  const K key = key_at<K>(step.index(turn));
  const T value = step.operand<T>(turn);
  if (call == Call::get_into && step.direct && map.owner(key) == ctx.pe()) {
    const T* found = map.find(key);
    *result = found != nullptr ? *found : step.missing<T>();
  } else if (call == Call::get_into) {
    ctx.get_into(result, map, key, step.missing<T>());
  }
  if (call == Call::put) ctx.put(map, key, value);
  if constexpr (std::is_arithmetic_v<T>) {
    if (call == Call::add || call == Call::increment) ctx.add(map, key, call == Call::add ? value : T{1});
    if (call == Call::min) ctx.min(map, key, value);
    if (call == Call::max) ctx.max(map, key, value);
  }
  if constexpr (std::is_integral_v<T>) {
    if (call == Call::bit_and) ctx.bit_and(map, key, value);
    if (call == Call::bit_or) ctx.bit_or(map, key, value);
    if (call == Call::bit_xor) ctx.bit_xor(map, key, value);
  }
}

template <class T, class Ctx>
SCREE_FN __attribute__((noinline)) void access_container(Ctx& ctx, const Tables& tables, const Step& step) {
  const AnyRef& ref = tables.arrays[step.array];
  for (uint32_t turn = 0; turn < step.count; ++turn) {
    if (step.holder == Holder::bag) {
      ctx.push(ref.as<BagRef<T>>(), static_cast<int>(step.index(turn) % ctx.n_pes()), step.operand<T>(turn));
    } else if constexpr (sizeof(T) <= 64) {
      call_on_map(ctx, step, ref.as<MapRef<KeyFor<T>, T>>(), turn,
                  reinterpret_cast<T*>(tables.results + step.result) + turn);
    }
  }
}

template <class T, class Ctx>
SCREE_FN __attribute__((noinline)) void access(Ctx& ctx, const Tables& tables, const Step& step) {
  if (step.holder != Holder::array) return access_container<T>(ctx, tables, step);
  const auto a = tables.arrays[step.array].as<ArrayRef<T>>();
  T* results = reinterpret_cast<T*>(tables.results + step.result);
  if (step.call == Call::get_n) return ctx.get_n(results, a, step.first, step.count);
  if (!sends_a_row(step.call)) {
    const bool direct = step.direct && tables.local_atomics;
    for (uint32_t turn = 0; turn < step.count; ++turn) call_once(ctx, step, direct, a, turn, results + turn);
    return;
  }
  // No other lane of a GPU can read a row that is on the stack.
  constexpr uint32_t kOnStack = 256 / sizeof(T);
  T stack[kOnStack];
  T* row = step.direct && step.count <= kOnStack ? stack : results;
  for (uint32_t turn = 0; turn < step.count; ++turn) row[turn] = step.operand<T>(turn);
  if (step.call == Call::put_n) {
    ctx.put_n(a, step.first, row, step.count);
  } else if (step.call == Call::put_signal) {
    ctx.put_signal(a, step.first, row, step.count, tables.flags, step.target, step.target + 1);
  } else if constexpr (std::is_arithmetic_v<T>) {
    ctx.add_n(a, step.first, row, step.count);
  }
  // The source may be reused at once.
  for (uint32_t turn = 0; turn < step.count; ++turn) row[turn] = T{};
}

template <class Ctx>
SCREE_FN __attribute__((noinline)) void run_steps(Ctx& ctx, const Tables& tables, const Routine& routine) {
  for (uint32_t k = routine.begin; k < routine.end; ++k) {
    const Step& step = tables.steps[k];
    if (k == tables.failing_step) {
      ctx.fail("the program gave up");
    } else if (step.call == Call::send) {
      const Routine& target = tables.routines[step.target];
      if (target.handler == 0 && step.direct)
        ctx.send(tables.one_each, target.pe, message_for<4>(step.target));
      if (target.handler == 0 && !step.direct) ctx.send(target.pe, message_for<4>(step.target));
      if (target.handler == 1) ctx.send(target.pe, message_for<13>(step.target));
      if (target.handler == 2) ctx.send(target.pe, message_for<128>(step.target));
    } else if (step.call < Call::quiet) {
      with_element(step.element, [&](auto type) { access<decltype(type)>(ctx, tables, step); });
    } else if constexpr (std::is_same_v<Ctx, ProgramContext>) {
      unsigned char* result = tables.results + step.result;
      if (step.call == Call::quiet) {
        ctx.quiet();
        for (uint32_t j = 0; j < step.count; ++j) result[j] = tables.results[step.first + j];
      } else {
        *reinterpret_cast<uint64_t*>(result) =
            ctx.wait_until(tables.flags, step.target, [](uint64_t flag) { return flag != 0; });
      }
    }
  }
}

template <size_t kBytes>
struct Handler {
  using Message = Blob<kBytes>;
  Tables tables;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    uint32_t number = 0;
    memcpy(&number, message.bytes, sizeof number);
    const Routine& routine = tables.routines[number];
    if (!(message == message_for<kBytes>(number)) || routine.pe != static_cast<uint32_t>(ctx.pe())) return;
    atomic_add(reinterpret_cast<uint64_t*>(tables.results + routine.receipt), receipt_from(ctx.source()));
    fence();
    run_steps(ctx, tables, routine);
  }
};

/// It names its message only by its parameters.
struct LikeALambda {
  Tables tables;
  SCREE_FN void operator()(RoutineContext& ctx, const Blob<13>& message) const;
};

SCREE_FN void LikeALambda::operator()(RoutineContext& ctx, const Blob<13>& message) const {
  Handler<13>{tables}(ctx, message);
}

struct Iteration {
  Tables tables;
  uint32_t first;
  SCREE_FN void operator()(ProgramContext& ctx, size_t i) const {
    run_steps(ctx, tables, tables.routines[first + i]);
  }
};

#ifdef __CUDACC__
constexpr uint32_t kThreads = 96;

__global__ void __launch_bounds__(kThreads) own_kernel(ProgramContext ctx, Iteration body, uint32_t count) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) body(ctx, i);
}
#endif

}  // namespace

void interpret(Runtime& rt, const Tables& tables, const std::vector<Loop>& loops) {
  std::vector<Loop> own;
  std::copy_if(loops.begin(), loops.end(), std::back_inserter(own), [&](const Loop& loop) {
    return loop.pe == static_cast<uint32_t>(rt.pe()) && loop.count != 0;
  });
  if (own.size() == 1 && !own[0].own_kernel) {
    return rt.for_each(own[0].count, Iteration{tables, own[0].first}, Handler<4>{tables}, LikeALambda{tables},
                       Handler<128>{tables});
  }
  auto epoch = rt.epoch(Handler<4>{tables}, LikeALambda{tables}, Handler<128>{tables});
  for (const Loop& loop : loops) {
    if (loop.pe != static_cast<uint32_t>(rt.pe())) continue;
    Iteration body{tables, loop.first};
    if (!loop.own_kernel) {
      epoch.for_each(loop.count, body);
    } else if (rt.backend() == Backend::cpu) {
      body.tables.local_atomics = false;  // Host code runs beside the thread that applies messages.
      ProgramContext ctx = epoch.context();
      for (uint32_t i = 0; i < loop.count; ++i) body(ctx, i);
    } else {
#ifdef __CUDACC__
      own_kernel<<<loop.count / kThreads + 1, kThreads, 0, epoch.stream()>>>(epoch.context(), body,
                                                                             loop.count);
#endif
    }
  }
  epoch.finish();
}

}  // namespace scree::test::programs
