// The CPU has loops of its own for the common updates. They must do what the GPU's code, ChunkApplier, does.
#include "runtime/backend/cpu/apply.hpp"

#include <gtest/gtest.h>

#include <random>

#include <scree/context.hpp>

namespace scree::test {
namespace {

using namespace detail;

/// Applies the same random chunks both ways, to elements that they hit many times.
template <class T>
void expect_same_both_ways(std::initializer_list<Opcode> ops) {
  std::mt19937_64 random(sizeof(T));
  const auto fill = [&](void* to, std::size_t count) {
    for (std::size_t j = 0; j < count; ++j) {
      if constexpr (std::is_floating_point_v<T>) {
        static_cast<T*>(to)[j] = static_cast<T>(static_cast<i32>(random())) / 3;
      } else {
        for (std::size_t k = 0; k < sizeof(T); ++k) static_cast<u8*>(to)[j * sizeof(T) + k] = random();
      }
    }
  };
  for (const Opcode op : ops) {
    for (const u32 count : {1, 7, 8, 9, 300, 1024}) {
      for (const bool uniform : {false, sizeof(T) <= 8}) {
        const Head head =
            Head(op, scalar_of<T>(), sizeof(T), kMaxArrays).with(Head::kUniform, uniform).with_count(count);
        const RunShape shape(head);
        std::vector<u8> run(shape.bytes());
        std::vector<T> by_cpu(50);
        u64 payload = 0;
        fill(by_cpu.data(), by_cpu.size());
        uniform ? fill(&payload, 1) : fill(&run[shape.column(0)], count);
        for (u32 j = 0; j < count; ++j)
          reinterpret_cast<u32*>(&run[shape.offsets()])[j] = random() % by_cpu.size();
        const std::vector<T> before = by_cpu;
        std::vector<T> by_gpu = before;

        Chunk chunk{head.bits(), payload,  address_from(run.data()), address_from(by_cpu.data()),
                    0,           sizeof(T)};
        apply_builtin(chunk, {false, nullptr, count % 2 == 0 ? u64{1} << 30 : 0}, {});
        chunk.elements = address_from(by_gpu.data());
        const HandlerList<> no_handlers;
        ChunkApplier<>(chunk, {}, no_handlers).apply(Team::alone(), 0, count);
        ASSERT_EQ(by_cpu, by_gpu) << "opcode " << static_cast<int>(op) << ", " << count
                                  << " messages, uniform " << uniform;
        ASSERT_TRUE(count < 300 || by_cpu != before);
      }
    }
  }
}

TEST(Apply, TheCpusLoopsAndTheGpusCodeAgreeOnIntegers) {
  const auto ops = {Opcode::put, Opcode::signal,  Opcode::add,    Opcode::min,
                    Opcode::max, Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor};
  expect_same_both_ways<i32>(ops);
  expect_same_both_ways<u32>(ops);
  expect_same_both_ways<i64>(ops);
  expect_same_both_ways<u64>(ops);
}

TEST(Apply, TheCpusLoopsAndTheGpusCodeAgreeOnFloatsAndStructs) {
  expect_same_both_ways<float>({Opcode::put, Opcode::add, Opcode::min, Opcode::max});
  expect_same_both_ways<double>({Opcode::put, Opcode::add, Opcode::min, Opcode::max});
  expect_same_both_ways<std::array<u64, 3>>({Opcode::put});
}

}  // namespace
}  // namespace scree::test
