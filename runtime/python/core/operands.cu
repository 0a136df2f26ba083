#include "runtime/python/core/operands.hpp"

#include <algorithm>

namespace scree::python {
namespace {

template <class T>
struct Convert {
  View from;
  T* to;

  SCREE_FN void operator()(size_t j) const { to[j] = from.at<T>(j); }
};

template <class T>
void convert(Runtime& rt, const View& from, T* to) {
  const Convert<T> step{from.merged(), to};
  const size_t size = from.size();
  if (from.on_gpu) return rt.local_for(size, step);
  for (size_t j = 0; j < size; ++j) step(j);
}

struct Bounds {
  int64_t least;
  uint64_t most;
  bool is_signed;  // This is said of the numbers that are tested.

  SCREE_FN bool exclude(uint64_t bits) const {
    if (is_signed && static_cast<int64_t>(bits) < 0) return static_cast<int64_t>(bits) < least;
    return bits > most || (least > 0 && bits < static_cast<uint64_t>(least));
  }
};

/// Leaves the place of the first number that is out of bounds in finding[0].
struct FindOutlier {
  View numbers;
  Bounds bounds;
  uint64_t* finding;

  SCREE_FN void operator()(size_t j) const {
    if (bounds.exclude(numbers.at<uint64_t>(j))) atomic_min(finding, uint64_t{j});
  }
};

struct FetchOutlier {
  View numbers;
  uint64_t* finding;

  SCREE_FN void operator()(size_t /*only*/) const { finding[1] = numbers.at<uint64_t>(finding[0]); }
};

/// Says whether host integers of type T with one stride are all within bounds. This is the usual case, and
/// takes a quarter of the time that View::at() would.
template <class T>
bool are_all_within(const View& numbers, const Bounds& bounds) {
  if (numbers.dtype != DType::of<T>() || numbers.dimensions != 1 || numbers.size() == 0) return false;
  const T* first = static_cast<const T*>(numbers.data);
  T least = *first, most = *first;
  for (int64_t j = 0, size = static_cast<int64_t>(numbers.size()); j < size; ++j) {
    least = std::min(least, first[j * numbers.strides[0]]);
    most = std::max(most, first[j * numbers.strides[0]]);
  }
  return !bounds.exclude(least) && !bounds.exclude(most);
}

void require_integers(const View& given, const char* noun) {
  if (!given.dtype.is_integer() && given.size() != 0)
    throw WrongType(std::string(noun) + " must be integers, not " + given.dtype.name());
}

Shape rows_for(const View& indices, const Shape& row) {
  Shape shape = indices.shape();
  shape.insert(shape.end(), row.begin(), row.end());
  return shape;
}

}  // namespace

Buffer<std::byte>& Operands::room(Slot slot, size_t bytes, bool exactly) {
  constexpr size_t kSmall = 16 << 20;
  Buffer<std::byte>& buffer = slots_[slot];
  if (buffer.size() < bytes || buffer.size() > (exactly ? bytes : std::max(4 * bytes, kSmall))) {
    buffer = {};
    buffer = rt_.buffer<std::byte>(bytes);
  }
  return buffer;
}

/// Returns a contiguous copy of type T in the backend's memory.
template <class T>
View Operands::staged(const View& given, Slot slot) {
  const bool uploads = on_gpu_ && !given.on_gpu;
  Buffer<std::byte>& buffer = room(slot, given.size() * sizeof(T), uploads);
  if (uploads) {
    std::vector<T> converted(given.dtype == DType::of<T>() && given.is_contiguous() ? 0 : given.size());
    if (!converted.empty()) convert(rt_, given, converted.data());
    buffer.from_host(
        {static_cast<const std::byte*>(converted.empty() ? given.data : converted.data()), buffer.size()});
  } else {
    convert(rt_, given, reinterpret_cast<T*>(buffer.data()));
  }
  return {buffer.data(), DType::of<T>(), on_gpu_, given.shape()};
}

void Operands::download(Slot slot, const View& to) const {
  constexpr size_t kStride = 4 << 20;
  auto* target = static_cast<std::byte*>(const_cast<void*>(to.data));
  for (size_t at = 0, bytes = to.size() * to.dtype.bytes; at < bytes; at += kStride) {
    const std::vector<std::byte> part = slots_[slot].to_host(at, std::min(kStride, bytes - at));
    std::copy(part.begin(), part.end(), target + at);
  }
}

std::optional<std::string> Operands::first_outside(const View& given, int64_t least, uint64_t most) {
  const View numbers = given.merged();
  const Bounds bounds{least, most, given.dtype.family == Family::signed_integer};
  const size_t size = given.size();
  uint64_t outlier = 0;
  if (given.on_gpu) {
    finding_.fill(size);
    rt_.local_for(size, FindOutlier{numbers, bounds, finding_.data()});
    if (finding_.to_host()[0] == size) return std::nullopt;
    rt_.local_for(1, FetchOutlier{numbers, finding_.data()});
    outlier = finding_.to_host()[1];
  } else {
    if (are_all_within<int64_t>(numbers, bounds) || are_all_within<uint64_t>(numbers, bounds) ||
        are_all_within<std::int32_t>(numbers, bounds) || are_all_within<std::uint32_t>(numbers, bounds))
      return std::nullopt;
    size_t j = 0;
    while (j < size && !bounds.exclude(numbers.at<uint64_t>(j))) ++j;
    if (j == size) return std::nullopt;
    outlier = numbers.at<uint64_t>(j);
  }
  return bounds.is_signed ? std::to_string(static_cast<int64_t>(outlier)) : std::to_string(outlier);
}

/// Any number converts to floating point. An integer converts to another if it keeps its value.
void Operands::require_fit(const View& given, DType type, const char* noun) {
  if (!type.is_integer() || given.dtype.family == Family::boolean || given.size() == 0) return;
  if (!given.dtype.is_integer())
    throw WrongType(std::string(noun) + "s of " + given.dtype.name() + " do not convert to " + type.name());
  if (given.dtype.family == type.family && given.dtype.bytes <= type.bytes) return;

  const bool is_signed = type.family == Family::signed_integer;
  const uint64_t most = UINT64_MAX >> (64 - 8 * type.bytes + (is_signed ? 1 : 0));
  if (const auto number = first_outside(given, is_signed ? -static_cast<int64_t>(most) - 1 : 0, most))
    throw std::overflow_error(std::string("the ") + noun + ' ' + *number + " does not fit " + type.name());
}

Integers Operands::integers(const View& given, const View& written) {
  const std::optional<int64_t> step = given.step(0, given.dimensions);
  if (given.size() == 0) return {};
  if (step && given.on_gpu == on_gpu_ && given.dtype.bytes >= 4 && !given.overlaps(written))
    return {given.data, *step, given.dtype};
  const View copy = given.dtype.family == Family::signed_integer ? staged<int64_t>(given, kIndices)
                                                                 : staged<uint64_t>(given, kIndices);
  return {copy.data, 1, copy.dtype};
}

Integers Operands::indices(const View& given, size_t rows, const View& written) {
  require_integers(given, "indices");
  if (const auto index = rows == 0 ? first_outside(given, 1, 0) : first_outside(given, 0, rows - 1)) {
    throw std::out_of_range("index " + *index + " is out of range for a table of " + std::to_string(rows) +
                            " rows" +
                            (index->starts_with('-') ? ", as indices do not count from the end" : ""));
  }
  return integers(given, written);
}

Integers Operands::keys(const View& given, DType key, const View& written) {
  require_integers(given, "keys");
  require_fit(given, key, "key");
  return integers(given, written);
}

template <class T>
Rows<T> Operands::values(const View& given, const View& indices, const Shape& row, const View& written) {
  const Shape shape = rows_for(indices, row);
  View all = given.broadcast_to(shape);
  require_fit(given, DType::of<T>(), "value");
  if (all.size() == 0) return {};
  if (given.dtype != DType::of<T>() || given.on_gpu != on_gpu_ || given.overlaps(written))
    all = staged<T>(given, kValues).broadcast_to(shape);

  const size_t split = indices.dimensions;
  const bool repeats_one_row = all.step(0, split) == 0;
  if (repeats_one_row) std::fill_n(all.sizes, split, 1);
  if (!all.step(0, split) || all.step(split, all.dimensions) != 1) all = staged<T>(all, kRows);
  return {static_cast<const T*>(all.data), repeats_one_row ? 0 : all.step(0, split).value_or(0)};
}

template <class T>
T Operands::scalar(const View& given) {
  T value = 0;
  copy(given, {&value, DType::of<T>(), false, {}});
  return value;
}

template <class T>
Result<T> Operands::result(const View& out, const View& indices, const Shape& row) {
  if (out.dtype != DType::of<T>())
    throw WrongType("out has the dtype " + out.dtype.name() + ", not " + DType::of<T>().name());
  if (const Shape shape = rows_for(indices, row); out.shape() != shape)
    throw std::invalid_argument("out has the shape " + shape_text(out.shape()) + ", not " +
                                shape_text(shape));
  if (!out.is_contiguous()) throw std::invalid_argument("out is not contiguous");
  if (out.on_gpu == on_gpu_) return {static_cast<T*>(const_cast<void*>(out.data)), [] {}};
  return {reinterpret_cast<T*>(room(kResult, out.size() * sizeof(T), false).data()),
          [this, out] { download(kResult, out); }};
}

void Operands::copy(const View& from, const View& to) {
  View all = from.broadcast_to(to.shape());
  require_fit(from, to.dtype, "value");
  if (to.size() == 0) return;
  with_element_type(to.dtype.name(), [&](auto zero) {
    using T = decltype(zero);
    if (from.on_gpu && !to.on_gpu) {
      staged<T>(all, kResult);
      return download(kResult, to);
    }
    if (from.on_gpu != to.on_gpu || from.overlaps(to))
      all = staged<T>(from, kValues).broadcast_to(to.shape());
    convert(rt_, all, static_cast<T*>(const_cast<void*>(to.data)));
    if (to.on_gpu) finding_.to_host();  // A copy waits for the kernels before it.
  });
}

void copy_to_host([[maybe_unused]] const View& from, [[maybe_unused]] const View& to) {
#ifdef __CUDACC__
  const cudaError_t status =
      cudaMemcpy(const_cast<void*>(to.data), from.data, to.size() * to.dtype.bytes, cudaMemcpyDeviceToHost);
  if (status != cudaSuccess)
    throw Error(std::string("scree: a copy from the GPU failed: ") + cudaGetErrorString(status));
#endif
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SCREE_OPERANDS_OF(T)                                                                 \
  template Rows<T> Operands::values<T>(const View&, const View&, const Shape&, const View&); \
  template T Operands::scalar<T>(const View&);                                               \
  template Result<T> Operands::result<T>(const View&, const View&, const Shape&)
// NOLINTEND(bugprone-macro-parentheses)
SCREE_OPERANDS_OF(std::int32_t);
SCREE_OPERANDS_OF(int64_t);
SCREE_OPERANDS_OF(std::uint32_t);
SCREE_OPERANDS_OF(uint64_t);
SCREE_OPERANDS_OF(float);
SCREE_OPERANDS_OF(double);

}  // namespace scree::python
