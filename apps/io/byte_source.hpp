// Defines a layer of an input: the file itself, or what is packed in the layer beneath.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/failure.hpp"

namespace io {

class ByteSource {
 public:
  static constexpr std::size_t kBlockBytes = 1 << 16;

  /// The layers of one input share this.
  struct Origin {
    bool is_file = false;  // A pipe cannot be read twice.
    std::atomic<std::uint64_t> bytes_read = 0;
    std::vector<std::string> findings;  // A layer adds its own when it has ended, after those beneath it.
  };

  ByteSource(std::string path, std::shared_ptr<Origin> origin)
      : path_(std::move(path)), origin_(std::move(origin)) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  const std::string& path() const { return path_; }
  const std::shared_ptr<Origin>& origin() const { return origin_; }

  /// Returns at least kBlockBytes unless the bytes end, and none at the end. Throws BadInput.
  std::string read() {
    peek();
    return std::exchange(ahead_, {});
  }

  /// Returns what read() will.
  const std::string& peek() {
    if (!ahead_.empty() || has_ended_) return ahead_;
    ahead_ = read_block();
    has_ended_ = ahead_.empty();
    limit_expansion();
    return ahead_;
  }

  /// Only a file that is not packed has a descriptor. Others return -1.
  virtual int descriptor() const { return -1; }
  /// Call this after moving the descriptor's offset.
  void forget_block() {
    ahead_.clear();
    has_ended_ = false;
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    throw app::BadInput(app::text(path_, ": ", cause...));
  }

 protected:
  virtual std::string read_block() = 0;
  void note(const std::string& finding) { origin_->findings.push_back(path_ + ": " + finding); }

  std::string path_;

 private:
  void limit_expansion();

  std::shared_ptr<Origin> origin_;
  std::string ahead_;
  std::uint64_t bytes_given_ = 0, repeated_bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace io
