#include "io/shared_sequences.hpp"

#include <algorithm>

namespace io {

SharedSequences::SharedSequences(scree::Runtime& rt, const std::vector<std::string>& paths,
                                 std::size_t window, ReadOptions options)
    : rt_(rt), overlap_(window - 1), options_(std::move(options)) {
  for (std::size_t k = 0; k < paths.size(); ++k) {
    const int reader = common_file_size(rt, paths[k]) ? static_cast<int>(k % rt.n_pes()) : 0;
    if (reader == rt.pe()) paths_.push_back(paths[k]);
  }
  // A misspelt name should not wait for the files before it.
  rt.collectively([&] {
    for (const std::string& path : paths_) {
      if (path != "-" && access(path.c_str(), R_OK) != 0) throw app::BadInput(path + ": " + system_cause());
    }
  });
  std::reverse(paths_.begin(), paths_.end());
}

void SharedSequences::fill(std::size_t size) {
  while (undealt_.size() < size && !paths_.empty()) {
    if (!file_) file_.emplace(paths_.back());
    if (file_->read(undealt_)) continue;
    sequences_ += file_->sequences();
    letters_ += file_->letters();
    file_.reset();
    paths_.pop_back();
  }
}

std::optional<std::vector<Base>> SharedSequences::next_turn() {
  options_.progress(app::text("reading, ", dealt_ / 1'000'000, " M bases so far"));
  const std::size_t n_pes = rt_.n_pes(), readers = rt_.all_reduce(paths_.empty() ? 0 : 1, scree::Op::sum);
  const std::size_t most = n_pes * options_.piece_bytes / std::max<std::size_t>(readers, 1);
  rt_.collectively([&] { fill(most + overlap_); });

  // The windows that start in the last `overlap_` bases wait for the next turn.
  const std::size_t windows = std::min(most, undealt_.size() - std::min(undealt_.size(), overlap_));
  const std::uint64_t all_windows = rt_.all_reduce(windows, scree::Op::sum);
  if (all_windows == 0) return std::nullopt;
  dealt_ += all_windows;

  std::vector<Base> pieces;
  std::vector<std::size_t> sizes(n_pes);
  for (std::size_t pe = 0; pe < n_pes && windows > 0; ++pe) {
    const std::size_t begin = windows * pe / n_pes, end = windows * (pe + 1) / n_pes + overlap_;
    pieces.insert(pieces.end(), undealt_.data() + begin, undealt_.data() + end);
    pieces.push_back(kNoBase);
    sizes[pe] = end - begin + 1;
  }
  undealt_.erase(undealt_.begin(), undealt_.begin() + static_cast<std::ptrdiff_t>(windows));
  return rt_.all_to_all(pieces, sizes);
}

}  // namespace io
