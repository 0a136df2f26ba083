// Gives named vertices their ids. A PE numbers the names in its own edges as it meets them. Then a sample
// sort ranks them among all PEs' names, so no PE holds all of them and the ids do not depend on the PEs.
#pragma once

#include "io/graph_file.hpp"

namespace io {

class VertexNames {
 public:
  static constexpr std::size_t kMaxBytes = 1 << 16;

  /// Returns this PE's own number for the name.
  std::uint32_t number(std::string_view name);

  /// Collective. Replaces those numbers in the graph with ids, and gives it this PE's share of the names.
  void rank(scree::Runtime& rt, GraphFile& graph) &&;

 private:
  /// With part of the hash in its slot, a search reads no name but the one that it finds.
  struct Slot {
    std::uint32_t hash = 0, number = UINT32_MAX;
  };

  Slot& find(std::uint32_t hash, std::string_view name);

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::vector<std::string> names_;
};

/// Collective. Warns of names that may be damage: NA and the like, a few words among many numbers, or
/// two spellings of one name.
void doubt_names(scree::Runtime& rt, const std::string& path, const VertexSet& vertices,
                 const app::Warn& warn);

/// Whole numbers come first, by their values, and then the other names by their bytes.
bool is_before(const std::string& name, const std::string& other);

}  // namespace io
