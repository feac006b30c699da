#include "tools/files/output_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

namespace viewbridge::tools {
namespace {

[[noreturn]] void fail(const char* action, const std::string& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), action + path);
}

/// A failed write signals the thread that made it, so that thread can hold the signal back and
/// discard it, and the program's handlers stay as they are.
class WithoutWriteSignals {
 public:
  WithoutWriteSignals() {
    sigemptyset(&ours_);
    for (const int number : {SIGXFSZ, SIGPIPE}) sigaddset(&ours_, number);
    pthread_sigmask(SIG_BLOCK, &ours_, &mask_);
    sigset_t pending;
    sigpending(&pending);
    for (const int number : {SIGXFSZ, SIGPIPE}) {
      if (sigismember(&pending, number) == 1) sigdelset(&ours_, number);
    }
  }
  ~WithoutWriteSignals() { pthread_sigmask(SIG_SETMASK, &mask_, nullptr); }
  WithoutWriteSignals(const WithoutWriteSignals&) = delete;
  WithoutWriteSignals& operator=(const WithoutWriteSignals&) = delete;

  /// After a write that failed.
  void discard() const {
    const int error = errno;
    const timespec no_wait{};
    sigtimedwait(&ours_, nullptr, &no_wait);
    errno = error;
  }

 private:
  sigset_t ours_{};
  sigset_t mask_{};
};

}  // namespace

std::atomic<std::uint32_t> Origin::forks = 0;

Origin::Origin() : forks_before_(forks) {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("cannot write ", path_);
}

OutputFile::OutputFile(std::string path, int descriptor)
    : path_(std::move(path)), descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) {
  if (descriptor_ < 0) fail("cannot write ", path_);
}

OutputFile::~OutputFile() { close(descriptor_); }

bool OutputFile::is_regular() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

void OutputFile::write(std::size_t position, std::string_view text) const {
  if (is_inherited()) return;
  const WithoutWriteSignals signals;
  lseek(descriptor_, static_cast<off_t>(position), SEEK_SET);
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written > 0) text.remove_prefix(written);
    if (written >= 0 || errno == EINTR) continue;
    signals.discard();
    fail("cannot write ", path_);
  }
}

void OutputFile::cut(std::size_t size) const noexcept {
  if (is_inherited()) return;
  const WithoutWriteSignals signals;
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) signals.discard();
}

std::shared_ptr<char> OutputFile::map(std::size_t position, std::size_t size) const {
  const std::size_t lead = position % sysconf(_SC_PAGESIZE);
  void* const pages = mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                           static_cast<off_t>(position - lead));
  if (pages == MAP_FAILED) fail("cannot map ", path_);
  return {static_cast<char*>(pages) + lead, [=](char*) { munmap(pages, lead + size); }};
}

void print_message(const std::string& text) {
  const WithoutWriteSignals signals;
  if (std::fprintf(stderr, "viewbridge: %s\n", text.c_str()) < 0) signals.discard();
}

}  // namespace viewbridge::tools
