#include "io/sequence_file.hpp"

#include <algorithm>
#include <array>

namespace io {
namespace {

constexpr Base kSpacing = 5, kForeign = 6;

constexpr std::array<Base, 256> kMeanings = [] {
  std::array<Base, 256> meanings{};
  meanings.fill(kForeign);
  const auto mean = [&](std::string_view letters, Base base) {
    for (const unsigned char letter : letters) meanings[letter] = base;
  };
  mean("Aa", 0);
  mean("Cc", 1);
  mean("Gg", 2);
  mean("TtUu", 3);
  mean("NRYSWKMBDHVXnryswkmbdhvx-.*", kNoBase);
  mean(" \t", kSpacing);
  return meanings;
}();

}  // namespace

bool SequenceFile::read(std::vector<Base>& bases) {
  std::string block;
  if (!stream_.read(block)) {
    finish();
    return false;
  }
  for (std::string_view rest = block; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    const std::string_view text = trimmed(rest.substr(0, end));
    if (!text.empty()) take(text, bases);
    if (end == rest.size()) break;
    rest.remove_prefix(end + 1);
    ++line_;
    line_started_ = false;
  }
  return true;
}

/// Takes a line, or as much of it as a block has.
void SequenceFile::take(std::string_view text, std::vector<Base>& bases) {
  if (!std::exchange(line_started_, true)) start_line(text[0], bases);
  if (skips_line_) return;
  if (part_ == Part::qualities) {
    take_qualities(text);
  } else {
    take_bases(text, bases);
  }
}

void SequenceFile::start_line(char first, std::vector<Base>& bases) {
  // Qualities may start with any character, so only their number shows where they end.
  if (part_ == Part::qualities && record_qualities_ == record_letters_) part_ = Part::between;
  const bool may_start_record = part_ == Part::between || part_ == Part::fasta_bases;
  skips_line_ = true;

  if (may_start_record && (first == '>' || first == '@')) {
    part_ = first == '>' ? Part::fasta_bases : Part::fastq_bases;
    record_line_ = line_;
    record_letters_ = record_qualities_ = 0;
    ++sequences_;
    bases.push_back(kNoBase);
  } else if (part_ == Part::fastq_bases && first == '+') {
    part_ = Part::qualities;
  } else if (part_ == Part::fastq_bases && first == '@') {
    at(line_).refuse("the read at line ", record_line_, " has no \"+\" line");
  } else if (!may_start_record || (first != ';' && first != '#')) {
    if (part_ == Part::between) at(line_).refuse("expected a name after > (FASTA) or @ (FASTQ)");
    skips_line_ = false;
  }
}

void SequenceFile::take_bases(std::string_view text, std::vector<Base>& bases) {
  const std::size_t before = bases.size();
  for (const char& letter : text) {
    const Base base = kMeanings[static_cast<unsigned char>(letter)];
    if (base == kForeign) {
      at(line_).refuse("the first character of ", excerpt({&letter, std::to_address(text.end())}),
                       " is not a base of DNA or RNA");
    }
    if (base != kSpacing) bases.push_back(base);
  }
  record_letters_ += bases.size() - before;
  letters_ += bases.size() - before;
}

void SequenceFile::take_qualities(std::string_view text) {
  record_qualities_ += text.size();
  if (record_qualities_ > record_letters_)
    at(record_line_).refuse("the read has ", record_letters_, " bases, but not as many qualities");
}

void SequenceFile::finish() const {
  if (sequences_ == 0) throw app::BadInput(path_ + ": the file has no sequences");
  if (part_ == Part::fastq_bases || (part_ == Part::qualities && record_qualities_ < record_letters_))
    at(record_line_).refuse("the file ends in the middle of this read");
}

}  // namespace io
