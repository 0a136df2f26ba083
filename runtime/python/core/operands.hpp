// Checks a call's arrays, and brings them into the form that its kernel reads. An array is used where it lies
// if it can be. Nothing here involves another PE, so a bad call can be refused before anything is sent.
#pragma once

#include <functional>

#include <scree/runtime.hpp>

#include "runtime/python/core/view.hpp"

namespace scree::python {

/// These are indices or keys in the backend's memory. A signed one of 32 bits is widened with its sign.
struct Integers {
  const void* data;
  int64_t stride;
  DType dtype;

  SCREE_FN uint64_t operator[](size_t k) const {
    const int64_t at = static_cast<int64_t>(k) * stride;
    if (dtype.bytes == 8) return static_cast<const uint64_t*>(data)[at];
    if (dtype.family == Family::signed_integer) return static_cast<const std::int32_t*>(data)[at];
    return static_cast<const std::uint32_t*>(data)[at];
  }
};

/// These are contiguous rows in the backend's memory. With a stride of 0, one row stands for all.
template <class T>
struct Rows {
  const T* data;
  int64_t stride;

  SCREE_FN const T* operator[](size_t k) const { return data + static_cast<int64_t>(k) * stride; }
};

/// A kernel writes to `data`, and `deliver()` then takes that to the caller's array, if it is elsewhere.
template <class T>
struct Result {
  T* data;
  std::function<void()> deliver;
};

/// Copies a contiguous array from a GPU to one like it. It needs no runtime, since arrays outlive theirs.
void copy_to_host(const View& from, const View& to);

/// What its functions return is good until the next call of the same one. They copy an array that overlaps
/// `written`, which is the memory that the call changes.
class Operands {
 public:
  explicit Operands(Runtime& rt) : rt_(rt), on_gpu_(rt.backend() == Backend::cuda) {}

  Integers indices(const View& given, size_t rows, const View& written);
  Integers keys(const View& given, DType key, const View& written);
  /// Returns a row of this shape for each element of `indices`.
  template <class T>
  Rows<T> values(const View& given, const View& indices, const Shape& row, const View& written);
  template <class T>
  T scalar(const View& given);
  template <class T>
  Result<T> result(const View& out, const View& indices, const Shape& row);

  /// Converts and broadcasts `from` into `to`, which is contiguous. It is complete on return.
  void copy(const View& from, const View& to);

  /// Returns an array that overlaps no other.
  View nothing() const { return {nullptr, DType::of<int>(), on_gpu_, {0}}; }

 private:
  enum Slot { kIndices, kValues, kRows, kResult, kSlots };

  Integers integers(const View& given, const View& written);
  std::optional<std::string> first_outside(const View& given, int64_t least, uint64_t most);
  void require_fit(const View& given, DType type, const char* noun);
  template <class T>
  View staged(const View& given, Slot slot);
  Buffer<std::byte>& room(Slot slot, size_t bytes, bool exactly);
  void download(Slot slot, const View& to) const;

  Runtime& rt_;
  const bool on_gpu_;
  Buffer<std::byte> slots_[kSlots];  // They are kept, because a GPU waits for all its kernels to free memory.
  Buffer<uint64_t> finding_ = rt_.buffer<uint64_t>(2);
};

}  // namespace scree::python
