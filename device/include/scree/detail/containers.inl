// This file has the bodies of the calls in context.hpp that take a map or a bag. A GPU applies those for its
// own PE on the spot if it can, and otherwise sends them like any others.

namespace scree::detail {

template <class K, class T>
SCREE_INLINE Head kind_on_map(Opcode op, const MapRef<K, T>& map) {
  return Head(op, scalar_of<T>(), EntryShape::of_map<K, T>().payload_bytes(op), view_of(map).id);
}

template <Ring kRing, class... Handlers>
template <Opcode kOp, class K, class T>
SCREE_INLINE void BasicContext<kRing, Handlers...>::update(const MapRef<K, T>& map, const WordsOf<K>& key,
                                                           const T& value) const {
  const Reconverge lanes;
  if (!sender().admits(on_map(kOp), view_of(map).id)) return;
  if constexpr (std::is_floating_point_v<T> && (kOp == Opcode::min || kOp == Opcode::max)) {
    if (value != value) return;  // NOLINT(misc-redundant-expression): a new key must not start as a NaN
  }
  const Head kind = kind_on_map(on_map(kOp), map);
  const auto pe = owner_of_hash(hash_of_key(key), view_of(map).n_pes);
  const auto payload = join_words(key, pack(value));
#ifdef __CUDA_ARCH__
  if (sender().reaches_directly(pe)) {
    ContainerAccess access;
    access.prepare(view_of(map).table, kind.opcode(), payload.at);
    if (access.update()) return sender().tally(kind.payload_bytes());
  }
#endif
  sender().post_to(kind, pe, payload);
}

template <Ring kRing, class... Handlers>
template <class K, class T, class Key, class V>
SCREE_INLINE void BasicContext<kRing, Handlers...>::get_into(T* dst, const MapRef<K, T>& map,
                                                             const Key& given, const V& missing) const {
  const Reconverge lanes;
  if (!sender().admits(Opcode::map_get, view_of(map).id) || !admits_destination(Opcode::map_get, dst)) return;
  const WordsOf<K> key = words_of(map, given);
  const Head kind = kind_on_map(kRing == Ring::send ? Opcode::map_get : Opcode::handler_map_get, map);
  const auto pe = owner_of_hash(hash_of_key(key), view_of(map).n_pes);
  const auto payload =
      join_words(join_words(key, Words<1>{{address_from(dst)}}), pack(converted<T>(missing)));
#ifdef __CUDA_ARCH__
  if (sender().reaches_directly(pe)) {
    ContainerAccess access;
    access.prepare(view_of(map).table, kind.opcode(), payload.at);
    if (access.look_up()) {
      for (u32 k = 0; k < words_for(sizeof(T)); ++k) store_word(dst, sizeof(T), k, access.value(k));
      return sender().tally(kind.payload_bytes());
    }
  }
#endif
  sender().post_to(kind, pe, payload);
}

template <Ring kRing, class... Handlers>
template <class T, class V>
SCREE_INLINE void BasicContext<kRing, Handlers...>::push(const BagRef<T>& bag, int pe, const V& v) const {
  const Reconverge lanes;
  if (!admits_pe(Opcode::push, pe) || !sender().admits(Opcode::push, view_of(bag).id)) return;
  const auto payload = pack(converted<T>(v));
#ifdef __CUDA_ARCH__
  if (sender().reaches_directly(pe)) {
    ContainerAccess access;
    access.prepare(view_of(bag).table, Opcode::push, payload.at);
    if (access.push()) return sender().tally(sizeof(T));
  }
#endif
  sender().post_to(Head(Opcode::push, scalar_of<T>(), sizeof(T), view_of(bag).id), pe, payload);
}

}  // namespace scree::detail
