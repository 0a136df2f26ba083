// Owns what the operating system has opened.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

namespace scree::detail {

/// A negative number stands for none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  /// Returns false if that fails, which is how network file systems report a lost write.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

  /// Reads `bytes` unless the file ends first, from `offset` if one is given. Returns nothing on an error.
  std::optional<std::string> read(std::size_t bytes, off_t offset = -1) const {
    std::string block(bytes, '\0');
    std::size_t size = 0;
    for (ssize_t got = 1; size < bytes && got > 0; size += got) {
      got = TEMP_FAILURE_RETRY(offset < 0 ? ::read(number_, &block[size], bytes - size)
                                          : pread(number_, &block[size], bytes - size, offset + size));
      if (got < 0) return std::nullopt;
    }
    block.resize(size);
    return block;
  }

 private:
  int number_;
};

/// "-" is standard input.
inline Descriptor open_input(const std::string& path) {
  return Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

/// Says why the last system call failed.
inline std::string system_cause() { return std::generic_category().message(errno); }

}  // namespace scree::detail
