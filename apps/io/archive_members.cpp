#include "io/archive_members.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "io/input_path.hpp"

namespace io {
namespace {

bool file_name_matches(const std::string& name, const char* pattern) {
  return fnmatch(pattern, name.c_str() + (name.rfind('/') + 1), FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

bool is_never_data(const std::string& name) {
  return ("/" + name).find("/__MACOSX/") != std::string::npos ||
         file_name_matches(name, "@(.|readme|md5sum|sha256sum)*") ||
         file_name_matches(name, "@(licen[cs]e|copying|citation|changelog)?(.txt)") ||
         file_name_matches(name, "*.@(md|rst|htm|html|pdf|bib|png|jpg|jpeg|gif|svg|md5|fai|gzi)");
}

}  // namespace

bool is_companion(const std::string& name) {
  const std::filesystem::path path = name;
  const std::string extension = format_extension(name), folder = path.parent_path().filename();
  return file_name_matches(name, "@(meta|ent|rel).*") || extension == "v" ||
         file_name_matches(name, "*@(.properties|-BFS|-CDLP|-LCC|-PR|-SSSP|-WCC)") ||
         ((extension == "mtx" || extension == "txt") && path.filename().string().starts_with(folder + '_'));
}

std::vector<std::string> candidates_among(std::vector<std::string> names) {
  std::erase_if(names, is_never_data);
  const auto has_companions = [](const std::string& name) {
    const std::string extension = format_extension(name);
    return (extension == "mtx" || extension == "e" || file_name_matches(name, "out.*")) &&
           !is_companion(name);
  };
  if (std::any_of(names.begin(), names.end(), has_companions)) std::erase_if(names, is_companion);
  return names;
}

}  // namespace io
