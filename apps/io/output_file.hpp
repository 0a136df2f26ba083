// Defines the file that --output names, which PE 0 writes for the job.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/failure.hpp"
#include "common/progress.hpp"
#include "runtime/system/output_file.hpp"

namespace io {

class OutputFile {
 public:
  /// Collective. Throws BadInput now, before the work, if the path cannot be written or is one of `inputs`.
  /// An empty path means no output, and "-" standard output. A refusal has `lead` before the path.
  /// A file named *.gz is compressed.
  OutputFile(scree::Runtime& rt, std::string path, const std::vector<std::string>& inputs,
             const char* lead = "--output ", const app::Warn& warn = app::warn_on_stderr);
  ~OutputFile();

  bool wanted() const { return !path_.empty(); }
  /// Only PE 0 knows this.
  bool is_stdout() const { return is_stdout_; }

  // PE 0 calls these. If one fails, the rest do nothing and commit() says why.
  void write(std::string_view text) {
    attempt([&] { gzip_ ? compress(text, false) : file_->write(text); });
  }
  void write_pair(std::string_view key, std::string_view value) {
    for (const std::string_view part : {key, {" "}, value, {"\n"}}) write(part);
  }

  /// Collective. Puts the complete result in place, or throws Failure.
  void commit();

 private:
  struct Gzip;

  void prepare(const std::vector<std::string>& inputs, const char* lead, const app::Warn& warn);
  void compress(std::string_view text, bool is_last);
  template <class Step>
  void attempt(Step step) {
    try {
      if (file_ && error_.empty()) step();
    } catch (const scree::detail::WriteError& error) {
      error_ = error.what();
    }
  }

  scree::Runtime& rt_;
  std::string path_, error_;
  bool is_stdout_ = false;
  std::unique_ptr<scree::detail::OutputFile> file_;
  std::unique_ptr<Gzip> gzip_;
};

}  // namespace io
