// GPUs stand in a row, boxed by NUMA node, with their NVLinks above them and their NICs below.
#include <algorithm>
#include <set>

#include "tools/common/svg.hpp"
#include "tools/topo/report.hpp"

namespace scree::detail::topo {
namespace {

constexpr int kMargin = 20, kPitch = 120, kBoxWidth = 104, kGpuHeight = 58, kNicHeight = 26,
              kGroupHeight = 190;
constexpr int kCharacterWidth = 7;  // This is a little over the mean of the larger font.

constexpr const char* kStyle = R"(<style>
text { font: 11px sans-serif; fill: #222; text-anchor: middle }
.title { font-size: 13px; font-weight: bold } .left { text-anchor: start }
rect { fill: #fff; stroke: #555 } .group { fill: #f3f4f6; stroke: #bbb }
.free { fill: #dbeafe } .chosen { fill: #fde68a; stroke-width: 2 } .busy { fill: #d4d4d4 }
path { fill: none; stroke: #777 } .faint { opacity: 0.25 }
</style>
)";

/// Cuts a name to `most` bytes.
std::string shortened(std::string_view words, std::size_t most = 200) {
  return words.size() > most ? printable(words.substr(0, most - 1)) + "\u2026" : printable(words);
}

struct Group {
  std::string label;
  std::vector<int> gpus, nics;

  int width() const {
    return kPitch * static_cast<int>(std::max({gpus.size(), nics.size(), std::size_t{2}}));
  }
};

std::string group_label(const IdList& nodes, const IdList& cpus) {
  return text(nodes.empty() ? "" : "NUMA " + id_list_text(nodes), nodes.empty() || cpus.empty() ? "" : ", ",
              cpus.empty() ? "" : "CPUs " + id_list_text(cpus));
}

/// A NIC goes with its nearest GPU, or else apart.
std::vector<Group> groups_of(const Topology& machine) {
  std::vector<Group> groups;
  const auto group = [&](const std::string& label) -> Group& {
    const auto at =
        std::find_if(groups.begin(), groups.end(), [&](const Group& g) { return g.label == label; });
    return at != groups.end() ? *at : groups.emplace_back(Group{label, {}, {}});
  };
  std::vector<bool> placed(machine.nics.size());
  for (int index = 0; index < machine.size(); ++index) {
    const Gpu& gpu = machine.gpus[index];
    Group& own = group(group_label(gpu.numa_nodes, gpu.cpus));
    own.gpus.push_back(index);
    for (int nic = 0; nic < std::ssize(placed); ++nic) {
      const auto nearer = [&](const Gpu& other) { return other.to_nic[nic] < gpu.to_nic[nic]; };
      if (placed[nic] || gpu.to_nic[nic] > Path::node ||
          std::any_of(machine.gpus.begin(), machine.gpus.end(), nearer))
        continue;
      own.nics.push_back(nic);
      placed[nic] = true;
    }
  }
  for (const NumaNode& node : machine.numa_nodes) {
    const auto is_on_it = [&](const Gpu& gpu) {
      return std::count(gpu.numa_nodes.begin(), gpu.numa_nodes.end(), node.id) > 0;
    };
    if (std::none_of(machine.gpus.begin(), machine.gpus.end(), is_on_it))
      group(group_label({node.id}, node.cpus));
  }
  for (int nic = 0; nic < std::ssize(placed); ++nic) {
    if (!placed[nic]) group("NICs near no GPU").nics.push_back(nic);
  }
  return groups;
}

class Drawing {
 public:
  Drawing(const Topology& machine, const std::optional<Decision>& decision)
      : machine_(machine), decision_(decision), gpu_x_(machine.gpus.size()), nic_x_(machine.nics.size()) {
    for (const Group& group : groups_) {
      for (const auto& [members, x] : {std::pair(&group.gpus, &gpu_x_), std::pair(&group.nics, &nic_x_)}) {
        const auto count = static_cast<int>(members->size());
        for (int k = 0; k < count; ++k)
          (*x)[(*members)[k]] = width_ + group.width() * (2 * k + 1) / (2 * count);
      }
      width_ += group.width() + kMargin;
    }
    int tallest = 0;
    for (int a = 0; a < machine.size(); ++a) {
      for (int b = 0; b < a; ++b) {
        const int nvlinks = machine.between(a, b).nvlinks;
        nvlink_counts_.insert(nvlinks);
        if (nvlinks > 0) tallest = std::max(tallest, arc_height(a, b));
      }
    }
    top_ = 80 + (is_switched() ? 60 : tallest);
  }

  std::string draw() && {
    const std::string title = headline(machine_), subtitle = decision_ ? headline(machine_, *decision_) : "";
    int left = kMargin;
    for (const Group& group : groups_) {
      draw_group(group, left);
      left += group.width() + kMargin;
    }
    is_switched() ? draw_switch() : draw_arcs();
    for (int gpu = 0; gpu < machine_.size(); ++gpu) draw_gpu(gpu);
    label(kMargin, 26, shortened(title), "title left");
    label(kMargin, 44, shortened(subtitle), "left");

    const auto longest =
        static_cast<int>(std::min<std::size_t>(200, std::max(title.size(), subtitle.size())));
    return canvas_.finish(std::max(width_, 2 * kMargin + (kCharacterWidth + 1) * longest),
                          top_ + kGroupHeight + 30, shortened(title), kStyle);
  }

 private:
  /// Arcs between all pairs would say no more than that they are all alike.
  bool is_switched() const {
    return machine_.size() > 4 && nvlink_counts_.size() == 1 && !nvlink_counts_.contains(0);
  }

  int arc_height(int a, int b) const { return 20 + std::abs(gpu_x_[a] - gpu_x_[b]) / 4; }

  std::optional<int> pe_on(int gpu) const {
    if (!decision_) return std::nullopt;
    const std::vector<int>& gpus = decision_->placement.gpus;
    const auto at = std::find(gpus.begin(), gpus.end(), gpu);
    return at != gpus.end() ? std::optional(at - gpus.begin()) : std::nullopt;
  }

  void box(int x, int y, int width, int height, const char* kind) {
    canvas_.box(x, y, width, height, "class", kind, "rx", 5);
  }
  void label(int x, int y, const std::string& words, const char* kind = "") {
    canvas_.label(x, y, words, "class", kind);
  }

  /// Each number of NVLinks has its own colour and width.
  void link(const std::string& path, int nvlinks, bool faint = false) {
    constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
    const auto rank = std::distance(nvlink_counts_.upper_bound(0), nvlink_counts_.find(nvlinks));
    canvas_.path(
        path, "class", faint ? "faint" : "", "style",
        text("stroke:", kColours[rank % std::size(kColours)], ";stroke-width:", std::min(1 + nvlinks, 5)));
  }

  void draw_group(const Group& group, int left) {
    box(left, top_ - 12, group.width(), kGroupHeight, "group");
    label(left + group.width() / 2, top_ + kGroupHeight - 24,
          shortened(group.label, group.width() / kCharacterWidth));
    const int y = top_ + kGpuHeight + 56;
    for (const int nic : group.nics) {
      Path nearest = Path::node;
      for (const int gpu : group.gpus) nearest = std::min(nearest, machine_.gpus[gpu].to_nic[nic]);
      for (const int gpu : group.gpus) {
        if (nearest < Path::node && machine_.gpus[gpu].to_nic[nic] == nearest)
          canvas_.path(text('M', gpu_x_[gpu], ' ', top_ + kGpuHeight, " L", nic_x_[nic], ' ', y));
      }
      box(nic_x_[nic] - kBoxWidth / 2, y, kBoxWidth, kNicHeight, "nic");
      label(nic_x_[nic], y + 17,
            nearest < Path::node ? text(shortened(machine_.nics[nic], 10), ", ", name_of(nearest))
                                 : shortened(machine_.nics[nic], 15));
    }
  }

  void draw_gpu(int index) {
    const Gpu& gpu = machine_.gpus[index];
    const std::optional<int> pe = pe_on(index);
    const bool busy = decision_ ? (decision_->free & only(index)) == 0 : gpu.in_use;
    const int x = gpu_x_[index];
    box(x - kBoxWidth / 2, top_, kBoxWidth, kGpuHeight, pe ? "chosen" : busy ? "busy" : "free");
    label(x, top_ + 19, text("GPU", gpu.id), "title");
    label(x, top_ + 35, shortened(gpu.model.substr(gpu.model.starts_with("NVIDIA ") ? 7 : 0), 15));
    label(x, top_ + 50, pe ? text("PE ", *pe) : busy ? "busy" : shortened(gpu.bus_id));
  }

  void draw_switch() {
    const int nvlinks = *nvlink_counts_.begin(), y = top_ - 66;
    const auto [first, last] = std::minmax_element(gpu_x_.begin(), gpu_x_.end());
    for (const int x : gpu_x_) link(text('M', x, ' ', top_, " V", y + kNicHeight), nvlinks);
    box(*first - kBoxWidth / 2, y, *last - *first + kBoxWidth, kNicHeight, "switch");
    label((*first + *last) / 2, y + 17, text("NV", nvlinks, " between every pair"));
  }

  void draw_arcs() {
    for (int a = 0; a < machine_.size(); ++a) {
      for (int b = 0; b < a; ++b) {
        const int nvlinks = machine_.between(a, b).nvlinks;
        if (nvlinks == 0) continue;
        link(text('M', gpu_x_[a], ' ', top_, " Q", (gpu_x_[a] + gpu_x_[b]) / 2, ' ',
                  top_ - 2 * arc_height(a, b), ' ', gpu_x_[b], ' ', top_),
             nvlinks, decision_ && !(pe_on(a) && pe_on(b)));
      }
    }
    int x = kMargin;
    const int y = top_ + kGroupHeight + 10;
    for (auto kind = nvlink_counts_.upper_bound(0); kind != nvlink_counts_.end(); ++kind, x += kPitch) {
      link(text('M', x, ' ', y, " h30"), *kind);
      label(x + 36, y + 4, text("NV", *kind), "left");
    }
  }

  const Topology& machine_;
  const std::optional<Decision>& decision_;
  const std::vector<Group> groups_ = groups_of(machine_);
  std::vector<int> gpu_x_, nic_x_;  // Their middles lie here.
  std::set<int> nvlink_counts_;     // Pairs of GPUs have these numbers of NVLinks, 0 included.
  int width_ = kMargin, top_ = 0;   // The GPUs' boxes start at `top_`.
  SvgCanvas canvas_;
};

}  // namespace

std::string as_svg(const Topology& machine, const std::optional<Decision>& decision) {
  return Drawing(machine, decision).draw();
}

}  // namespace scree::detail::topo
