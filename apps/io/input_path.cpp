#include "io/input_path.hpp"

#include <filesystem>
#include <system_error>

#include "common/failure.hpp"
#include "io/unpacking.hpp"

namespace io {

InputPath split_input_path(const std::string& path) {
  std::error_code error;
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
    const std::string file = path.substr(0, slash);
    const std::filesystem::file_status status = std::filesystem::status(file, error);
    if (exists(status) && !is_directory(status)) return {file, path.substr(slash + 1)};
  }
  return {path, {}};
}

bool input_exists(const std::string& path) {
  const auto [file, member] = split_input_path(path);
  std::error_code error;
  if (member.empty()) return std::filesystem::exists(path, error);
  try {
    return std::filesystem::is_regular_file(file, error) && open_file_or_member(path) != nullptr;
  } catch (const app::BadInput&) {
    return false;
  }
}

std::string format_extension(const std::string& path) {
  std::filesystem::path name = scree::detail::lower_case(path);
  const std::string last = name.extension();
  if (last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst") name.replace_extension();
  return name.extension().string().erase(0, 1);
}

}  // namespace io
