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

}  // namespace

void use(scree::Runtime& rt) {
#if MISUSE == 12
  rt.epoch(Ping{}, Twin{}).finish();
#endif
  auto epoch = rt.epoch(Ping{});
  epoch.for_each(1, [](scree::Context<Ping>& ctx, std::size_t /*i*/) { send_things(ctx, {}, {}, {}); });
  epoch.finish();
}
