// For tests of the readers, which run on every PE of a job.
#pragma once

#include <gtest/gtest.h>

#include "common/failure.hpp"
#include "common/progress.hpp"
#include "tests/apps/folder.hpp"

namespace scree::test {

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// ASCII text, which ends in a line end, in the ways that systems and editors save it.
inline std::vector<std::string> as_saved(const std::string& text) {
  const std::string crlf = replaced(text, "\n", "\r\n");
  std::string little_endian = "\xff\xfe", big_endian = "\xfe\xff";
  for (const char c : crlf) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const std::size_t half = text.size() / 2;
  return {text,
          crlf,
          replaced(text, "\n", "\r"),
          "\xef\xbb\xbf" + crlf,
          text.substr(0, text.size() - 1),
          little_endian,
          gzipped(big_endian),
          gzipped(text.substr(0, half)) + gzipped("") + gzipped(text.substr(half))};
}

class ReaderTest : public testing::Test {
 protected:
  /// Collective. The path of a file that all PEs share.
  std::string save(const std::string& name, const std::string& text) {
    rt.barrier();
    const std::vector<char> path = rt.all_gather(rt.pe() == 0 ? folder.save(name, text) : "");
    return {path.begin(), path.end()};
  }

  /// What `read()` returns, or else its refusal from the file's name on.
  static std::string outcome_of(const std::function<std::string()>& read) {
    try {
      return read();
    } catch (const app::BadInput& failure) {
      const std::string message = failure.what();
      return message.substr(message.rfind('/', message.find(':')) + 1);
    }
  }

  app::Warn collect_warnings() {
    return [this](const std::string& finding) { warnings += finding + '\n'; };
  }

  /// Collective. Whether a warning has these words, or, for no words, whether there was no warning.
  testing::AssertionResult warned(const std::string& words) {
    const std::vector<char> gathered = rt.all_gather(warnings);
    const std::string all(gathered.begin(), gathered.end());
    if (words.empty() ? all.empty() : all.find(words) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the warnings are [" << all << "], not [" << words << "]";
  }

  void TearDown() override { rt.barrier(); }

  Runtime rt;
  Folder folder;
  std::string warnings;
};

inline testing::AssertionResult begins(const std::string& text, const std::string& start) {
  if (text.starts_with(start)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "[" << text << "] does not begin with [" << start << "]";
}

}  // namespace scree::test
