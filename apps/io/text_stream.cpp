#include "io/text_stream.hpp"

#include <utility>

#include "io/foreign_formats.hpp"
#include "io/unpacking.hpp"

namespace io {

TextStream::TextStream(const std::string& path, app::Warn warn)
    : source_(open_unpacked(path)), warn_(std::move(warn)) {
  const std::string block = source_->read();
  std::string_view start = block;
  decoder_.emplace(start);
  mark_bytes_ = block.size() - start.size();
  decode(start, ahead_);

  refuse_foreign_format(source_->path(), ahead_);
  if (ahead_.find('\0') < ahead_.find('\n'))
    throw app::BadInput(source_->path() +
                        ":1: a NUL byte: this is not text, or it is UTF-16 without a byte-order mark");
}

void TextStream::decode(std::string_view bytes, std::string& text) {
  if (const std::string flaw = decoder_->append(bytes, text); !flaw.empty()) source_->refuse(flaw);
}

bool TextStream::read(std::string& text) {
  if (!ahead_.empty()) {
    text += std::exchange(ahead_, {});
    return true;
  }
  const std::string bytes = source_->read();
  decode(bytes, text);
  if (!bytes.empty()) return true;
  for (const std::string& finding : std::exchange(source_->origin()->findings, {})) warn_(finding);
  return false;
}

void TextStream::seek(std::uint64_t offset) {
  if (lseek(source_->descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0) source_->refuse(system_cause());
  source_->forget_block();
  ahead_.clear();
  std::string_view no_mark;
  decoder_.emplace(no_mark);  // It must forget a CR at the end of the last block.
}

}  // namespace io
