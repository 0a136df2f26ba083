// The name of this PE's node, which changes if something moves the process.
#pragma once

#include "runtime/system/process_limits.hpp"

namespace scree::detail {

class NodeName {
 public:
  /// `configured` is Config::node. If it came from SCREE_NODE, the name follows that variable.
  explicit NodeName(const std::string& configured) {
    if (configured != variable()) given_ = configured;
  }

  /// An empty name gives the choice back to the variable and the host name.
  void give(const std::string& name) { given_ = name; }

  /// Asks for the host name only if `thorough`, or a tenth of a second after the last time.
  std::string_view now(bool thorough) {
    if (!given_.empty()) return given_;
    if (const std::string_view name = variable(); !name.empty()) return name;
    if (const auto now = Clock::now(); thorough || now - asked_ > std::chrono::milliseconds(100)) {
      host_ = host_name();
      asked_ = now;
    }
    return host_;
  }

 private:
  static std::string_view variable() {
    const char* value = std::getenv("SCREE_NODE");
    return value != nullptr ? value : "";
  }

  std::string given_, host_;
  Clock::time_point asked_;
};

}  // namespace scree::detail
