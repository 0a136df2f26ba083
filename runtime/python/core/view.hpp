// Describes an array of the caller's, of any type of number and with any strides, to the host and to kernels.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <scree/atomic.hpp>

namespace scree::python {

using std::int64_t;
using std::size_t;
using std::uint64_t;
using Shape = std::vector<size_t>;

/// Python gets this as a TypeError.
struct WrongType : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The values are DLPack's codes.
enum class Family : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  real = 2,
  bfloat = 4,
  boolean = 6
};

struct DType {
  Family family;
  std::uint8_t bytes;

  template <class T>
  static constexpr DType of() {
    const Family integer = std::is_signed_v<T> ? Family::signed_integer : Family::unsigned_integer;
    return {std::is_floating_point_v<T> ? Family::real : integer, sizeof(T)};
  }
  bool operator==(const DType&) const = default;

  bool is_integer() const { return family == Family::signed_integer || family == Family::unsigned_integer; }
  /// Returns NumPy's name for it.
  std::string name() const;
};

/// Calls `visit(T{})` for the element type with this name. These are the types that have atomic operations.
template <class Visit>
void with_element_type(const std::string& name, const Visit& visit) {
  const auto visit_named = [&](auto... zeros) {
    return ((DType::of<decltype(zeros)>().name() == name && (visit(zeros), true)) || ...);
  };
  if (!visit_named(std::int32_t{}, int64_t{}, std::uint32_t{}, uint64_t{}, float{}, double{}))
    throw WrongType("the dtype is " + name + ", not float32, float64, or an integer of 32 or 64 bits");
}

std::string shape_text(const Shape& shape);

struct View {
  static constexpr size_t kMostDimensions = 8;

  /// Without `element_strides`, the elements are contiguous in C's order.
  View(const void* elements, DType type, bool is_on_gpu, const Shape& extents,
       const int64_t* element_strides = nullptr);

  Shape shape() const { return {sizes, sizes + dimensions}; }
  size_t size() const;
  bool overlaps(const View& other) const;

  /// Repeats it as NumPy would, or throws.
  View broadcast_to(const Shape& wanted) const;
  /// Returns the one stride that walks through these dimensions, if there is one.
  std::optional<int64_t> step(size_t first, size_t end) const;
  bool is_contiguous() const { return size() == 0 || step(0, dimensions) == 1; }
  /// Returns the same elements in as few dimensions as can be, which spares at() its divisions.
  View merged() const;

  /// Returns element `j` in C's order, converted.
  template <class T>
  SCREE_FN T at(size_t j) const {
    int64_t offset = 0;
    for (size_t d = kMostDimensions - 1; dimensions > 1 && d > 0; --d) {
      if (d >= dimensions) continue;
      offset += static_cast<int64_t>(j % sizes[d]) * strides[d];
      j /= sizes[d];
    }
    offset += static_cast<int64_t>(j) * strides[0];
    switch (dtype.family) {
      case Family::real:
        if (dtype.bytes == 2) return static_cast<T>(from_half(load<std::uint16_t, std::uint32_t>(offset)));
        return dtype.bytes == 4 ? load<float, T>(offset) : load<double, T>(offset);
      case Family::bfloat: return static_cast<T>(from_bits(load<std::uint16_t, std::uint32_t>(offset) << 16));
      case Family::signed_integer:
        return integer_at<T, int64_t, std::int32_t, std::int16_t, std::int8_t>(offset);
      default: return integer_at<T, uint64_t, std::uint32_t, std::uint16_t, std::uint8_t>(offset);
    }
  }

  const void* data;
  DType dtype;
  bool on_gpu;
  size_t dimensions;
  size_t sizes[kMostDimensions] = {};
  int64_t strides[kMostDimensions] = {};

 private:
  template <class Stored, class T>
  SCREE_FN T load(int64_t offset) const {
    return static_cast<T>(static_cast<const Stored*>(data)[offset]);  // NOLINT(bugprone-signed-char-misuse)
  }

  template <class T, class Of8, class Of4, class Of2, class Of1>
  SCREE_FN T integer_at(int64_t offset) const {
    if (dtype.bytes == 8) return load<Of8, T>(offset);
    if (dtype.bytes == 4) return load<Of4, T>(offset);
    return dtype.bytes == 2 ? load<Of2, T>(offset) : load<Of1, T>(offset);
  }

  static SCREE_FN float from_bits(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  /// A half has a sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
  static SCREE_FN float from_half(std::uint32_t bits) {
    const std::uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude = exponent == 0
                                ? static_cast<float>(fraction) * 0x1p-24F
                                : from_bits((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
    return bits >> 15 != 0 ? -magnitude : magnitude;
  }
};

}  // namespace scree::python
