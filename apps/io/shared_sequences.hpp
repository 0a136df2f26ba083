// Defines sequence files that the PEs of a job read together.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/sequence_file.hpp"
#include "io/shared_text.hpp"

namespace io {

/// Each PE parses its own parts of a plain file that all of them can see. Any other file is read by one PE,
/// which deals its bases out to all of them, so that several files are unzipped and parsed at once.
class SharedSequences {
 public:
  /// Collective. Every window of `window` bases in a sequence will be whole in exactly one piece.
  SharedSequences(scree::Runtime& rt, const std::vector<std::string>& paths, std::size_t window,
                  ReadOptions options);
  ~SharedSequences();

  /// Collective. Returns this PE's next piece, with kNoBase after each of its parts, or nothing at the end.
  /// Some of the files may be empty, as trimming leaves them, but not all.
  std::optional<std::vector<Base>> next_turn();

  /// Collective. These are complete once next_turn() has returned nothing.
  std::uint64_t sequences() const { return rt_.all_reduce(sequences_, scree::Op::sum); }
  std::uint64_t letters() const { return rt_.all_reduce(letters_, scree::Op::sum); }
  /// Counts the windows that a PE has parsed for all, and dealt out.
  std::uint64_t dealt_windows() const { return dealt_windows_; }

 private:
  class SplitFile;
  struct Input {
    std::string path;
    int reader;          // This PE deals out what the PEs cannot parse for themselves.
    std::uint64_t size;  // This is 0 unless they can try to.
  };

  void open_next();
  std::optional<std::vector<Base>> split_turn();
  std::optional<std::vector<Base>> dealt_turn();
  void fill(std::size_t size);

  scree::Runtime& rt_;
  std::size_t overlap_;
  ReadOptions options_;
  std::string lack_;           // This is the refusal if all files are empty.
  std::vector<Input> inputs_;  // These have yet to be opened, from the back.
  std::unique_ptr<SplitFile> split_;
  std::uint64_t sequences_ = 0, letters_ = 0, bases_so_far_ = 0, dealt_windows_ = 0;

  // These are for the files that this PE deals out.
  std::vector<std::string> paths_;  // It reads them from the back.
  std::optional<SequenceFile> file_;
  std::vector<Base> undealt_;
};

}  // namespace io
