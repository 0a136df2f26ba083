// Reads the bases of a FASTA or FASTQ file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/base.hpp"
#include "io/lines.hpp"
#include "io/text_stream.hpp"

namespace io {

/// These are the places at which a parser can start without knowing the text before.
enum class Seam { before_record, before_fasta_line, within_fasta_line };

/// Lines may have any length, and the two formats may follow each other. Throws BadInput that names the line.
class SequenceParser {
 public:
  /// Starts at the start of a file.
  explicit SequenceParser(std::string path) : path_(std::move(path)) {}
  /// Starts at a seam that comes after the name of a sequence.
  SequenceParser(std::string path, Seam seam, std::uint64_t line);

  /// Appends the bases of the next stretch of text, whose lines end in LF.
  void parse(std::string_view text, std::vector<Base>& bases);
  /// Returns whether a parser that starts at such a seam would go on from here as this one does.
  bool is_at(Seam seam) const;
  /// Throws unless the file may end here.
  void finish() const;

  std::uint64_t line() const { return line_; }
  std::uint64_t sequences() const { return sequences_; }
  /// Counts the bases of all sequences, unknown ones included.
  std::uint64_t letters() const { return letters_; }

 private:
  enum class Part { between, fasta_bases, fastq_bases, qualities };

  void take(std::string_view text, std::vector<Base>& bases);
  void start_line(char first, std::vector<Base>& bases);
  void take_bases(std::string_view text, std::vector<Base>& bases);
  void take_any_bases(std::string_view text, std::vector<Base>& bases) const;
  void take_qualities(std::string_view text);
  bool is_within_read() const;
  Line at(std::uint64_t line) const { return {path_, {}, line}; }

  std::string path_;
  Part part_ = Part::between;
  bool line_started_ = false, skips_line_ = false;
  std::uint64_t line_ = 1, record_line_ = 0;
  std::uint64_t record_letters_ = 0, record_qualities_ = 0;
  std::uint64_t sequences_ = 0, letters_ = 0;
};

/// Parses a file or a pipe to its end.
class SequenceFile : public SequenceParser {
 public:
  explicit SequenceFile(const std::string& path, const app::Warn& warn = app::warn_on_stderr)
      : SequenceFile(std::make_unique<TextStream>(path, warn)) {}
  /// Starts at a seam of a plain, regular file.
  SequenceFile(const std::string& path, std::uint64_t offset, Seam seam, std::uint64_t line)
      : SequenceParser(path, seam, line), stream_(std::make_unique<TextStream>(path)) {
    stream_->seek(offset);
  }

  /// Appends the next stretch to `bases`. False at the end.
  bool read(std::vector<Base>& bases);

 private:
  explicit SequenceFile(std::unique_ptr<TextStream> stream)
      : SequenceParser(stream->path()), stream_(std::move(stream)) {}

  std::unique_ptr<TextStream> stream_;
};

}  // namespace io
