// Undoes bzip2, xz, zstd, tar and zip with libarchive. Each reader is given just the one filter or format
// that the first bytes announce, so that it neither guesses nor unpacks further layers.
#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <filesystem>
#include <optional>
#include <span>

#include "io/archive_members.hpp"
#include "io/input_path.hpp"
#include "io/unpacking.hpp"

namespace io {
namespace {

class ArchiveReader : public ByteSource {
 public:
  ArchiveReader(std::unique_ptr<ByteSource> packed, std::string_view kind)
      : ByteSource(packed->path(), packed->origin()), packed_(std::move(packed)), kind_(kind) {
    if (!reader_) throw std::bad_alloc();
    archive* const reader = reader_.get();
    if (kind == "zip") {
      can_seek() ? archive_read_support_format_zip_seekable(reader)
                 : archive_read_support_format_zip_streamable(reader);
    } else if (kind == "tar") {
      archive_read_support_format_tar(reader);
      archive_read_set_options(reader, "read_concatenated_archives");  // This makes it read to the end.
    } else {
      archive_read_support_format_raw(reader);
      archive_read_support_format_empty(reader);
      if (kind == "bzip2") use_filter(archive_read_support_filter_bzip2, ARCHIVE_FILTER_BZIP2);
      if (kind == "xz") use_filter(archive_read_support_filter_xz, ARCHIVE_FILTER_XZ);
      if (kind == "zstd") use_filter(archive_read_support_filter_zstd, ARCHIVE_FILTER_ZSTD);
    }
    if (can_seek()) archive_read_set_seek_callback(reader, seek_packed);
    if (archive_read_open(reader, this, nullptr, read_packed, nullptr) != ARCHIVE_OK) fail();
  }

 protected:
  bool can_seek() const { return origin()->is_file && packed_->descriptor() >= 0; }

  /// Returns null at the end.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (failure_ || (status < ARCHIVE_OK && status != ARCHIVE_WARN)) fail();
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  std::string read_entry() {
    std::string block(kBlockBytes, '\0');
    const la_ssize_t size = archive_read_data(reader_.get(), block.data(), block.size());
    if (failure_ || size < 0) fail();
    block.resize(size);
    return block;
  }

  [[noreturn]] void fail(const char* cause = nullptr) const {
    if (failure_) std::rethrow_exception(failure_);
    if (cause == nullptr) cause = archive_error_string(reader_.get());
    refuse("the ", kind_, " data is truncated or damaged, or cannot be unpacked here",
           cause != nullptr ? app::text(": ", scree::detail::trimmed(cause)) : "");
  }

  std::unique_ptr<ByteSource> packed_;
  std::string_view kind_;
  std::string block_;  // libarchive reads this until it asks for the next.
  std::int64_t bytes_taken_ = 0;
  std::exception_ptr failure_;  // An exception must not pass through libarchive.
  scree::detail::Handle<archive, archive_read_free> reader_{archive_read_new()};

 private:
  /// A libarchive that lacks the filter's library returns a warning, and would start a program in its place.
  void use_filter(int (*support)(archive*), int filter) {
    if (support(reader_.get()) != ARCHIVE_OK)
      refuse("this libarchive was built without ", kind_, "; unpack the file first");
    if (archive_read_append_filter(reader_.get(), filter) != ARCHIVE_OK) fail();
  }

  static la_ssize_t read_packed(archive* /*reader*/, void* data, const void** block) {
    auto& self = *static_cast<ArchiveReader*>(data);
    try {
      *block = (self.block_ = self.packed_->read()).data();
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    self.bytes_taken_ += static_cast<std::int64_t>(self.block_.size());
    return static_cast<la_ssize_t>(self.block_.size());
  }

  static la_int64_t seek_packed(archive* /*reader*/, void* data, la_int64_t offset, int whence) {
    ByteSource& file = *static_cast<ArchiveReader*>(data)->packed_;
    file.forget_block();
    const off_t reached = lseek(file.descriptor(), offset, whence);
    return reached < 0 ? ARCHIVE_FATAL : reached;
  }
};

class Decompressor : public ArchiveReader {
 public:
  Decompressor(std::unique_ptr<ByteSource> packed, std::string_view kind)
      : ArchiveReader(std::move(packed), kind) {
    // libarchive takes data that it cannot start to unpack for an empty file, but keeps the error.
    if (archive_error_string(reader_.get()) != nullptr) fail();
    is_empty_ = next_entry() == nullptr;
  }

 private:
  /// The filter for bzip2 stops without a word at bytes that start no stream.
  std::string read_block() override {
    std::string block = is_empty_ ? "" : read_entry();
    if (block.empty() && (archive_filter_bytes(reader_.get(), -1) < bytes_taken_ || !packed_->read().empty()))
      fail("other bytes follow it");
    return block;
  }

  bool is_empty_ = false;
};

/// A pipe can be read only once, and a large member of a compressed archive should be. So such a member is
/// read as soon as it is met, and the choice is checked when the archive ends.
class ArchiveMember : public ArchiveReader {
 public:
  using ArchiveReader::ArchiveReader;

  /// See open_member(). Returns whether it has stopped at the member.
  bool find(std::string& member) {
    constexpr la_int64_t kCheapBytes = 16 << 20;
    is_named_ = !member.empty();
    const std::string wanted = plain_name(member);
    for (bool is_first = true; next_file();) {
      const std::string& name = names_.back();
      if (is_named_ ? name != wanted : is_companion(name) || candidates_among({name}).empty()) continue;
      const bool is_cheap = origin()->is_file && (can_seek() || archive_entry_size(entry_) < kCheapBytes);
      if (is_named_ || (std::exchange(is_first, false) && !is_cheap)) {
        name_ = name;
        path_ += '/' + name;
        return true;
      }
    }
    if (is_named_) refuse_with(names_, "the archive has no file " + wanted);
    member = only_candidate();
    if (!origin()->is_file)
      refuse_with({&member, 1}, "a piped archive cannot be read twice to find its data");
    return false;
  }

 private:
  static constexpr std::size_t kMaxEntries = 100'000, kMaxNameBytes = 1024;

  static std::string plain_name(std::string name) {
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    std::replace_if(name.begin(), name.end(), is_control, '?');
    return std::filesystem::path(name).lexically_normal().relative_path();
  }

  /// libarchive gives a name in the thread's locale, and gives none if that cannot spell it.
  const char* next_name() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const scree::detail::Handle<std::remove_pointer_t<locale_t>, uselocale> restore(uselocale(utf8));
    entry_ = next_entry();
    const char* name = entry_ != nullptr ? archive_entry_pathname(entry_) : "";
    return name != nullptr ? name : "?";
  }

  bool next_file() {
    for (std::string_view name; name = next_name(), entry_ != nullptr;) {
      if (++entries_ > kMaxEntries || name.size() > kMaxNameBytes) {
        packed_->refuse("the archive has more than ", kMaxEntries, " members, or a name of more than ",
                        kMaxNameBytes, " bytes; unpack it first");
      }
      if (archive_entry_filetype(entry_) != AE_IFREG || archive_entry_hardlink(entry_) != nullptr) continue;
      names_.push_back(plain_name(std::string(name)));
      return true;
    }
    if (kind_ == "tar" &&
        archive_read_header_position(reader_.get()) == archive_filter_bytes(reader_.get(), 0))
      fail("its end mark is missing");
    while (!can_seek() && !packed_->read().empty()) continue;  // A compression's checksum is at its end.
    return false;
  }

  [[noreturn]] void refuse_with(std::span<const std::string> names, const std::string& cause) const {
    constexpr std::size_t kListed = 20;
    if (names.empty()) packed_->refuse("the archive has no files");
    const std::string& archive = packed_->path();
    packed_->refuse(cause, "; choose by a path such as ", archive == "-" ? "/dev/stdin" : archive, '/',
                    names[0], " among: ", scree::detail::joined(names.first(std::min(names.size(), kListed))),
                    names.size() > kListed ? app::text(" and ", names.size() - kListed, " more") : "");
  }

  std::string only_candidate() const {
    const std::vector<std::string> names = candidates_among(names_);
    if (names.empty()) refuse_with(names_, "no file in the archive is named like data");
    if (names.size() > 1)
      refuse_with(names, app::text(names.size(), " files in the archive may be the data"));
    return names[0];
  }

  std::string read_block() override {
    if (archive_entry_is_encrypted(entry_) != 0)
      refuse("this is encrypted; unpack it first, with its password");
    std::string block = read_entry();
    if (!block.empty()) return block;

    while (next_file()) continue;
    if (std::count(names_.begin(), names_.end(), name_) > 1)
      refuse("the archive has several files of this name; unpack it first");
    if (!is_named_) only_candidate();
    const auto lists_vertices = [](const std::string& name) { return format_extension(name) == "v"; };
    if (!origin()->is_file && format_extension(name_) == "e" &&
        std::any_of(names_.begin(), names_.end(), lists_vertices))
      note("the .v file of a piped archive cannot be read too, so vertices without edges are left out");
    return {};
  }

  archive_entry* entry_ = nullptr;
  std::size_t entries_ = 0;
  std::vector<std::string> names_;  // These are the files met so far.
  std::string name_;
  bool is_named_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_compressed(std::unique_ptr<ByteSource> packed, std::string_view kind) {
  return std::make_unique<Decompressor>(std::move(packed), kind);
}

std::unique_ptr<ByteSource> open_member(std::unique_ptr<ByteSource> packed, std::string_view kind,
                                        std::string& member) {
  auto archive = std::make_unique<ArchiveMember>(std::move(packed), kind);
  return archive->find(member) ? std::move(archive) : nullptr;
}

}  // namespace io
