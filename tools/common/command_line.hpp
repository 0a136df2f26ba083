// Reads a program's options, prints its help, and reports its errors. Only command_line.cpp includes CLI11,
// which is slow to compile.
#pragma once

#include "host/base/text.hpp"

namespace CLI {
class App;
}

namespace scree::detail {

/// Every PE finds the same fault in its arguments, so only the first reports it.
struct WrongCall : InputError {
  template <class... Parts>
  explicit WrongCall(const Parts&... cause) : InputError(text(cause...)) {}
};

/// Reads a whole number that is written like 1500, 1500.0 or 1.5e3.
std::optional<u64> to_count(std::string_view word);

class CommandLine {
 public:
  struct About {
    std::string name, description;
    std::string usage = {};  // If it is empty, it is made from the options.
    std::string footer = {};
    bool runs_on_every_pe = true;    // Only the first PE then prints help.
    bool options_may_repeat = true;  // The last value then counts.
    bool is_launcher = false;        // The options end at a program, and may be abbreviated as with getopt.
  };

  /// Every program has --help and --version.
  explicit CommandLine(About about);
  ~CommandLine();

  // A `flag` lists an option's names, such as "-k,--clusters". One with no dash is a positional argument.

  /// Calls `take` with each value, which it may refuse by throwing InputError.
  void option(const std::string& flag, const std::string& placeholder, const std::string& help,
              const std::function<void(const std::string&)>& take);
  void count(const std::string& flag, u64& value, u64 least, u64 most, const std::string& help);
  void real(const std::string& flag, double& value, double least, double most, const std::string& help);
  void word(const std::string& flag, std::string& value, const std::string& placeholder,
            const std::string& help);
  void words(const std::string& flag, std::vector<std::string>& values, const std::string& help);
  void choice(const std::string& flag, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void toggle(const std::string& flag, bool& value, const std::string& help);
  /// Calls `act` wherever the flag stands, so the last of two opposite flags counts.
  void action(const std::string& flag, const std::string& help, const std::function<void()>& act);
  void require(const std::string& flag);

  const std::string& name() const { return about_.name; }
  bool given(const std::string& flag) const;
  /// For a launcher, these are the words after its own options.
  const std::vector<std::string>& program() const { return program_; }

  /// Reads the arguments, runs `body` and returns its exit status. An exception is printed, and gives 2 if it
  /// is an InputError and otherwise 1.
  int main(int argc, char** argv, const std::function<int()>& body) noexcept;

 private:
  std::string normalised(std::string word) const;
  void parse();

  About about_;
  std::unique_ptr<CLI::App> cli_;
  std::vector<std::string> arguments_, program_;
};

/// Throws Error if standard output does not take the text.
void print(const std::string& words);

}  // namespace scree::detail
