// Loads hwloc's picture of this machine or of a saved one.
#include <hwloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "runtime/system/descriptor.hpp"
#include "tools/topo/discover/sources.hpp"

namespace scree::detail::topo {
namespace {

HwlocTree unloaded_tree() {
  hwloc_topology_t tree = nullptr;
  if (hwloc_topology_init(&tree) != 0) throw Error("hwloc could not start");
  hwloc_topology_set_io_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  return {tree, hwloc_topology_destroy};
}

bool load_document(const HwlocTree& tree, const std::string& document) {
  const int bytes = static_cast<int>(document.size() + 1);
  return hwloc_topology_set_xmlbuffer(tree.get(), document.c_str(), bytes) == 0 &&
         hwloc_topology_load(tree.get()) == 0;
}

/// Returns what hwloc has against a document, if anything. It gives its reasons only on standard error, and
/// meets some contradictions with an assertion, so a child process goes first.
std::optional<std::string> objection_to(const std::string& document) {
  constexpr std::string_view kLoaded = "\nloaded";
  const Descriptor log(memfd_create("hwloc", MFD_CLOEXEC));
  const pid_t child = log ? fork() : -1;
  if (child == -1) throw Error(text("cannot start a process to read the XML: ", system_cause()));
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(log.get(), STDERR_FILENO);
    setenv("HWLOC_XML_VERBOSE", "1", 1);
    const HwlocTree tree = unloaded_tree();
    // The verdict goes in the log, because there is no exit status where SIGCHLD came ignored.
    _exit(load_document(tree, document) && write(log.get(), kLoaded.data(), kLoaded.size()) > 0 ? 0 : 1);
  }
  waitpid(child, nullptr, 0);
  constexpr off_t kTail = 300;
  const std::string said =
      log.read(kTail, std::max<off_t>(0, lseek(log.get(), 0, SEEK_END) - kTail)).value_or("");
  if (said.ends_with(kLoaded)) return std::nullopt;
  return std::string(trimmed(printable(said)));
}

/// Returns "3.0" for <topology version="3.0">.
std::string_view format_version(std::string_view root) {
  const std::string_view tag = root.substr(0, root.find('>'));
  const std::string_view value = tag.substr(tag.find_first_of("\"'") + 1);
  return value.substr(0, value.find_first_not_of("0123456789."));
}

/// hwloc refuses an unknown type of object without saying so.
void refuse_unknown_types(const TextFile& file, std::string_view rest) {
  constexpr std::string_view kStart = "<object type=\"";
  for (std::size_t at = 0; (at = rest.find(kStart)) != std::string_view::npos;) {
    rest.remove_prefix(at + kStart.size());
    const std::string name(rest.substr(0, rest.find('"')));
    hwloc_obj_type_t type{};
    if (hwloc_type_sscanf(name.c_str(), &type, nullptr, 0) != 0)
      file.fail(rest, "the installed hwloc " HWLOC_VERSION " knows no object of type ", excerpt(name));
  }
}

}  // namespace

HwlocTree load_this_machine() {
  HwlocTree tree = unloaded_tree();
  // These start drivers or call X servers, to find what NVML tells anyway.
  for (const char* component : {"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"})
    hwloc_topology_set_components(tree.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
  if (hwloc_topology_load(tree.get()) != 0)
    throw Error(text("hwloc could not survey this machine: ", system_cause()));
  return tree;
}

HwlocTree load_xml(const TextFile& file, std::string_view xml) {
  const std::string_view root = root_element(file, xml);
  if (!root.starts_with("<topology"))
    file.fail(root, "this XML is not hwloc's, which starts with <topology>; `lstopo FILE.xml` writes that");
  // The file's own prologue may name an encoding that it no longer has.
  const std::string document = text(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n", root, '\n');

  const std::optional<std::string> objection = objection_to(document);
  HwlocTree tree = unloaded_tree();
  if (!objection && load_document(tree, document)) return tree;
  const std::string_view version = format_version(root);
  if (std::atoi(std::string(version.substr(0, 4)).c_str()) > HWLOC_VERSION_MAJOR) {
    file.fail(root, "the installed hwloc " HWLOC_VERSION " is too old for XML of version ", version,
              "; install a newer one, or save the file with `lstopo --export-xml-flags v2`");
  }
  refuse_unknown_types(file, root);
  const std::string reason = objection.value_or("");
  file.fail(root, "hwloc " HWLOC_VERSION " cannot load this topology", reason.empty() ? "" : ": ", reason);
}

}  // namespace scree::detail::topo
