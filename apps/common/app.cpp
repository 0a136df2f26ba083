#include "common/app.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "common/failure.hpp"
#include "host/bootstrap/launcher_variables.hpp"
#include "tools/common/table.hpp"

namespace app {
namespace {

using Json = nlohmann::ordered_json;

Json report(const scree::Runtime& rt, const Result& result) {
  Json object = {{"backend", to_string(rt.backend())}, {"device", rt.device_name()},
                 {"transport", rt.transport_name()},   {"pes", rt.n_pes()},
                 {"rails", rt.config().rails},         {"seconds", result.seconds}};
  for (const Figure& figure : result.figures)
    std::visit([&](const auto& value) { object[figure.key] = value; }, figure.value);
  object["errors"] = result.errors;
  return object;
}

std::string spelt(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return text(std::setprecision(7), value.get<double>());
  return !value.is_array() ? value.dump()
         : value.empty()   ? "none"
                           : scree::detail::joined(value, ", ", spelt);
}

std::string table_of(const Json& object) {
  scree::detail::TextTable table{.least_label_width = 18};
  for (const auto& [key, value] : object.items()) {
    std::string label = key;
    std::replace(label.begin(), label.end(), '_', ' ');
    if (const bool is_rate = key.ends_with("_per_second"); is_rate || key.ends_with("seconds")) {
      const double figure = value.get<double>() / (is_rate ? 1e6 : 1);
      table.rows.push_back({label, text(std::setprecision(4), figure, is_rate ? " M" : "")});
    } else if (value.is_array() && !value.empty() && value[0].is_array()) {
      for (const Json& list : value) table.rows.push_back({std::exchange(label, ""), spelt(list)});
    } else {
      table.rows.push_back({label, spelt(value)});
    }
  }
  return table.lines();
}

}  // namespace

std::optional<std::uint64_t> count_after(std::string_view prefix, const std::string& word) {
  return word.starts_with(prefix) ? scree::detail::to_count(word.substr(prefix.size())) : std::nullopt;
}

Program::Program(std::string name, std::string description)
    : CommandLine(
          {.name = std::move(name), .description = std::move(description), .options_may_repeat = false}),
      shows_progress_(scree::detail::launcher_says_first() && isatty(STDERR_FILENO) != 0) {
  toggle("--json", json_, "Print the result as one JSON object");
  toggle("--verify", verify_, "Also check against a plain serial computation");
}

void Program::progress(const std::string& stage) const {
  if (shows_progress_) std::cerr << "\r\033[K" + (stage.empty() ? "" : name() + ": " + stage + "...");
}

Progress Program::ticker() const {
  if (!shows_progress_) return ignore_progress;
  using Clock = std::chrono::steady_clock;
  return [this, due = Clock::time_point(), last_words = std::string()](const std::string& stage) mutable {
    std::string words = stage;
    std::erase_if(words, [](unsigned char c) { return std::isdigit(c) != 0; });
    if (words == last_words && Clock::now() < due) return;
    due = Clock::now() + std::chrono::milliseconds(100);
    last_words = words;
    progress(stage);
  };
}

int Program::conclude(const scree::Runtime& rt, const Result& result) const {
  progress("");
  if (rt.pe() != 0) return result.errors == 0 ? 0 : 1;

  std::ostream& out = result.stdout_taken ? std::cerr : std::cout;
  if (json_) {
    out << report(rt, result).dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  } else if (!result.stdout_taken || shows_progress_) {
    out << table_of(report(rt, result));
  }
  if (!out.flush()) throw Failure("cannot write the result");
  if (result.errors != 0) throw Failure("verification failed");
  return 0;
}

int Program::main(int argc, char** argv, const std::function<Result(scree::Runtime&)>& body) noexcept {
  return CommandLine::main(argc, argv, [&] {
    scree::Runtime rt;
    // The PEs leave the job together, so a launcher cannot end PE 0 before it has spoken.
    const auto end_with = [&](std::string_view cause, int status) {
      progress("");
      if (rt.pe() == 0) std::cerr << text(cause.starts_with("scree: ") ? "" : name() + ": ", cause, '\n');
      return status;
    };
    try {
      return conclude(rt, body(rt));
    } catch (const BadInput& refusal) {
      return end_with(refusal.what(), 2);
    } catch (const Failure& failure) {
      return end_with(failure.what(), 1);
    } catch (...) {
      progress("");
      throw;
    }
  });
}

}  // namespace app
