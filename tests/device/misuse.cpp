// Each MISUSE is a mistake that must not compile, with a message that says why. With none, this compiles.
#include <array>

#include <scree/scree.hpp>

#ifndef MISUSE
#define MISUSE 0
#endif

namespace {

struct Ping {
  struct Message {
    char bytes[MISUSE == 1 ? 129 : 128];
  };
  scree::ArrayRef<int> array;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& /*message*/) const {
    if constexpr (MISUSE == 2) ctx.get(array, 0);
    if constexpr (MISUSE == 3) ctx.quiet();
    if constexpr (MISUSE == 4) ctx.wait_until(array, 0, [](int) { return true; });
    if constexpr (MISUSE == 5) ctx.fetch_add(array, 0, 1);
    ctx.put(array, 0, 1);
  }
};

struct Twin : Ping {};

template <class Ctx>
void send_things(Ctx& ctx, scree::ArrayRef<int> ints, scree::ArrayRef<double> doubles,
                 scree::ArrayRef<short> shorts) {
  if constexpr (MISUSE == 6) ctx.send(0, 1);
  if constexpr (MISUSE == 7) ctx.add(ints, 0, 0.5);
  if constexpr (MISUSE == 8) ctx.put(ints, 0, 0.5);
  if constexpr (MISUSE == 9) ctx.bit_or(doubles, 0, 1);
  if constexpr (MISUSE == 10) ctx.add(shorts, 0, 1);
  if constexpr (MISUSE == 11) ctx.get(scree::ArrayRef<std::array<char, 129>>(), 0);
  ctx.add(doubles, 0, ctx.get(ints, 0));
  ctx.put(shorts, 0, 1);
  ctx.send(0, Ping::Message{});
}

struct Padded {
  char letter;
  int number;
};
struct PaddedFloats {
  double wide;
  float narrow;
};
struct Named {
  using Message = int;
  void operator()(scree::HandlerContext<>& /*ctx*/, int /*message*/) const {}
};
struct Point {
  float x, y;
};

template <class Ctx, class Array, class Map, class Bag>
void use_containers(Ctx& ctx, const Array& array, const Map& map, const Bag& bag, int* found) {
  if constexpr (MISUSE == 13) ctx.add(array, 0, 1);
  if constexpr (MISUSE == 14) ctx.get_into(found, map, 0, 0);
  if constexpr (MISUSE == 15) ctx.push(bag, 0, 1);
  if constexpr (MISUSE == 16) array.ref()[0] = 1;
  if constexpr (MISUSE == 17) map.ref()[0] = 1;
  if constexpr (MISUSE == 28) ctx.add_n(scree::ArrayRef<short>(), 0, nullptr, 0);
  if constexpr (MISUSE == 29) ctx.add(map.ref(), 0.5, 1);
  ctx.add(map.ref(), 0, 1);
  ctx.add(scree::MapRef<Point, int>(), {1, 2}, 1);
}

template <class Runtime>
void make_things(Runtime& rt) {
  if constexpr (MISUSE == 18) rt.for_each(1, [](std::size_t /*i*/) {});
  if constexpr (MISUSE == 19)
    rt.for_each(
        1, [](scree::Context<>& /*ctx*/, std::size_t /*i*/) {}, Ping{});
  if constexpr (MISUSE == 20) rt.local_for(1, [](scree::Context<>& /*ctx*/, std::size_t /*i*/) {});
  if constexpr (MISUSE == 21) rt.template map<Padded, int>();
  if constexpr (MISUSE == 22) rt.template map<PaddedFloats, int>();
  if constexpr (MISUSE == 23) rt.template map<int, std::array<char, 65>>();
  if constexpr (MISUSE == 24) rt.template bag<std::array<char, 129>>();
  if constexpr (MISUSE == 25)
    rt.epoch(Ping{}, [](scree::HandlerContext<int>& /*ctx*/, int /*m*/) {}).finish();
  if constexpr (MISUSE == 26) rt.epoch([](auto& /*ctx*/, int /*m*/) {}).finish();
#if MISUSE == 27
  rt.epoch([](scree::HandlerContext<>& ctx, int /*m*/) { ctx.quiet(); }).finish();
#endif
  if constexpr (MISUSE == 30) rt.template map<std::pair<int, int>, int>();
  if constexpr (MISUSE == 31) rt.template map<long double, int>();
  if constexpr (MISUSE == 32)
    rt.reduce(1, scree::Op::sum, [](scree::Context<>& /*ctx*/, std::size_t i) { return i; });
#if MISUSE == 33
  const auto owner = rt.template bag<int>();
  rt.local_for(1, [owner](std::size_t /*i*/) {});
#endif
  rt.epoch(Named{}, Ping{}).finish();
  rt.template map<Point, Padded>();
  rt.epoch([](scree::HandlerContext<int>& ctx, int m) { ctx.send(0, m); }, Ping{}).finish();
}

}  // namespace

void use(scree::Runtime& rt) {
#if MISUSE == 12
  rt.epoch(Ping{}, Twin{}).finish();
#endif
  auto epoch = rt.epoch(Ping{});
  epoch.for_each(1, [](scree::Context<Ping>& ctx, std::size_t /*i*/) { send_things(ctx, {}, {}, {}); });
  epoch.finish();

  make_things(rt);
  const auto array = rt.array<int>(1);
  const auto map = rt.map<int, int>();
  const auto bag = rt.bag<int>();
  rt.for_each(
      1, [&](scree::Context<>& ctx, std::size_t /*i*/) { use_containers(ctx, array, map, bag, nullptr); });
}
