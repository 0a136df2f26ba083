// Defines sequence files that the PEs of a job read together.
#pragma once

#include "io/sequence_file.hpp"
#include "io/shared_text.hpp"

namespace io {

/// Each file is read by one PE, which deals its bases out to all of them, so that several files are unzipped
/// and parsed at once.
class SharedSequences {
 public:
  /// Collective. Every window of `window` bases in a sequence will be whole in exactly one piece.
  SharedSequences(scree::Runtime& rt, const std::vector<std::string>& paths, std::size_t window,
                  ReadOptions options);

  /// Collective. Returns this PE's next piece, with kNoBase between its parts, or nothing at the end.
  std::optional<std::vector<Base>> next_turn();

  /// Collective. These count the files that have been read to their end.
  std::uint64_t sequences() const { return rt_.all_reduce(sequences_, scree::Op::sum); }
  std::uint64_t letters() const { return rt_.all_reduce(letters_, scree::Op::sum); }

 private:
  void fill(std::size_t size);

  scree::Runtime& rt_;
  std::size_t overlap_;
  ReadOptions options_;
  std::vector<std::string> paths_;  // This PE has yet to read these, from the back.
  std::optional<SequenceFile> file_;
  std::vector<Base> undealt_;
  std::uint64_t sequences_ = 0, letters_ = 0, dealt_ = 0;
};

}  // namespace io
