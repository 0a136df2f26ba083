#include "runtime/system/output_file.hpp"

#include <sys/stat.h>

#include <fstream>
#include <random>

#include "host/base/text.hpp"

namespace scree::detail {
namespace {

/// Unlike canonical(), this also follows a link to a file that is not there yet. It returns an empty path for
/// an open descriptor, such as /dev/stderr.
std::filesystem::path behind_links(const std::string& name) {
  std::error_code error;
  for (std::filesystem::path path = std::filesystem::absolute(name, error);;) {
    if (std::filesystem::canonical(path.parent_path(), error).string().starts_with("/proc/")) return {};
    const std::filesystem::path next = std::filesystem::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / next;
  }
}

}  // namespace

OutputFile::OutputFile(std::string path, bool replaces_read_only) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (exists ? S_ISDIR(status.st_mode) : errno != ENOENT) {
    obstacle_ = std::generic_category().message(exists ? EISDIR : errno);
    return;
  }
  if (!exists || S_ISREG(status.st_mode)) target_ = behind_links(path_);
  if (access(target_.parent_path().c_str(), W_OK | X_OK) != 0) target_.clear();
  const bool needs_only_folder = !target_.empty() && (!exists || replaces_read_only);
  if (!needs_only_folder && (!exists || access(path_.c_str(), W_OK) != 0)) obstacle_ = system_cause();
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::open_file() {
  const bool direct = target_.empty();
  const std::string name =
      direct ? path_ : (target_.parent_path() / text(".scree-", std::random_device()(), ".partial")).string();
  file_ = Descriptor(
      open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (direct ? O_TRUNC : O_EXCL), DEFFILEMODE));
  if (!file_) fail();
  if (direct) return;
  draft_ = name;
  struct stat old {};
  if (stat(target_.c_str(), &old) == 0) fchmod(file_.get(), old.st_mode & ACCESSPERMS);
}

void OutputFile::write(std::string_view words) {
  constexpr std::size_t kBufferBytes = 1 << 20;
  if (buffer_.size() + words.size() >= kBufferBytes) return flush(words);
  buffer_ += words;
}

void OutputFile::flush(std::string_view last_words) {
  if (!file_) open_file();
  for (std::string_view rest : {std::string_view(buffer_), last_words}) {
    for (ssize_t written = 0; !rest.empty(); rest.remove_prefix(written)) {
      written = TEMP_FAILURE_RETRY(::write(file_.get(), rest.data(), rest.size()));
      if (written < 0) fail();
    }
  }
  buffer_.clear();
}

void OutputFile::commit(std::string_view last_words) {
  flush(last_words);
  if ((!draft_.empty() && fsync(file_.get()) != 0) || !file_.close()) fail();
  if (draft_.empty() || rename(draft_.c_str(), target_.c_str()) == 0) return draft_.clear();
  // A file that is mounted by itself, as in a container, or that is another user's in /tmp, cannot be
  // replaced.
  if (errno != EBUSY && errno != EPERM) fail();
  OutputFile(path_, Descriptor()).commit(text(std::ifstream(draft_).rdbuf()));
}

void OutputFile::fail() const { throw WriteError(text("cannot write ", path_, ": ", system_cause())); }

}  // namespace scree::detail
