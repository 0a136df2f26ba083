// Declares tables and maps whose element type is chosen at run time.
#pragma once

#include <memory>

#include "runtime/python/core/operands.hpp"

namespace scree::python {

enum class Update { put, add, min, max };

/// This is the epoch of a call whose arguments have passed their checks. Running it is collective.
using Plan = std::function<void(Runtime&)>;

class Container {
 public:
  Container() = default;
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  virtual ~Container() = default;

  /// `places` are a table's indices or a map's keys.
  virtual Plan update(Operands& operands, Update how, const View& places, const View& values) = 0;
};

class AnyTable : public Container {
 public:
  virtual Plan get(Operands& operands, const View& indices, const View& out) = 0;
  /// Returns this PE's rows.
  virtual View local() const = 0;
};

class AnyMap : public Container {
 public:
  virtual Plan get(Operands& operands, const View& keys, const View& missing, const View& out) = 0;
  virtual size_t local_size() const = 0;
  /// Both arrays are on the host, and have local_size() elements.
  virtual void copy_entries(uint64_t* keys, void* values) const = 0;
  virtual void clear() = 0;
  virtual void reserve(size_t entries) = 0;
};

/// Collective. The rows are dealt out to the PEs `page` at a time.
std::unique_ptr<AnyTable> make_table(Runtime& rt, const std::string& dtype, const Shape& shape, size_t page);
/// Collective.
std::unique_ptr<AnyMap> make_map(Runtime& rt, const std::string& key, const std::string& value);

/// Sends one element's update. The branch is the same for a whole loop.
template <class Ref, class T>
SCREE_FN void send_update(Context<>& ctx, Update how, const Ref& ref, uint64_t place, T value) {
  switch (how) {
    case Update::put: return ctx.put(ref, place, value);
    case Update::add: return ctx.add(ref, place, value);
    case Update::min: return ctx.min(ref, place, value);
    case Update::max: return ctx.max(ref, place, value);
  }
}

}  // namespace scree::python
