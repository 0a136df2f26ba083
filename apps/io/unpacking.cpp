#include "io/unpacking.hpp"

#include <sys/stat.h>

#include <optional>
#include <utility>

#include "io/foreign_formats.hpp"
#include "io/input_path.hpp"
#include "runtime/system/descriptor.hpp"

namespace io {
namespace {

using namespace std::string_view_literals;

class FileSource : public ByteSource {
 public:
  explicit FileSource(const std::string& path)
      : ByteSource(path, std::make_shared<Origin>()), file_(scree::detail::open_input(path)) {
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) refuse(scree::detail::system_cause());
    origin()->is_file = path != "-" && S_ISREG(status.st_mode);
  }

  int descriptor() const override { return file_.get(); }

 private:
  std::string read_block() override {
    std::optional<std::string> block = file_.read(kBlockBytes);
    if (!block) refuse(scree::detail::system_cause());
    origin()->bytes_read += block->size();
    return std::move(*block);
  }

  scree::detail::Descriptor file_;
};

/// Returns an empty name for bytes that are not packed.
std::string_view packing_of(ByteSource& source) {
  constexpr struct {
    std::string_view name, signature;
    std::size_t offset = 0;
  } kPackings[] = {{"gzip", "\x1f\x8b"},   {"zip", "PK\x03\x04"},        {"xz", "\xfd\x37zXZ"},
                   {"bzip2", "1AY&SY", 4}, {"bzip2", "\x17rE8P\x90", 4}, {"zstd", "\x28\xb5\x2f\xfd"},
                   {"zstd", "P*M\x18"},    {"tar", "ustar\0"sv, 257},    {"tar", "ustar  \0"sv, 257}};
  const std::string_view start = source.peek();
  for (const auto& [name, signature, offset] : kPackings) {
    if (start.size() > offset && start.substr(offset).starts_with(signature)) return name;
  }
  return {};
}

bool is_archive(std::string_view kind) { return kind == "tar" || kind == "zip"; }

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> source) {
  const std::string_view kind = packing_of(*source);
  if (kind.empty() || is_archive(kind)) return source;
  source = kind == "gzip" ? open_gzip(std::move(source)) : open_compressed(std::move(source), kind);
  if (const std::string_view inner = packing_of(*source); !inner.empty() && !is_archive(inner))
    source->refuse("this is compressed twice, with ", inner, " and then ", kind, "; unpack it first");
  return source;
}

}  // namespace

#ifndef SCREE_LIBARCHIVE
std::unique_ptr<ByteSource> open_compressed(std::unique_ptr<ByteSource> packed, std::string_view kind) {
  packed->refuse("this is packed with ", kind, ", and Scree was built without libarchive; unpack it with `",
                 kind == "zip" ? "unzip" : app::text(kind, kind == "tar" ? " -xf" : " -d"),
                 " FILE`, or install libarchive-dev and build Scree again");
}

std::unique_ptr<ByteSource> open_member(std::unique_ptr<ByteSource> packed, std::string_view kind,
                                        std::string& /*member*/) {
  return open_compressed(std::move(packed), kind);
}
#endif

bool is_packed(const std::string& path) {
  FileSource file(path);
  return !packing_of(file).empty();
}

std::unique_ptr<ByteSource> open_file_or_member(const std::string& path) {
  auto [file, member] = split_input_path(path);
  std::unique_ptr<ByteSource> source;
  while (!source) {
    source = decompressed(std::make_unique<FileSource>(file));
    const std::string_view kind = packing_of(*source);
    if (!is_archive(kind) && !member.empty()) throw app::BadInput(path + ": Not a directory, nor an archive");
    if (kind == "zip" && member.empty()) refuse_foreign_format(file, source->peek());  // A workbook is a zip.
    if (is_archive(kind)) source = open_member(std::move(source), kind, member);
  }
  return source;
}

std::unique_ptr<ByteSource> open_unpacked(const std::string& path) {
  std::unique_ptr<ByteSource> source = decompressed(open_file_or_member(path));
  if (const std::string_view kind = packing_of(*source); !kind.empty()) {
    refuse_foreign_format(source->path(), source->peek());
    source->refuse("this is a ", kind, " archive within an archive; unpack the outer one first");
  }
  return source;
}

}  // namespace io
