// Machines for the tests, as the files that users would have of them.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>

#include "host/base/text.hpp"
#include "tools/topo/discover/discovery.hpp"

namespace scree::detail::topo {

#define EXPECT_HAS(whole, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, whole)

inline Topology machine_in(std::string_view content) { return read_topology(TextFile("file", content)); }

/// The message with which `content` is refused.
inline std::string refusal_of(std::string_view content) {
  try {
    machine_in(content);
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was read";
}

inline std::string replaced(std::string whole, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = whole.find(from, at)) != std::string::npos; at += to.size())
    whole.replace(at, from.size(), to);
  return whole;
}

/// A line for each GPU: its connections, NUMA nodes and CPUs.
inline std::string outline(const Topology& machine) {
  std::string lines;
  for (const Gpu& gpu : machine.gpus) {
    lines += text(gpu.id, ':');
    for (int other = 0; other < machine.size(); ++other)
      lines += ' ' + (machine.gpus[other].id == gpu.id ? "X" : gpu.to_gpu[other].name());
    for (std::size_t nic = 0; nic < machine.nics.size(); ++nic)
      lines += text(' ', machine.nics[nic], '=', name_of(gpu.to_nic[nic]));
    lines += text(" [", id_list_text(gpu.numa_nodes), "] [", id_list_text(gpu.cpus), "]\n");
  }
  return lines;
}

/// What nvidia-smi prints for GPUs in two halves, each on its own socket.
inline std::string smi_table(int gpus, const std::function<int(int, int)>& nvlinks) {
  std::string table;
  for (int gpu = 0; gpu < gpus; ++gpu) table += text("\tGPU", gpu);
  table += "\tCPU Affinity\tNUMA Affinity\n";
  for (int a = 0; a < gpus; ++a) {
    table += text("GPU", a);
    for (int b = 0; b < gpus; ++b) {
      const int links = a == b ? 0 : nvlinks(std::min(a, b), std::max(a, b));
      table += a == b                         ? "\t X "
               : links > 0                    ? text("\tNV", links)
               : 2 * a / gpus == 2 * b / gpus ? "\tNODE"
                                              : "\tSYS";
    }
    table += 2 * a < gpus ? "\t0-7\t0\n" : "\t8-15\t1\n";
  }
  return table;
}

/// The DGX-1's: two fully linked quartets, joined GPU by GPU.
inline std::string cube_mesh() {
  return smi_table(8, [](int a, int b) {
    if (b == a + 4) return a < 2 ? 2 : 1;
    if (a / 4 != b / 4) return 0;
    return a % 4 + b % 4 == 3 || a % 4 == 2 ? 2 : 1;
  });
}

/// Two sockets of two CPUs. Under the first's host bridge are a switch with GPUs 0 and 1 and an adapter, and
/// GPU 2; under the second's are GPU 3 and two NVSwitches, whose gp_index are 61 and 62. GPU k's is 50 + k.
inline std::string hwloc_xml(const std::string& distances = "", bool with_driver = true) {
  const auto sets = [](int cpus, int nodes) {
    return text(std::hex, "cpuset=\"0x", cpus, "\" complete_cpuset=\"0x", cpus, "\" nodeset=\"0x", nodes,
                "\" complete_nodeset=\"0x", nodes, '"');
  };
  const auto object = [](const char* type, const std::string& attributes, const std::string& inner = "") {
    return text("<object type=\"", type, "\" ", attributes, ">\n", inner, "</object>\n");
  };
  const auto pci = [](const char* address, const char* kind) {
    return text("pci_busid=\"0000:", address, ".0\" pci_type=\"", kind, " [0000:0000] 00\"");
  };
  const auto port = [&](const char* address, const std::string& inner) {
    return object("Bridge",
                  R"(bridge_type="1-1" bridge_pci="0000:[00-ff]" )" + pci(address, "0604 [8086:0001]"),
                  inner);
  };
  const auto gpu = [&](int k, const char* address) {
    const std::string driver =
        object("OSDev", text("gp_index=\"", 50 + k, "\" name=\"nvml", k, R"(" osdev_type="1")"),
               "<info name=\"GPUModel\" value=\"Q &amp; A\"/>\n");
    return object("PCIDev", pci(address, "0302 [10de:0002]"), with_driver ? driver : "");
  };
  const auto socket = [&](int k, const std::string& devices) {
    const auto at = [&](int index, int cpus) {
      return text("os_index=\"", index, "\" ", sets(cpus, 1 << k));
    };
    return object("Package", at(k, 3 << 2 * k),
                  object("NUMANode", at(k, 3 << 2 * k)) + object("PU", at(2 * k, 1 << 2 * k)) +
                      object("PU", at(2 * k + 1, 2 << 2 * k)) +
                      object("Bridge", R"(bridge_type="0-1" bridge_pci="0000:[00-ff]")", devices));
  };
  const std::string adapter = object(
      "PCIDev", pci("05:00", "0207 [15b3:0003]"),
      object("OSDev", R"(name="ib0" osdev_type="2")") +
          object("OSDev", R"(name="mlx5_0" osdev_type="3")", "<info name=\"NodeGUID\" value=\"1\"/>\n"));
  const std::string first =
      port("00:01", port("01:00", port("02:00", gpu(0, "03:00")) + port("02:01", gpu(1, "04:00")) +
                                      port("02:02", adapter))) +
      port("00:02", gpu(2, "07:00")) + object("PCIDev", pci("00:03", "0300 [1a03:2000]"));
  const std::string second = port("80:01", gpu(3, "8a:00")) +
                             object("PCIDev", "gp_index=\"61\" " + pci("80:02", "0680 [10de:0004]")) +
                             object("PCIDev", "gp_index=\"62\" " + pci("80:03", "0680 [10de:0004]"));
  return text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n",
              "<topology version=\"2.0\">\n",
              object("Machine", sets(15, 3) + R"( allowed_cpuset="0xf" allowed_nodeset="0x3")",
                     socket(0, first) + socket(1, second)),
              distances, "</topology>\n");
}

class Folder {
 public:
  Folder() { std::filesystem::create_directories(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name) << content;
  }

  const std::filesystem::path path = text(testing::TempDir(), "scree-topology-", getpid());
};

}  // namespace scree::detail::topo
