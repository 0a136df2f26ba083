#include "io/output_file.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <filesystem>

#include "io/input_path.hpp"

namespace io {

/// All other PEs wait while PE 0 compresses, so it uses the fastest level.
struct OutputFile::Gzip {
  Gzip() {
    constexpr int kGzipHeader = 16, kMemoryLevel = 8;
    if (deflateInit2(&state, Z_BEST_SPEED, Z_DEFLATED, kGzipHeader + MAX_WBITS, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { deflateEnd(&state); }

  z_stream state{};
  std::string waiting;  // A call of deflate() for each short line would be slow.
};

OutputFile::OutputFile(scree::Runtime& rt, std::string path, const std::vector<std::string>& inputs,
                       const char* lead, const app::Warn& warn)
    : rt_(rt), path_(std::move(path)) {
  rt_.collectively([&] {
    if (rt_.pe() == 0 && wanted()) prepare(inputs, lead, warn);
  });
}

OutputFile::~OutputFile() = default;

void OutputFile::prepare(const std::vector<std::string>& inputs, const char* lead, const app::Warn& warn) {
  const auto refuse = [&](const std::string& cause) { throw app::BadInput(lead + path_ + ": " + cause); };
  struct stat own {};
  const bool exists = path_ != "-" && stat(path_.c_str(), &own) == 0;
  const auto is_same_as = [&](const std::string& name, int stream) {
    struct stat other {};
    const int status = name == "-" ? fstat(stream, &other) : stat(name.c_str(), &other);
    return exists && status == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino;
  };
  for (const std::string& input : inputs) {
    if (S_ISREG(own.st_mode) && is_same_as(split_input_path(input).file, STDIN_FILENO))
      refuse("this is an input file");
  }
  if (S_ISDIR(own.st_mode)) refuse("this is a directory");

  using Writer = scree::detail::OutputFile;
  is_stdout_ = path_ == "-" || (path_ != "/dev/null" && is_same_as("-", STDOUT_FILENO));
  file_ = is_stdout_ ? std::make_unique<Writer>(path_ == "-" ? "/dev/stdout" : path_,
                                                scree::detail::Descriptor(dup(STDOUT_FILENO)))
                     : std::make_unique<Writer>(path_);
  if (!file_->obstacle().empty()) refuse(file_->obstacle());

  const std::string ending = scree::detail::lower_case(std::filesystem::path(path_).extension().string());
  if (ending == ".gz") gzip_ = std::make_unique<Gzip>();
  if (ending == ".bz2" || ending == ".xz" || ending == ".zst" || ending == ".zip")
    warn(path_ + ": this will be plain text, because only a name that ends in .gz is compressed");
}

void OutputFile::compress(std::string_view text, bool is_last) {
  constexpr std::size_t kStride = 1 << 16;
  for (; text.size() > kStride; text.remove_prefix(kStride)) compress(text.substr(0, kStride), false);
  std::string& waiting = gzip_->waiting += text;
  if (waiting.size() < kStride && !is_last) return;

  z_stream& state = gzip_->state;
  state.next_in = reinterpret_cast<Bytef*>(waiting.data());
  state.avail_in = waiting.size();
  std::string packed(kStride, '\0');
  do {
    state.next_out = reinterpret_cast<Bytef*>(packed.data());
    state.avail_out = kStride;
    deflate(&state, is_last ? Z_FINISH : Z_NO_FLUSH);
    file_->write({packed.data(), kStride - state.avail_out});
  } while (state.avail_out == 0);
  waiting.clear();
}

void OutputFile::commit() {
  attempt([&] {
    if (gzip_) compress({}, true);
    file_->commit();
  });
  const std::vector<char> error = rt_.all_gather(error_);
  if (!error.empty()) throw app::Failure({error.begin(), error.end()});
}

}  // namespace io
