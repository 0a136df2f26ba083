#include "io/shared_sequences.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "io/input_path.hpp"
#include "io/unpacking.hpp"

namespace io {
namespace {

/// Collective. If the file cannot be read at all, the PE that then has to deal it out says why.
bool is_plain_text(scree::Runtime& rt, const std::string& path, int reader) {
  bool plain = false;
  try {
    plain = rt.pe() == reader && !is_packed(path) && TextStream(path).is_plain();
  } catch (const app::BadInput&) {
    plain = false;
  }
  return rt.broadcast(plain, reader);
}

/// Returns the start of the first line but one that looks like the name of a FASTQ read of four lines, or
/// npos. Qualities may start with @ too, but then the second line after them has bases.
std::size_t find_read(std::string_view text) {
  constexpr std::size_t kNone = std::string_view::npos;
  for (std::size_t name = 0; (name = text.find("\n@", name)) != kNone;) {
    const std::size_t bases = text.find('\n', ++name);
    const std::size_t plus = bases == kNone ? kNone : text.find('\n', bases + 1);
    if (plus != kNone && text.substr(plus + 1).starts_with('+')) return name;
  }
  return kNone;
}

}  // namespace

/// Only the text before a line can tell for sure what that line is. So the PEs guess at seams, parse from one
/// to the next, and check that each has arrived where the next set out. If one has not, or has met an error,
/// the turn does not count, and one PE parses the rest of the file.
class SharedSequences::SplitFile {
 public:
  /// Collective.
  SplitFile(scree::Runtime& rt, Input input, std::size_t overlap)
      : rt_(rt), input_(std::move(input)), overlap_(overlap) {
    rt.collectively([&] {
      TextStream stream(input_.path);
      std::string head;
      stream.read(head);
      is_fastq_ = head.find('@') < head.find('>');
      next_.offset = stream.mark_bytes();
      file_ = scree::detail::open_input(input_.path);
      if (!file_) throw app::BadInput(input_.path + ": " + system_cause());
    });
  }

  bool has_ended() const { return has_sequences_ && next_.offset == input_.size; }

  /// Collective. Returns this PE's bases after the overlap before them, or nothing if the turn does not
  /// count.
  std::optional<std::vector<Base>> next_turn(std::size_t piece_bytes, std::uint64_t& sequences,
                                             std::uint64_t& letters) {
    std::vector<Base> bases;
    const Report own = rt_.collectively([&] { return try_own_piece(piece_bytes, bases); });
    const std::vector<Report> reports = rt_.all_gather(own);
    if (!std::all_of(reports.begin(), reports.end(), [](const Report& report) { return report.arrived; }))
      return std::nullopt;

    const std::vector<Base> tails = rt_.all_gather(std::span(bases).last(own.tail_size));
    auto tail = tails.begin();
    for (int pe = 0; pe < rt_.n_pes(); ++pe) {
      if (pe == rt_.pe()) bases.insert(bases.begin(), last_bases_.begin(), last_bases_.end());
      last_bases_.insert(last_bases_.end(), tail, tail + reports[pe].tail_size);
      last_bases_.erase(last_bases_.begin(), last_bases_.end() - std::min(overlap_, last_bases_.size()));
      tail += reports[pe].tail_size;
      line_ += reports[pe].lines;
      has_sequences_ |= reports[pe].sequences != 0;
    }
    bases.push_back(kNoBase);
    next_ = reports.back().end;
    sequences += own.sequences;
    letters += own.letters;
    return bases;
  }

  /// Lets the file's reader go on after the last turn that counted.
  void hand_over(SharedSequences& owner) const {
    if (rt_.pe() != input_.reader) return;
    owner.paths_ = {input_.path};
    owner.undealt_ = last_bases_;
    if (has_sequences_) owner.file_.emplace(input_.path, next_.offset, next_.seam, line_);
  }

 private:
  struct Cut {
    std::uint64_t offset = 0;
    Seam seam = Seam::before_record;
  };

  struct Report {
    bool arrived = false;
    Cut end = {};
    std::uint64_t lines = 0, sequences = 0, letters = 0, tail_size = 0;
  };

  std::string read(std::uint64_t offset, std::uint64_t bytes) const {
    return read_exactly(file_, input_.path, offset, std::min(bytes, input_.size - offset));
  }

  /// Guesses at the first seam from `offset` on, which is not 0. A later offset never gives an earlier seam.
  Cut cut_after(std::uint64_t offset) const {
    constexpr std::uint64_t kShortLook = 4096, kLongLook = 16 << 20;
    if (offset >= input_.size) return {input_.size};
    if (!is_fastq_) {
      const std::size_t end = read(offset - 1, kShortLook).find('\n');
      return end == std::string::npos ? Cut{offset, Seam::within_fasta_line}
                                      : Cut{offset + end, Seam::before_fasta_line};
    }
    for (std::uint64_t bytes = kShortLook; bytes <= kLongLook; bytes *= 4) {
      if (const std::size_t name = find_read(read(offset, bytes)); name != std::string::npos)
        return {offset + name};
      if (offset + bytes >= input_.size) return {input_.size};
    }
    throw app::BadInput("no read has four lines");
  }

  Report parse_own_piece(std::size_t piece_bytes, std::vector<Base>& bases) const {
    const std::uint64_t bytes =
        std::min<std::uint64_t>(piece_bytes, (input_.size - next_.offset) / rt_.n_pes() + 1);
    const Cut begin = rt_.pe() == 0 ? next_ : cut_after(next_.offset + bytes * rt_.pe());
    const Cut end = cut_after(next_.offset + bytes * (rt_.pe() + 1));
    std::string text = read(begin.offset, end.offset - begin.offset);
    unify_line_ends(text);

    const bool is_first = rt_.pe() == 0 && !has_sequences_;
    SequenceParser parser =
        is_first ? SequenceParser(input_.path) : SequenceParser(input_.path, begin.seam, 1);
    bases.reserve(overlap_ + text.size() + 1);
    parser.parse(text, bases);
    if (end.offset == input_.size) parser.finish();
    const bool arrived =
        (end.offset == input_.size || parser.is_at(end.seam)) && (!is_first || parser.sequences() != 0);
    return {arrived,           end,
            parser.line() - 1, parser.sequences(),
            parser.letters(),  std::min(overlap_, bases.size())};
  }

  /// An error may come from a wrong guess, and its line is not known here. The reader will meet a real one
  /// again.
  Report try_own_piece(std::size_t piece_bytes, std::vector<Base>& bases) const {
    try {
      return parse_own_piece(piece_bytes, bases);
    } catch (const app::BadInput&) {
      return {};
    }
  }

  scree::Runtime& rt_;
  Input input_;
  std::size_t overlap_;
  Descriptor file_;
  bool is_fastq_ = false;

  // These describe the end of the last turn that counted.
  bool has_sequences_ = false;
  Cut next_;
  std::uint64_t line_ = 1;
  std::vector<Base> last_bases_;
};

SharedSequences::SharedSequences(scree::Runtime& rt, const std::vector<std::string>& paths,
                                 std::size_t window, ReadOptions options)
    : rt_(rt),
      overlap_(window - 1),
      options_(std::move(options)),
      lack_(paths.size() == 1 ? paths[0] + ": the file has no sequences"
                              : "none of the files has a sequence") {
  for (const std::string& path : paths) {
    const std::optional<std::uint64_t> size = common_file_size(rt, split_input_path(path).file);
    const int reader = size ? static_cast<int>(inputs_.size() % rt.n_pes()) : 0;
    inputs_.push_back({path, reader, size && is_plain_text(rt, path, reader) ? *size : 0});
  }
  // A misspelt name should not wait for the files before it.
  rt.collectively([&] {
    for (const Input& input : inputs_) {
      const std::string file = split_input_path(input.path).file;
      if (input.reader == rt.pe() && file != "-" && access(file.c_str(), R_OK) != 0)
        throw app::BadInput(input.path + ": " + system_cause());
    }
  });
  std::reverse(inputs_.begin(), inputs_.end());
}

SharedSequences::~SharedSequences() = default;

std::optional<std::vector<Base>> SharedSequences::next_turn() {
  options_.progress(app::text("reading, ", bases_so_far_ / 1'000'000, " M bases so far"));
  for (;; open_next()) {
    std::optional<std::vector<Base>> piece = split_ ? split_turn() : std::nullopt;
    if (!piece) piece = dealt_turn();
    if (piece) bases_so_far_ += rt_.all_reduce(piece->size(), scree::Op::sum);
    if (!piece && inputs_.empty() && sequences() == 0) throw app::BadInput(lack_);
    if (piece || inputs_.empty()) return piece;
  }
}

/// Opens the next file if the PEs can split it, and otherwise gives out all before the next that they can.
void SharedSequences::open_next() {
  undealt_.clear();
  if (inputs_.back().size != 0) {
    split_ = std::make_unique<SplitFile>(rt_, inputs_.back(), overlap_);
    return inputs_.pop_back();
  }
  for (; !inputs_.empty() && inputs_.back().size == 0; inputs_.pop_back()) {
    if (inputs_.back().reader == rt_.pe()) paths_.push_back(inputs_.back().path);
  }
  std::reverse(paths_.begin(), paths_.end());
}

std::optional<std::vector<Base>> SharedSequences::split_turn() {
  std::optional<std::vector<Base>> piece = split_->next_turn(options_.piece_bytes, sequences_, letters_);
  if (!piece) rt_.collectively([&] { split_->hand_over(*this); });
  if (!piece || split_->has_ended()) split_.reset();
  return piece;
}

void SharedSequences::fill(std::size_t size) {
  while (undealt_.size() < size && !paths_.empty()) {
    if (!file_) file_.emplace(paths_.back(), options_.warn);
    if (file_->read(undealt_)) continue;
    sequences_ += file_->sequences();
    letters_ += file_->letters();
    file_.reset();
    paths_.pop_back();
  }
}

std::optional<std::vector<Base>> SharedSequences::dealt_turn() {
  const std::size_t n_pes = rt_.n_pes(), readers = rt_.all_reduce(paths_.empty() ? 0 : 1, scree::Op::sum);
  const std::size_t most = n_pes * options_.piece_bytes / std::max<std::size_t>(readers, 1);
  rt_.collectively([&] { fill(most + overlap_); });

  // The windows that start in the last `overlap_` bases wait for the next turn.
  const std::size_t windows = std::min(most, undealt_.size() - std::min(undealt_.size(), overlap_));
  const std::uint64_t all_windows = rt_.all_reduce(windows, scree::Op::sum);
  if (all_windows == 0) return std::nullopt;
  dealt_windows_ += all_windows;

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
