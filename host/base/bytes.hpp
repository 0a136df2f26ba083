// Packs values into the bytes that PEs exchange, and unpacks them.
#pragma once

#include <cstring>

#include "host/base/types.hpp"

namespace scree::detail {

template <class T>
ByteView bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const u8*>(&value), sizeof value};
}

/// This is not inlined, because GCC 12 then warns of an overflow that cannot happen.
[[gnu::noinline]] inline void append(Bytes& to, ByteView more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// Removes a T from the front of `from`.
template <class T>
T take_front(ByteView& from) {
  static_assert(std::is_trivially_copyable_v<T>);
  if (from.size() < sizeof(T)) throw Error("a message from another PE is truncated");
  T value;
  std::memcpy(static_cast<void*>(&value), from.data(), sizeof value);
  from = from.subspan(sizeof value);
  return value;
}

template <class T>
T read_as(ByteView from) {
  return take_front<T>(from);
}

/// Appends bytes with their length, for take_part.
inline void append_part(Bytes& to, ByteView part) {
  append(to, bytes_of(u64{part.size()}));
  append(to, part);
}

inline ByteView take_part(ByteView& from) {
  const auto size = take_front<u64>(from);
  if (from.size() < size) throw Error("a message from another PE is truncated");
  return std::exchange(from, from.subspan(size)).first(size);
}

/// This is one step of FNV-1a, which is the same on every machine.
constexpr u64 hash_step(u64 hash, u64 value) { return (hash ^ value) * 0x100000001b3; }

inline ByteView bytes_in(const std::string& string) {
  return {reinterpret_cast<const u8*>(string.data()), string.size()};
}
inline std::string string_from(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace scree::detail
