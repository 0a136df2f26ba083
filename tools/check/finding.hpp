// Defines what scree-check reports.
#pragma once

#include <string>
#include <vector>

namespace scree::detail::check {

struct Finding {
  enum Verdict { kFine, kNote, kFailed };

  Verdict verdict;
  std::string topic, found;
  std::string advice = {};  // This says what to do about it.
};

/// The finding is fine unless `wanting`, and only then has the advice.
inline Finding finding(const char* topic, std::string found, bool wanting = false, std::string advice = {}) {
  return {wanting ? Finding::kNote : Finding::kFine, topic, std::move(found),
          wanting ? std::move(advice) : ""};
}

/// Describes this machine as a process like this one finds it.
std::vector<Finding> survey();

struct Trial {
  int pe;
  std::vector<Finding> findings;
};

/// Collective. Joins the job, and sends messages the whole way to every PE. Throws as a program would.
Trial run_trial();

}  // namespace scree::detail::check
