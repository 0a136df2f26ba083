// A map keeps every type of key in 64 bits. Its entries round a key up to that anyway.
#include "runtime/python/core/containers.hpp"

namespace scree::python {
namespace {

template <class T>
struct UpdateEntries {
  MapRef<uint64_t, T> map;
  Integers keys;
  Rows<T> values;
  Update how;

  SCREE_FN void operator()(Context<>& ctx, size_t k) const {
    send_update(ctx, how, map, keys[k], *values[k]);
  }
};

template <class T>
struct GetEntries {
  MapRef<uint64_t, T> map;
  Integers keys;
  T* out;
  T missing;

  SCREE_FN void operator()(Context<>& ctx, size_t k) const { ctx.get_into(out + k, map, keys[k], missing); }
};

template <class T>
class TypedMap final : public AnyMap {
 public:
  TypedMap(Runtime& rt, DType key) : key_(key), map_(rt.map<uint64_t, T>()) {}

  Plan update(Operands& operands, Update how, const View& keys, const View& values) override {
    const UpdateEntries<T> body{map_.ref(), operands.keys(keys, key_, operands.nothing()),
                                operands.values<T>(values, keys, {}, operands.nothing()), how};
    return [count = keys.size(), body](Runtime& rt) { rt.for_each(count, body); };
  }

  Plan get(Operands& operands, const View& keys, const View& missing, const View& out) override {
    const T stand_in = operands.scalar<T>(missing);
    const Integers wanted = operands.keys(keys, key_, out);
    const Result<T> result = operands.result<T>(out, keys, {});
    return [count = keys.size(), result,
            body = GetEntries<T>{map_.ref(), wanted, result.data, stand_in}](Runtime& rt) {
      rt.for_each(count, body);
      result.deliver();
    };
  }

  size_t local_size() const override { return map_.local_size(); }

  void copy_entries(uint64_t* keys, void* values) const override {
    auto* value = static_cast<T*>(values);
    for (const MapEntry<uint64_t, T>& entry : map_.local_to_host()) {
      *keys++ = entry.key;
      *value++ = entry.value;
    }
  }

  void clear() override { map_.clear(); }
  void reserve(size_t entries) override { map_.reserve(entries); }

 private:
  DType key_;
  Map<uint64_t, T> map_;
};

}  // namespace

std::unique_ptr<AnyMap> make_map(Runtime& rt, const std::string& key, const std::string& value) {
  DType key_type{};
  with_element_type(key, [&](auto zero) { key_type = DType::of<decltype(zero)>(); });
  std::unique_ptr<AnyMap> map;
  with_element_type(value,
                    [&](auto zero) { map = std::make_unique<TypedMap<decltype(zero)>>(rt, key_type); });
  return map;
}

}  // namespace scree::python
