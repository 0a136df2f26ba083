// A batch that is truncated, corrupt or malformed is refused before the GPU sees any of it.
#include <gtest/gtest.h>

#include <scree/detail/apply.hpp>

#include "host/base/bytes.hpp"
#include "host/protocol/checksum.hpp"
#include "tests/support/rail_fixture.hpp"

namespace scree::test {
namespace {

using Spoil = std::function<void(Bytes&)>;

/// Gives a spoilt batch its right checksum, so that the checks behind that one are reached.
Spoil resealed(const Spoil& spoil) {
  return [spoil](Bytes& batch) {
    spoil(batch);
    if (batch.size() < sizeof(BatchHeader) || batch.size() % 8 != 0) return;
    const u64 checksum = checksum_of(batch);
    std::memcpy(batch.data(), &checksum, sizeof checksum);
  };
}

/// Steps the rails as proxies would. Returns the first failure, or nothing.
std::string settle_or_fail(RailFixture& rails, u32 n_pes) {
  try {
    rails.settle();
  } catch (const Error& error) {
    return error.what();
  }
  for (u32 pe = 0; pe < n_pes; ++pe) {
    if (rails[pe].state.latch.failed()) return rails[pe].state.latch.failure().message;
  }
  return "";
}

void spoil_batches(RailFixture& rails, Hop hop, const Spoil& spoil) {
  rails.network.holds = [=](const MemoryNetwork::Packet& packet) {
    if (packet.is_batch && read_as<BatchHeader>(packet.bytes).hop == hop)
      spoil(const_cast<Bytes&>(packet.bytes));
    return false;
  };
}

/// Sends ten adds from PE 0 to PE 1, spoilt on the way.
std::string refusal(const Spoil& spoil) {
  RailFixture rails(2);
  spoil_batches(rails, Hop::last, spoil);
  rails[0].write(Ring::send, FixturePe::kind(Opcode::add), 1, 10);
  rails[1].resize_array(10);
  std::string failure = settle_or_fail(rails, 2);
  EXPECT_EQ(rails[1].waiting().empty(), !failure.empty());
  return failure;
}

void refused_for(const char* words, const Spoil& spoil) {
  const std::string message = refusal(spoil);
  EXPECT_NE(message.find(words), std::string::npos) << words << " is not in: " << message;
}

TEST(Batch, OneThatIsTruncatedOrOfAnotherVersionIsRefused) {
  EXPECT_EQ(refusal([](Bytes& /*batch*/) {}), "");
  refused_for("shorter than a header", [](Bytes& batch) { batch.resize(20); });
  refused_for("length", [](Bytes& batch) { batch.resize(batch.size() - 8); });
  refused_for("no receive buffer", [](Bytes& batch) { batch.resize(5000); });
  refused_for("wire version 99", [](Bytes& batch) { batch[offsetof(BatchHeader, version)] = 99; });
}

TEST(Batch, DamageToAnyByteIsNoticed) {
  std::size_t size = 0;
  refusal([&](Bytes& batch) { size = batch.size(); });
  for (std::size_t at = 0; at < size; ++at) {
    EXPECT_NE(refusal([&](Bytes& batch) { batch[at] ^= 1 << at % 8; }), "") << "byte " << at;
  }
  refused_for("corrupt", [](Bytes& batch) { batch.back() ^= 128; });
}

TEST(Batch, TheChecksumChangesWithAnyTwoBitsAndWithWordsThatChangePlaces) {
  Bytes batch(136);
  const u64 zeros = checksum_of(batch);
  const auto flip = [&](std::size_t bit) { batch[bit / 8] ^= 1 << bit % 8; };
  for (std::size_t one = 64; one < 8 * batch.size(); flip(one++)) {
    flip(one);
    const u64 one_bit = checksum_of(batch);
    for (std::size_t other = one % 32 + 64; other < one; flip(other), other += 32) {
      flip(other);
      ASSERT_NE(checksum_of(batch), zeros);
      flip(one);
      ASSERT_NE(checksum_of(batch), one_bit);
      flip(one);
    }
  }
}

TEST(Batch, OneThatIsMalformedIsRefusedEvenWithTheRightChecksum) {
  constexpr std::size_t kRun = sizeof(BatchHeader);
  const auto set = [](std::size_t at, u8 value) {
    return resealed([=](Bytes& batch) { batch[at] = value; });
  };
  refused_for("addressed wrongly", set(offsetof(BatchHeader, sender), 2));
  refused_for("addressed wrongly", set(offsetof(BatchHeader, hop), 1));
  refused_for("without a credit", set(offsetof(BatchHeader, sequence) + 1, 1));
  const auto flip = [](u64 bits) {
    return resealed([=](Bytes& batch) { *reinterpret_cast<u64*>(&batch[kRun]) ^= bits; });
  };
  const auto become = [&](Opcode op) { return flip(static_cast<u64>(Opcode::add) ^ static_cast<u64>(op)); };
  refused_for("malformed head", become(Opcode::quiet));
  refused_for("does not suit", flip(Head({}, Scalar::bytes, 12, 0).bits()));
  refused_for("does not suit its container", become(Opcode::push));
  refused_for("freed", flip(Head({}, Scalar::bytes, 0, 2).bits()));
  refused_for("longer than the batch", flip(Head().with_count(192).bits()));
  refused_for("outside", set(kRun + 8, 10));
}

TEST(Batch, AStripOrARequestForOneThatLeavesItsRunOrItsArrayIsRefused) {
  // This puts a run of two words in place of the batch's own.
  const auto run_of = [](Head head, u64 first, u64 second) {
    return resealed([=](Bytes& batch) {
      batch.resize(sizeof(BatchHeader));
      for (const u64 word : {head.bits(), first, second}) append(batch, bytes_of(word));
      reinterpret_cast<BatchHeader*>(batch.data())->bytes = batch.size();
    });
  };
  const auto put_n = [&](u64 offset, u32 bytes) {
    return run_of(strip_kind(Opcode::put_n, Scalar::uint64, FixturePe::kArray).with_count(2),
                  StripHeader::to_elements(offset, 1, bytes).bits(), 0);
  };
  const auto get_n = [&](u64 offset, u32 bytes) {
    return run_of(FixturePe::kind(Opcode::get_n).with_count(1), offset,
                  StripHeader::to_address(8, bytes).bits());
  };
  EXPECT_EQ(refusal(put_n(9, 8)), "");
  refused_for("outside", put_n(10, 8));
  for (const u32 bytes : {0, 4, 16}) refused_for("wrong length", put_n(0, bytes));
  EXPECT_EQ(refusal(get_n(8, 16)), "");
  refused_for("outside", get_n(8, 24));
  for (const u32 bytes : {0, 12, 1032}) refused_for("wrong length", get_n(0, bytes));
}

/// Reads a chunk as an applier would, and checks all that an applier trusts.
void expect_harmless(const Chunk& chunk, const FixturePe& pe) {
  const Head head(chunk.head);
  const auto first = reinterpret_cast<u64>(pe.memory.get());
  ASSERT_TRUE(chunk.run >= first && chunk.run + RunShape(head).bytes() <= first + pe.memory_bytes);
  ASSERT_TRUE(head.count() <= kMaxRunMessages && head.opcode() <= Opcode::send &&
              chunk.source < pe.routes.n_pes());
  if (head.opcode() == Opcode::send) {
    ASSERT_TRUE(head.target() == 0 && head.payload_bytes() == 8);
  }
  const RunReader run(chunk);
  for (u32 j = 0; has_offset(head.opcode()) && j < head.count(); ++j)
    ASSERT_LT(run.offset(j), FixturePe::kLocalSize);
}

void mutate(Bytes& batch, std::mt19937& random) {
  for (u32 edits = 1 + random() % 3; edits-- > 0;) {
    const std::size_t at = random() % batch.size(), word = at / 8 * 8;
    switch (random() % 5) {
      case 0: batch[at] = static_cast<u8>(random()); break;
      case 1: batch[at] ^= 1 << random() % 8; break;
      case 2: batch[sizeof(BatchHeader) + random() % 8] ^= 1 << random() % 8; break;  // the first head
      case 3: std::memmove(&batch[word], &batch[random() % batch.size() / 8 * 8], 8); break;
      default:
        batch.resize(sizeof(BatchHeader) + 8 + random() % 64 * 8, static_cast<u8>(random()));
        reinterpret_cast<BatchHeader*>(batch.data())->bytes = static_cast<u32>(batch.size());
    }
  }
}

TEST(Batch, FuzzedOnesOfEitherHopAreRefusedOrHarmless) {
  constexpr Opcode kOpcodes[] = {Opcode::add, Opcode::put, Opcode::get_into, Opcode::get_result,
                                 Opcode::send};
  std::mt19937 random(5);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    RailFixture rails(Nodes(4), true);
    spoil_batches(rails, round % 2 == 0 ? Hop::first : Hop::last,
                  resealed([&](Bytes& batch) { mutate(batch, random); }));
    for (int k = 0; k < 3; ++k) {
      rails[0].write(Ring::send, FixturePe::kind(kOpcodes[random() % 5], random() % 2 == 0), 3,
                     1 + random() % 4);
    }
    refused += settle_or_fail(rails, 4).empty() ? 0 : 1;
    for (u32 pe = 0; pe < 4; ++pe) {
      for (const Chunk& chunk : rails[pe].waiting())
        ASSERT_NO_FATAL_FAILURE(expect_harmless(chunk, rails[pe])) << round;
    }
  }
  EXPECT_TRUE(refused > 500 && refused < 1900) << refused << " were refused, so one side is hardly tested";
}

}  // namespace
}  // namespace scree::test
