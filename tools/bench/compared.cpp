// These are whole programs on the public API, written as a user would, for compare.py to time beside others.
// They run on the CPU backend.
#include <sys/resource.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <random>
#include <unordered_map>

#include <scree/scree.hpp>

#include "tools/common/command_line.hpp"
#include "tools/common/random.hpp"

namespace {

using scree::Op;
using scree::detail::draw;
using scree::detail::pick;
using std::size_t;
using std::uint64_t;

template <class Work>
double seconds_of(scree::Runtime& rt, Work work) {
  rt.barrier();
  const auto start = std::chrono::steady_clock::now();
  work();
  rt.barrier();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report(const scree::Runtime& rt, const char* name, double value) {
  if (rt.pe() == 0) std::cout << name << ' ' << value << '\n';
}

void require(bool holds) {
  if (!holds) throw std::runtime_error("the result is wrong");
}

/// Draws rows by Zipf's law, as peers/embedding_mpi.cpp does.
std::vector<uint32_t> popular_rows(size_t count, size_t rows, int seed) {
  std::vector<double> sums(rows);
  double total = 0;
  for (size_t row = 0; row < rows; ++row) sums[row] = total += std::pow(static_cast<double>(row + 1), -1.05);
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> share(0, total);
  std::vector<uint32_t> chosen(count);
  for (uint32_t& row : chosen) row = std::lower_bound(sums.begin(), sums.end(), share(random)) - sums.begin();
  return chosen;
}

void embedding(scree::Runtime& rt) {
  constexpr size_t kRows = 200'000, kBatch = 100'000, kWidth = 128, kRepeats = 3;
  auto weights = rt.array<float>(kRows * kWidth, scree::Layout::interleaved(kWidth));
  const auto table = weights.ref();
  rt.local_for(table.local_size(),
               [=](size_t j) { table.local_data()[j] = static_cast<float>(table.global_index(j) % 1021); });
  const auto batch = rt.buffer(popular_rows(kBatch, kRows, rt.pe()));
  const auto gathered = rt.buffer<float>(kBatch * kWidth),
             gradients = rt.buffer(std::vector<float>(kBatch * kWidth, 1));
  const uint32_t* rows = batch.data();
  float *out = gathered.data(), *gradient = gradients.data();

  const size_t remote =
      rt.reduce(kBatch, Op::sum, [&](size_t k) { return table.owner(rows[k] * kWidth) != rt.pe(); });
  const auto measure = [&](const std::string& name, auto body) {
    const uint64_t before = rt.stats().wire_bytes;
    double best = HUGE_VAL;
    for (size_t k = 0; k < kRepeats; ++k)
      best = std::min(best, seconds_of(rt, [&] { rt.for_each(kBatch, body); }));
    const auto bytes = static_cast<double>(rt.all_reduce(rt.stats().wire_bytes - before, Op::sum));
    report(rt, (name + "_seconds").c_str(), best);
    report(rt, (name + "_wire_ratio").c_str(),
           bytes / static_cast<double>(kRepeats * remote * kWidth * sizeof(float)));
  };
  const auto total = [&] {
    return rt.reduce(table.local_size(), Op::sum, [=](size_t j) -> double { return table.local_data()[j]; });
  };

  measure("gather", [=](scree::Context<>& ctx, size_t k) {
    ctx.get_n(out + k * kWidth, table, rows[k] * kWidth, kWidth);
  });
  require(rt.reduce(kBatch * kWidth, Op::sum, [=](size_t j) {
    return out[j] != static_cast<float>((rows[j / kWidth] * kWidth + j % kWidth) % 1021);
  }) == 0);
  const double before = total();
  measure("scatter", [=](scree::Context<>& ctx, size_t k) {
    ctx.add_n(table, rows[k] * kWidth, gradient + k * kWidth, kWidth);
  });
  require(total() - before == static_cast<double>(kRepeats * kBatch * kWidth * rt.n_pes()));
}

/// This has the grid, the steps and the restarts of peers/cg_mpi.cpp.
void cg(scree::Runtime& rt) {
  constexpr size_t kSteps = 1000;
  const volatile uint32_t side = 100;  // The peer's compiler does not know it either.
  const uint32_t w = side;
  auto direction = rt.array<double>(size_t{w} * w);
  direction.fill(1);
  const auto p = direction.ref();
  const size_t n = p.local_size(), first = p.global_index(0), end = first + n;
  const auto solution = rt.buffer<double>(n), image = rt.buffer<double>(n),
             edges = rt.buffer<double>(2 * size_t{w});
  const auto residual = rt.buffer(std::vector<double>(n, 1));
  double *x = solution.data(), *q = image.data(), *r = residual.data(), *halo = edges.data(),
         *own = p.local_data();

  const auto fetch_edge = [=](scree::Context<>& ctx, size_t k) {
    if (k == 0 && first > 0) ctx.get_n(halo, p, first - w, w);
    if (k == 1 && end < p.size()) ctx.get_n(halo + w, p, end, w);
  };
  const auto multiply = [=](size_t j) {
    const uint32_t column = static_cast<uint32_t>(first + j) % w;
    const double left = column > 0 ? own[j - 1] : 0, right = column + 1 < w ? own[j + 1] : 0;
    const double above = j >= w ? own[j - w] : halo[j],
                 below = j + w < n ? own[j + w] : halo[j + 2 * size_t{w} - n];
    q[j] = 4 * own[j] - left - right - above - below;
    return own[j] * q[j];
  };
  const double seconds = seconds_of(rt, [&] {
    double error = w * w;
    for (size_t step = 0; step < kSteps; ++step) {
      rt.for_each(2, fetch_edge);
      const double alpha = error / rt.reduce(n, Op::sum, multiply);
      const double next = rt.reduce(n, Op::sum, [=](size_t j) {
        x[j] += alpha * own[j];
        r[j] -= alpha * q[j];
        return r[j] * r[j];
      });
      const double beta = step % 50 == 49 ? 0 : next / error;
      error = next;
      rt.local_for(n, [=](size_t j) { own[j] = r[j] + beta * own[j]; });
    }
  });
  report(rt, "step_seconds", seconds / kSteps);
  report(rt, "norm", rt.reduce(n, Op::sum, [=](size_t j) { return x[j] * x[j]; }));
}

/// The first keys are each of the distinct ones, and the others are drawn among those.
uint64_t key_at(uint64_t i, uint64_t distinct) { return draw(0, i < distinct ? i : pick(distinct, 1, i)); }

void report_counting(scree::Runtime& rt, double seconds, uint64_t distinct) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report(rt, "count_seconds", seconds);
  report(
      rt, "bytes_an_entry",
      rt.all_reduce(1024.0 * static_cast<double>(usage.ru_maxrss), Op::sum) / static_cast<double>(distinct));
}

void count(scree::Runtime& rt, uint64_t keys, uint64_t distinct) {
  auto counts = rt.map<uint64_t, uint64_t>();
  const auto m = counts.ref();
  const double seconds = seconds_of(rt, [&] {
    rt.for_each((keys + rt.n_pes() - 1 - rt.pe()) / rt.n_pes(), [=](scree::Context<>& ctx, size_t i) {
      ctx.add(m, key_at(i * ctx.n_pes() + ctx.pe(), distinct), 1);
    });
  });
  uint64_t total = 0;
  counts.for_each_local([&](uint64_t /*key*/, uint64_t times) { total += times; });
  require(rt.all_reduce(total, Op::sum) == keys && rt.all_reduce(counts.local_size(), Op::sum) == distinct);
  report_counting(rt, seconds, distinct);
}

void count_serially(scree::Runtime& rt, uint64_t keys, uint64_t distinct) {
  std::unordered_map<uint64_t, uint64_t> counts;
  const double seconds = seconds_of(rt, [&] {
    for (uint64_t i = 0; i < keys; ++i) ++counts[key_at(i, distinct)];
  });
  require(counts.size() == distinct);
  report_counting(rt, seconds, distinct);
}

}  // namespace

int main(int argc, char** argv) {
  scree::detail::CommandLine line(
      {"scree-compared", "Runs a program that compare.py times, and prints its figures."});
  std::string name;
  uint64_t distinct = 10'000'000;
  line.choice("PROGRAM", name, {"embedding", "cg", "count", "unordered_map"}, "The last runs on one PE");
  line.require("PROGRAM");
  line.count("--distinct", distinct, 1, uint64_t{1} << 32,
             "Different keys, of which ten times as many are counted (default 1e7)");
  return line.main(argc, argv, [&] {
    scree::Runtime rt;
    if (name == "embedding") embedding(rt);
    if (name == "cg") cg(rt);
    if (name == "count") count(rt, 10 * distinct, distinct);
    if (name == "unordered_map") count_serially(rt, 10 * distinct, distinct);
    return 0;
  });
}
