// An embedding table whose rows are dealt out to the PEs. Each step gathers rows, and adds their gradients.
#include <iostream>

#include <scree/scree.hpp>

constexpr std::size_t kRows = 1'000, kWidth = 128, kBatch = 100;

SCREE_FN std::size_t row_of(int pe, std::size_t k) { return (pe * kBatch + k) * 7 % kRows; }

int main() {
  scree::Runtime rt;
  auto weights = rt.array<float>(kRows * kWidth, scree::Layout::interleaved(kWidth));  // Rows stay whole.
  auto batch = rt.buffer<float>(kBatch * kWidth);
  auto table = weights.ref();
  float* rows = batch.data();

  for (int step = 0; step < 3; ++step) {
    rt.for_each(kBatch, [=] SCREE_FN(scree::Context<>& ctx, std::size_t k) {
                  ctx.get_n(rows + k * kWidth, table, row_of(ctx.pe(), k) * kWidth, kWidth);
                });
    // The model would run here. This one moves each weight half of the way to 8.
    rt.local_for(batch.size(), [=] SCREE_FN(std::size_t j) { rows[j] = (8 - rows[j]) / 2; });
    rt.for_each(kBatch, [=] SCREE_FN(scree::Context<>& ctx, std::size_t k) {
                  ctx.add_n(table, row_of(ctx.pe(), k) * kWidth, rows + k * kWidth, kWidth);
                });
  }

  auto weight = [=] SCREE_FN(std::size_t j) { return static_cast<double>(table.local_data()[j]); };
  const double total = rt.reduce(table.local_size(), scree::Op::sum, weight);
  if (rt.pe() == 0) std::cout << "the weights sum to " << total << '\n';
}
