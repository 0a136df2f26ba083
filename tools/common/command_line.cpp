#include "tools/common/command_line.hpp"

#include <CLI/CLI.hpp>

#include "host/bootstrap/launcher_variables.hpp"

namespace scree::detail {
namespace {

struct WithUsage : CLI::Formatter {
  explicit WithUsage(std::string usage) : usage(std::move(usage)) {}
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: " + usage + '\n';
  }
  std::string usage;
};

/// A message uses the last of an option's names.
std::string name_in(const std::string& flag) { return split_at(',', flag).back(); }

}  // namespace

std::optional<u64> to_count(std::string_view word) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "every u64 must be exact");
  const long double number = to_number<long double>(word).value_or(-1);
  if (number >= 0 && number <= UINT64_MAX && number == std::floor(number)) return static_cast<u64>(number);
  return std::nullopt;
}

void print(const std::string& words) {
  if (!(std::cout << words).flush()) throw Error("cannot write the result to standard output");
}

CommandLine::CommandLine(About about)
    : about_(std::move(about)), cli_(std::make_unique<CLI::App>(about_.description, about_.name)) {
  if (!about_.usage.empty()) cli_->formatter(std::make_shared<WithUsage>(about_.usage));
  cli_->footer(about_.footer)->allow_extras()->prefix_command(about_.is_launcher);
  cli_->add_flag("--version")->description("Print the version and exit");
}

CommandLine::~CommandLine() = default;

void CommandLine::option(const std::string& flag, const std::string& placeholder, const std::string& help,
                         const std::function<void(const std::string&)>& take) {
  const CLI::callback_t take_each = [this, take, name = name_in(flag)](const CLI::results_t& values) {
    if (values.size() > 1 && !about_.options_may_repeat) throw WrongCall(name, " may be given only once");
    for (const std::string& value : values) {
      // CLI11 takes the next word for the value, even if it is an option.
      if (name[0] == '-' && value.starts_with("--") &&
          std::count(arguments_.begin(), arguments_.end(), value) != 0)
        throw WrongCall(name, " needs a value");
      try {
        take(value.substr(0, value.find('\0')));
      } catch (const WrongCall&) {
        throw;
      } catch (const InputError& error) {
        throw WrongCall(name, ": ", error.what());
      }
    }
    return true;
  };
  cli_->add_option(flag, take_each, help)->type_name(placeholder)->take_all();
}

void CommandLine::count(const std::string& flag, u64& value, u64 least, u64 most, const std::string& help) {
  option(flag, "N", help, [=, &value](const std::string& word) {
    const std::optional<u64> count = to_count(word);
    if (!count || *count < least || *count > most)
      throw WrongCall(name_in(flag), ' ', word, ": expected a whole number from ", least, " to ", most);
    value = *count;
  });
}

void CommandLine::real(const std::string& flag, double& value, double least, double most,
                       const std::string& help) {
  option(flag, "X", help, [=, &value](const std::string& word) {
    value = to_number<double>(word).value_or(NAN);
    if (!(value >= least && value <= most))
      throw WrongCall(name_in(flag), ' ', word, ": expected a number from ", least, " to ", most);
  });
}

void CommandLine::word(const std::string& flag, std::string& value, const std::string& placeholder,
                       const std::string& help) {
  option(flag, placeholder, help, [&value](const std::string& word) {
    if (word.empty()) throw InputError("the value is empty");
    value = word;
  });
}

void CommandLine::words(const std::string& flag, std::vector<std::string>& values, const std::string& help) {
  cli_->add_option(flag, values, help)->type_name("");
}

void CommandLine::choice(const std::string& flag, std::string& value, const std::vector<std::string>& choices,
                         const std::string& help) {
  option(flag, flag.starts_with('-') ? "NAME" : "", help, [=, &value](const std::string& word) {
    value = lower_case(word);
    if (std::find(choices.begin(), choices.end(), value) == choices.end())
      throw WrongCall(flag, ' ', word, ": expected one of ", joined(choices));
  });
}

void CommandLine::toggle(const std::string& flag, bool& value, const std::string& help) {
  cli_->add_flag(flag, value, help);
}

void CommandLine::action(const std::string& flag, const std::string& help, const std::function<void()>& act) {
  cli_->add_flag_callback(flag, act, help)->trigger_on_parse();
}

void CommandLine::require(const std::string& flag) { cli_->get_option(flag)->required(); }
bool CommandLine::given(const std::string& flag) const { return cli_->count(flag) != 0; }

/// Respells the forms that CLI11 does not know.
std::string CommandLine::normalised(std::string word) const {
  if (about_.is_launcher && word == "-np") return "--np";  // This is how mpirun spells it.
  if (!word.starts_with("--") || word == "--") return word;
  const std::string start = word.substr(2, word.find('=') - 2);
  std::vector<std::string> names;
  for (const CLI::Option* known : cli_->get_options()) {
    for (const std::string& name : known->get_lnames()) {
      if (!name.starts_with(start)) continue;
      names.push_back(name);
      // After "--name=", CLI11 would take the next word. A NUL holds the place of the empty value.
      if (word.size() == start.size() + 3 && known->get_expected_min() > 0) word += '\0';
    }
  }
  return about_.is_launcher && names.size() == 1 ? word.replace(2, start.size(), names[0]) : word;
}

void CommandLine::parse() {
  std::vector<std::string> reversed(arguments_.rbegin(), arguments_.rend());
  for (std::string& word : reversed) word = normalised(word);
  try {
    cli_->parse(std::move(reversed));
  } catch (const CLI::ArgumentMismatch&) {
    throw WrongCall(arguments_.back(), " needs a value");
  } catch (const CLI::ParseError& error) {
    throw WrongCall(error.what());
  }
  std::vector<std::string> rest = cli_->remaining();
  const bool marked = !rest.empty() && rest[0] == "--";
  if (marked) rest.erase(rest.begin());
  if (rest.empty()) return;
  if (!marked && rest[0].starts_with('-')) throw WrongCall("there is no option ", rest[0].c_str());
  if (!about_.is_launcher) throw WrongCall("unexpected ", excerpt(rest[0]));
  program_.assign(arguments_.end() - std::ssize(rest), arguments_.end());
}

int CommandLine::main(int argc, char** argv, const std::function<int()>& body) noexcept {
  const bool speaks = !about_.runs_on_every_pe || launcher_says_first();
  const auto asks = [&] { return given("--help") || given("--version"); };
  try {
    try {
      arguments_.assign(argv + 1, argv + argc);
      parse();
    } catch (const WrongCall&) {
      if (!asks()) throw;
    }
    if (!asks()) return body();
    if (speaks) print(given("--version") ? name() + " " SCREE_VERSION "\n" : cli_->help());
    return 0;
  } catch (const WrongCall& error) {
    if (speaks) std::cerr << text(name(), ": ", error.what(), "; see --help\n");
    return 2;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    std::cerr << text(message.starts_with("scree: ") ? "" : name() + ": ", message, '\n');
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace scree::detail
