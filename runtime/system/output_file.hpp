// Writes a file so that only a complete result takes the place of an old one.
#pragma once

#include <filesystem>

#include "host/base/types.hpp"
#include "runtime/system/descriptor.hpp"

namespace scree::detail {

struct WriteError : Error {
  using Error::Error;
};

/// The text goes to a draft beside the file, which commit() renames. Links and permissions stay. What cannot
/// be replaced is written directly: a device, a pipe, an open descriptor, or a file in a read-only folder.
class OutputFile {
 public:
  /// Nothing is opened before there is text to write, so a job that is killed at work leaves no draft behind.
  explicit OutputFile(std::string path, bool replaces_read_only = false);
  /// Writes directly: to `file` if that is open, and otherwise to `path`.
  OutputFile(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  ~OutputFile();

  /// Says why the file cannot be written, if it cannot, so that a program can refuse before its work.
  const std::string& obstacle() const { return obstacle_; }

  // These throw WriteError.
  void write(std::string_view words);
  void commit(std::string_view last_words = {});

 private:
  void open_file();
  void flush(std::string_view last_words);
  [[noreturn]] void fail() const;

  std::string path_, obstacle_, buffer_, draft_;
  std::filesystem::path target_;  // This is the file to replace, or empty if the path is written directly.
  Descriptor file_;
};

}  // namespace scree::detail
