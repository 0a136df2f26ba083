// Provides the memory for the CPU worker's open stages. Each of its two rings has a pool.
#pragma once

#include <memory>
#include <vector>

#include <scree/detail/cpu/sender.hpp>

namespace scree::detail {

class StagingPool {
 public:
  /// A block holds the messages of one stage.
  struct Block {
    // This must be the first member, so that a stage's pointer to its words leads back to the block.
    alignas(64) u64 words[Stage::kWords];
    Stage* stage;
    Head kind;
  };

  /// A loop may alternate between this many kinds before all of its stages are published to make room.
  static constexpr u32 kMostBlocks = kMaxArrays;

  u32 size() const { return open_; }
  Block& operator[](u32 k) { return *blocks_[k]; }
  /// Returns the block of a stage, which must be open.
  static Block& block_of(const Stage& stage) { return *reinterpret_cast<Block*>(stage.words); }

  /// Gives a closed stage a block. Blocks are made as they are needed, and take memory only as they fill.
  Block& open(Stage& stage) {
    if (open_ == blocks_.size()) blocks_.push_back(std::make_unique_for_overwrite<Block>());
    Block& block = *blocks_[open_++];
    block.stage = &stage;
    stage.words = block.words;
    return block;
  }

  /// Whatever the stages still hold is dropped.
  void close_all() {
    for (; open_ > 0; --open_) *blocks_[open_ - 1]->stage = {};
  }

 private:
  std::vector<std::unique_ptr<Block>> blocks_;  // The first `open_` are in use.
  u32 open_ = 0;
};

}  // namespace scree::detail
