// Two handlers send to each other. They are lambdas, beside the loop that starts them.
#include <iostream>

#include <scree/scree.hpp>

struct Ask {
  std::size_t number;
};
struct Answer {
  std::size_t square;
};

int main() {
  scree::Runtime rt;
  auto answers = rt.bag<std::size_t>();
  auto kept = answers.ref();

  using Ctx = scree::HandlerContext<Ask, Answer>;  // the messages, in the order of their handlers
  auto on_ask = [] SCREE_FN(Ctx& ctx, const Ask& m) { ctx.send(ctx.source(), Answer{m.number * m.number}); };
  auto on_answer = [=] SCREE_FN(Ctx& ctx, const Answer& m) {
    if (m.square < 100) return ctx.send(ctx.source(), Ask{m.square});
    ctx.push(kept, 0, m.square);
  };
  auto start = [] SCREE_FN(scree::Context<decltype(on_ask), decltype(on_answer)>& ctx, std::size_t i) {
                             ctx.send((ctx.pe() + 1) % ctx.n_pes(), Ask{i + 2});
                           };
  rt.for_each(2, start, on_ask, on_answer);

  std::size_t sum = 0;
  for (const std::size_t square : answers.local_to_host()) sum += square;
  if (rt.pe() == 0) std::cout << "the squares sum to " << sum << '\n';
}
