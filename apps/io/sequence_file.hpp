// Reads the bases of a FASTA or FASTQ file.
#pragma once

#include <vector>

#include "io/base.hpp"
#include "io/lines.hpp"
#include "io/text_stream.hpp"

namespace io {

/// Lines may have any length, and the two formats may follow each other. Throws BadInput that names the line.
class SequenceFile {
 public:
  explicit SequenceFile(const std::string& path) : path_(path), stream_(path) {}

  /// Appends the next stretch to `bases`. False at the end.
  bool read(std::vector<Base>& bases);

  std::uint64_t sequences() const { return sequences_; }
  /// Counts the bases of all sequences, unknown ones included.
  std::uint64_t letters() const { return letters_; }

 private:
  enum class Part { between, fasta_bases, fastq_bases, qualities };

  void take(std::string_view text, std::vector<Base>& bases);
  void start_line(char first, std::vector<Base>& bases);
  void take_bases(std::string_view text, std::vector<Base>& bases);
  void take_qualities(std::string_view text);
  void finish() const;
  Line at(std::uint64_t line) const { return {path_, {}, line}; }

  std::string path_;
  TextStream stream_;
  Part part_ = Part::between;
  bool line_started_ = false, skips_line_ = false;
  std::uint64_t line_ = 1, record_line_ = 0;
  std::uint64_t record_letters_ = 0, record_qualities_ = 0;
  std::uint64_t sequences_ = 0, letters_ = 0;
};

}  // namespace io
