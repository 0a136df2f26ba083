#include "io/output_file.hpp"

#include <sys/stat.h>

namespace io {

OutputFile::OutputFile(scree::Runtime& rt, std::string path, const std::vector<std::string>& inputs,
                       const char* lead)
    : rt_(rt), path_(std::move(path)) {
  rt_.collectively([&] {
    if (rt_.pe() == 0 && wanted()) prepare(inputs, lead);
  });
}

void OutputFile::prepare(const std::vector<std::string>& inputs, const char* lead) {
  const auto refuse = [&](const std::string& cause) { throw app::BadInput(lead + path_ + ": " + cause); };
  struct stat own {};
  const bool exists = path_ != "-" && stat(path_.c_str(), &own) == 0;
  const auto is_same_as = [&](const std::string& name, int stream) {
    struct stat other {};
    const int status = name == "-" ? fstat(stream, &other) : stat(name.c_str(), &other);
    return exists && status == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino;
  };
  for (const std::string& input : inputs) {
    if (S_ISREG(own.st_mode) && is_same_as(input, STDIN_FILENO)) refuse("this is an input file");
  }
  if (S_ISDIR(own.st_mode)) refuse("this is a directory");

  using Writer = scree::detail::OutputFile;
  is_stdout_ = path_ == "-" || (path_ != "/dev/null" && is_same_as("-", STDOUT_FILENO));
  file_ = is_stdout_ ? std::make_unique<Writer>(path_ == "-" ? "/dev/stdout" : path_,
                                                scree::detail::Descriptor(dup(STDOUT_FILENO)))
                     : std::make_unique<Writer>(path_);
  if (!file_->obstacle().empty()) refuse(file_->obstacle());
}

void OutputFile::commit() {
  attempt([&] { file_->commit(); });
  const std::vector<char> error = rt_.all_gather(error_);
  if (!error.empty()) throw app::Failure({error.begin(), error.end()});
}

}  // namespace io
