// Solves Poisson's equation on a square grid by conjugate gradients. Each PE has some of the grid's rows.
#include <iostream>

#include <scree/scree.hpp>

constexpr std::size_t kWidth = 16, kRowsEach = 4, kOwn = kWidth * kRowsEach, kPadded = kOwn + 2 * kWidth;

int main() {
  scree::Runtime rt;
  // Each PE's part of the search direction lies between copies of its neighbours' nearest rows.
  auto directions = rt.array<double>(kPadded * rt.n_pes());
  auto solution = rt.buffer<double>(kOwn), residual = rt.buffer<double>(kOwn),
       image = rt.buffer<double>(kOwn);
  auto all = directions.ref();
  double *p = all.local_data() + kWidth, *x = solution.data(), *r = residual.data(), *q = image.data();

  auto send_edge = [=] SCREE_FN(scree::Context<>& ctx, std::size_t side) {
    const std::size_t own = ctx.pe() * kPadded;
    if (side == 0 && ctx.pe() > 0) ctx.put_n(all, own - kWidth, p, kWidth);
    if (side == 1 && ctx.pe() + 1 < ctx.n_pes()) ctx.put_n(all, own + kPadded, p + kOwn - kWidth, kWidth);
  };
  auto multiply = [=] SCREE_FN(std::size_t i) {
    const double left = i % kWidth > 0 ? p[i - 1] : 0, right = i % kWidth + 1 < kWidth ? p[i + 1] : 0;
    q[i] = 4 * p[i] - left - right - (p - kWidth)[i] - p[i + kWidth];
    return p[i] * q[i];
  };

  double error = rt.reduce(kOwn, scree::Op::sum, [=] SCREE_FN(std::size_t i) { return p[i] = r[i] = 1; });
  int steps = 0;
  for (; error > 1e-16; ++steps) {
    rt.for_each(2, send_edge);
    const double alpha = error / rt.reduce(kOwn, scree::Op::sum, multiply);
    const double next = rt.reduce(kOwn, scree::Op::sum, [=] SCREE_FN(std::size_t i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      return r[i] * r[i];
    });
    const double beta = next / std::exchange(error, next);
    rt.local_for(kOwn, [=] SCREE_FN(std::size_t i) { p[i] = r[i] + beta * p[i]; });
  }

  const double peak = rt.reduce(kOwn, scree::Op::max, [=] SCREE_FN(std::size_t i) { return x[i]; });
  if (rt.pe() == 0) std::cout << "the peak is " << peak << " after " << steps << " steps\n";
}
