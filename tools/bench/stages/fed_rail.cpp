#include "tools/bench/stages/fed_rail.hpp"

#include <scree/detail/distribution.hpp>
#include <scree/detail/record_writer.hpp>
#include <scree/detail/run_reader.hpp>
#include <scree/detail/tile_shape.hpp>

#include "host/base/bytes.hpp"
#include "host/rail/rail.hpp"
#include "tools/bench/stages/memory.hpp"

namespace scree::bench {
namespace {

using detail::Addressing;
using detail::Head;
using detail::Opcode;
using detail::Sector;

/// A sum of these is the same for any order of the messages, and differs if one is changed or goes astray.
u64 digest_of(u64 pe, u64 offset, u64 last_word) { return scramble(scramble(pe << 40 | offset) + last_word); }

/// A function of its own, so that a profiler can count what it does and nothing else.
[[gnu::noinline]] void timed_step(detail::Rail& rail) { rail.step(Clock::now()); }

}  // namespace

/// A network that has delivered each batch, and returned its credit, when send_batch returns.
class InstantNetwork final : public detail::Transport {
 public:
  bool reads_messages = false;  // which takes longer than sorting them
  u64 messages = 0, digest = 0;

  std::string name() const override { return "instant"; }
  detail::Bytes open(const detail::TransportSetup& /*setup*/, detail::Receiver& receiver) override {
    receiver_ = &receiver;
    return {};
  }
  void connect(const std::vector<detail::Bytes>& /*addresses*/) override {}
  bool send_control(u32 /*pe*/, ByteView /*message*/) override { return true; }
  bool poll() override { return false; }
  bool flushed() override { return true; }

  bool send_batch(u32 pe, u8* buffer, std::size_t bytes) override {
    const auto header = detail::read_as<detail::BatchHeader>({buffer, bytes});
    for (const u8* run = buffer + sizeof header; run < buffer + bytes;) {
      const Head head(detail::entry_of<u64>(run, 0));
      if (reads_messages) read(pe, head, run);
      messages += head.count();
      run += detail::RunShape(head).bytes();
    }
    receiver_->batch_sent(buffer);
    const detail::ControlHeader credit{
        .type = detail::ControlType::credit, .source = pe, .value = header.sequence + 1};
    receiver_->control_arrived(detail::bytes_of(credit));
    return true;
  }

 private:
  void read(u32 pe, Head head, const u8* run) {
    const detail::RunReader reader(
        {head.bits(), detail::entry_of<u64>(run, 1), detail::address_from(run), 0, 0, 0});
    for (u32 j = 0; j < head.count(); ++j) {
      digest += digest_of(pe, has_offset(head.opcode()) ? reader.offset(j) : 0,
                          reader.word(j, head.payload_words() - 1));
    }
  }

  detail::Receiver* receiver_ = nullptr;
};

/// As many random records as fit into a ring, written by the GPU's own code.
class Lap {
 public:
  Lap(const RecordStream& stream, u32 ring_sectors)
      : stream_(stream),
        kind_(stream.message == RecordStream::Message::handler
                  ? Head(Opcode::send, detail::Scalar::bytes, 16, 0)
                  : Head(Opcode::add, detail::Scalar::uint64, 8, detail::kMaxArrays)),
        offset_bits_(has_offset(kind_.opcode()) ? kOffsetBits : 0),
        sectors_(ring_sectors,
                 {{detail::kBlankWord, detail::kBlankWord, detail::kBlankWord, detail::kBlankWord}}) {
    const u32 count = stream.source == RecordStream::Source::warp ? 32
                      : stream.source == RecordStream::Source::lane
                          ? 1
                          : detail::TileShape::suiting(stream.destinations, ring_sectors).capacity(kind_);
    const bool uniform =
        stream.message == RecordStream::Message::increment || (count == 1 && kind_.payload_words() == 1);
    const Head head = kind_.with_count(count).with(Head::kUniform, uniform);
    const u32 length = detail::RecordShape(head, addressing()).sectors();
    u32 used = 0;
    for (; used + length <= ring_sectors; used += length, messages_ += count) {
      write_record(detail::Team::alone(), {sectors_.data(), ring_sectors, used}, head, addressing(), *this);
      for (u32 j = 0; j < count; ++j)
        digest_ += digest_of(pe(j), offset(j), word(j, kind_.payload_words() - 1));
    }
    sectors_.resize(used);
  }

  const std::vector<Sector>& sectors() const { return sectors_; }
  u64 messages() const { return messages_; }
  u64 digest() const { return digest_; }

  // For write_record.
  u64 address(u32 j) const { return sorted() ? offset(j) : u64{pe(j)} << offset_bits_ | offset(j); }
  u64 word(u32 j, u32 k) const {
    return stream_.message == RecordStream::Message::increment ? 1 : scramble(~(2 * (messages_ + j) + k));
  }

 private:
  static constexpr u32 kOffsetBits = 20;

  bool sorted() const { return stream_.source != RecordStream::Source::warp || stream_.destinations == 1; }
  u32 pe(u32 j) const {
    return detail::multiply_high(scramble(messages_ + (sorted() ? 0 : j)), stream_.destinations);
  }
  u64 offset(u32 j) const { return scramble(messages_ + j) % (u64{1} << offset_bits_); }
  Addressing addressing() const {
    return sorted() ? Addressing::to_one(kind_, pe(0)) : Addressing::to_many(offset_bits_);
  }

  RecordStream stream_;
  Head kind_;
  u32 offset_bits_;
  std::vector<Sector> sectors_;
  u64 messages_ = 0, digest_ = 0;
};

/// The rail of PE 0 in a job that has no other real PE.
class FedRail::Parts {
 public:
  Parts(const Config& config, const RecordStream& stream)
      : options_{.ring_sectors = static_cast<u32>(config.queue_size / sizeof(Sector)),
                 .buffer_bytes = static_cast<u32>(config.buffer_size),
                 .flush_timeout = config.flush_timeout,
                 .spill_limit = config.spill_limit,
                 .loopback = true},
        lap_(stream, options_.ring_sectors),
        routes_(0, detail::Nodes(stream.destinations), false),
        memory_(allocate_shared(detail::Rail::shared_bytes(options_, routes_), false)),
        rail_(routes_, options_, state_, shared_.counters[0], static_cast<u8*>(memory_.get()),
              make_network()) {}

  Run run(u64 count) {
    network_->reads_messages = true;
    network_->digest = 0;
    feed([](detail::Rail& rail) { rail.step(Clock::now()); });
    flush();
    network_->reads_messages = false;
    network_->messages = 0;

    Run run;
    for (; run.work < count; run.work += lap_.messages()) run.seconds += feed(timed_step);
    flush();
    run.errors =
        network_->digest == lap_.digest() && network_->messages == run.work && !state_.latch.failed() ? 0 : 1;
    return run;
  }

 private:
  std::unique_ptr<detail::Transport> make_network() {
    auto network = std::make_unique<InstantNetwork>();
    network_ = network.get();
    return network;
  }

  /// Fills the ring, and returns the seconds that the rail takes to empty it.
  double feed(void (*step)(detail::Rail&)) {
    Sector* ring = rail_.memory().ring[static_cast<int>(detail::Ring::send)];
    for (const Sector& sector : lap_.sectors()) ring[tail_++ & (options_.ring_sectors - 1)] = sector;
    return seconds_of([&] {
      while (shared_.counters[0].head[static_cast<int>(detail::Ring::send)] != tail_ &&
             !state_.latch.failed())
        step(rail_);
    });
  }

  /// Makes every buffer too old to wait.
  void flush() { rail_.step(Clock::now() + options_.flush_timeout); }

  detail::PeMemory shared_{};
  const detail::EngineOptions options_;
  const Lap lap_;
  const detail::Routes routes_;
  detail::SharedState state_{0, 0};
  std::shared_ptr<void> memory_;
  InstantNetwork* network_ = nullptr;
  detail::Rail rail_;
  u32 tail_ = 0;
};

FedRail::FedRail(const Config& config, const RecordStream& stream)
    : parts_(std::make_unique<Parts>(config, stream)) {}
FedRail::~FedRail() = default;

Run FedRail::run(u64 count) { return parts_->run(count); }

}  // namespace scree::bench
