#include "runtime/python/core/view.hpp"

#include <algorithm>
#include <numeric>

namespace scree::python {
namespace {

/// Returns the address of the lowest element, and that after the highest.
std::pair<std::intptr_t, std::intptr_t> extent_of(const View& view) {
  std::intptr_t low = reinterpret_cast<std::intptr_t>(view.data), high = low + view.dtype.bytes;
  for (size_t d = 0; d < view.dimensions; ++d)
    (view.strides[d] < 0 ? low : high) +=
        static_cast<int64_t>(view.sizes[d] - 1) * view.strides[d] * view.dtype.bytes;
  return {low, high};
}

}  // namespace

std::string DType::name() const {
  if (family == Family::boolean) return "bool";
  const char* stem = is_integer() ? (family == Family::signed_integer ? "int" : "uint")
                                  : (family == Family::real ? "float" : "bfloat");
  return stem + std::to_string(8 * bytes);
}

std::string shape_text(const Shape& shape) {
  std::string text = "(";
  for (const size_t size : shape) text.append(text.size() > 1 ? ", " : "").append(std::to_string(size));
  return text + (shape.size() == 1 ? ",)" : ")");
}

View::View(const void* elements, DType type, bool is_on_gpu, const Shape& extents,
           const int64_t* element_strides)
    : data(elements), dtype(type), on_gpu(is_on_gpu), dimensions(extents.size()) {
  if (dimensions > kMostDimensions) {
    throw std::invalid_argument("the shape " + shape_text(extents) + " has more than " +
                                std::to_string(kMostDimensions) + " dimensions");
  }
  for (size_t d = dimensions, below = 1; d-- > 0; below *= sizes[d]) {
    sizes[d] = extents[d];
    strides[d] = element_strides != nullptr ? element_strides[d] : static_cast<int64_t>(below);
  }
}

size_t View::size() const { return std::accumulate(sizes, sizes + dimensions, size_t{1}, std::multiplies()); }

bool View::overlaps(const View& other) const {
  if (size() == 0 || other.size() == 0 || on_gpu != other.on_gpu) return false;
  const auto own = extent_of(*this), others = extent_of(other);
  return own.first < others.second && others.first < own.second;
}

View View::broadcast_to(const Shape& wanted) const {
  View repeated(data, dtype, on_gpu, wanted);
  std::fill_n(repeated.strides, wanted.size(), 0);
  for (size_t d = dimensions, to = wanted.size(); d-- > 0; to -= to > 0 ? 1 : 0) {
    if (sizes[d] == 1) continue;
    if (to == 0 || sizes[d] != wanted[to - 1]) {
      throw std::invalid_argument("the values have the shape " + shape_text(shape()) +
                                  ", which cannot be broadcast to " + shape_text(wanted));
    }
    repeated.strides[to - 1] = strides[d];
  }
  return repeated;
}

std::optional<int64_t> View::step(size_t first, size_t end) const {
  const View part = View(data, dtype, on_gpu, {sizes + first, sizes + end}, strides + first).merged();
  if (part.dimensions > 1) return std::nullopt;
  return part.dimensions == 0 ? 1 : part.strides[0];
}

View View::merged() const {
  View few = *this;
  few.dimensions = 0;
  for (size_t d = 0; d < dimensions; ++d) {
    if (sizes[d] == 1) continue;
    const bool continues =
        few.dimensions > 0 && few.strides[few.dimensions - 1] == strides[d] * static_cast<int64_t>(sizes[d]);
    if (!continues) few.sizes[few.dimensions++] = 1;
    few.sizes[few.dimensions - 1] *= sizes[d];
    few.strides[few.dimensions - 1] = strides[d];
  }
  return few;
}

}  // namespace scree::python
