#include "io/sequence_file.hpp"

#include <algorithm>
#include <array>
#include <span>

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

/// Turns letters into bases in place, and returns whether all were A, C, G or T. Bits 1 to 3 tell those apart
/// in either case, so the loop needs no table, and the compiler can use vectors.
bool convert_plain_letters(std::span<Base> letters) {
  Base strays = 0;
  for (Base& letter : letters) {
    const Base lower = letter | 0x20;
    strays |= std::min(std::min<Base>(lower ^ 'a', lower ^ 'c'), std::min<Base>(lower ^ 'g', lower ^ 't'));
    letter = (letter >> 1 ^ letter >> 2) & 3;
  }
  return strays == 0;
}

}  // namespace

SequenceParser::SequenceParser(std::string path, Seam seam, std::uint64_t line)
    : path_(std::move(path)),
      part_(seam == Seam::before_record ? Part::between : Part::fasta_bases),
      line_started_(seam == Seam::within_fasta_line),
      line_(line) {}

void SequenceParser::parse(std::string_view text, std::vector<Base>& bases) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    if (!line.empty()) take(line, bases);
    if (end == text.size()) break;
    text.remove_prefix(end + 1);
    ++line_;
    line_started_ = false;
  }
}

bool SequenceParser::is_at(Seam seam) const {
  if (seam == Seam::within_fasta_line) return part_ == Part::fasta_bases && line_started_ && !skips_line_;
  return !line_started_ && (part_ == Part::fasta_bases) == (seam == Seam::before_fasta_line) &&
         !is_within_read();
}

/// Takes a line, or as much of it as a block has.
void SequenceParser::take(std::string_view text, std::vector<Base>& bases) {
  if (!std::exchange(line_started_, true)) start_line(text[0], bases);
  if (skips_line_) return;
  if (part_ == Part::qualities) {
    take_qualities(text);
  } else {
    take_bases(text, bases);
  }
}

void SequenceParser::start_line(char first, std::vector<Base>& bases) {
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

void SequenceParser::take_bases(std::string_view text, std::vector<Base>& bases) {
  const std::size_t before = bases.size();
  const auto* letters = reinterpret_cast<const Base*>(text.data());
  bases.insert(bases.end(), letters, letters + text.size());
  if (!convert_plain_letters(std::span(bases).subspan(before))) {
    bases.resize(before);
    take_any_bases(text, bases);
  }
  record_letters_ += bases.size() - before;
  letters_ += bases.size() - before;
}

void SequenceParser::take_any_bases(std::string_view text, std::vector<Base>& bases) const {
  for (const char& letter : text) {
    const Base base = kMeanings[static_cast<unsigned char>(letter)];
    if (base == kForeign) {
      at(line_).refuse("the first character of ", excerpt({&letter, std::to_address(text.end())}),
                       " is not a base of DNA or RNA");
    }
    if (base != kSpacing) bases.push_back(base);
  }
}

void SequenceParser::take_qualities(std::string_view text) {
  record_qualities_ += text.size();
  if (record_qualities_ > record_letters_)
    at(record_line_).refuse("the read has ", record_letters_, " bases, but not as many qualities");
}

bool SequenceParser::is_within_read() const {
  return part_ == Part::fastq_bases || (part_ == Part::qualities && record_qualities_ < record_letters_);
}

void SequenceParser::finish() const {
  if (is_within_read()) at(record_line_).refuse("the file ends in the middle of this read");
}

bool SequenceFile::read(std::vector<Base>& bases) {
  std::string block;
  if (!stream_->read(block)) {
    finish();
    return false;
  }
  parse(block, bases);
  return true;
}

}  // namespace io
