// A program like the README's, which catches nothing, and in which PE 1 misses its array.
#include <scree/scree.hpp>

int main() {
  scree::Runtime rt;
  auto array = rt.array<int>(10);
  rt.for_each(1, [ref = array.ref()](scree::Context<>& ctx, std::size_t /*i*/) {
    ctx.add(ref, ctx.pe() == 1 ? 10 : 0, 1);
  });
}
