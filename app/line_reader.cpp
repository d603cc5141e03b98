#include "millrace/app/line_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_line = std::size_t{16} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

LineReader::LineReader(const std::string& file)
    : name_(file == "-" ? "standard input" : "'" + file + "'"),
      // Without O_NONBLOCK, opening a named pipe would wait for its writer.
      descriptor_(file == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_.get() < 0) throw SetupError{fmt::format("can't read {}: {}", name_, std::strerror(errno))};
}

bool LineReader::read(int interrupt, const std::function<void(std::string_view)>& visit) {
  std::array<pollfd, 2> waits{{{interrupt, POLLIN, 0}, {descriptor_.get(), POLLIN, 0}}};
  if (poll(waits.data(), waits.size(), -1) < 0) return true;
  if (waits[0].revents != 0) return false;

  if (buffer_.size() < kept_ + read_bytes / 2) buffer_.resize(kept_ + read_bytes);
  const ssize_t count = ::read(descriptor_.get(), buffer_.data() + kept_, buffer_.size() - kept_);
  if (count < 0 && errno != EINTR && errno != EAGAIN)
    throw SetupError{fmt::format("can't read {}: {}", name_, std::strerror(errno))};

  std::string_view rest{buffer_.data(), kept_ + std::max<ssize_t>(count, 0)};
  if (line_ == 0) check_first_line(rest, count == 0 || rest.size() > longest_line);
  for (std::size_t end = rest.find('\n', kept_); end != std::string_view::npos; end = rest.find('\n')) {
    visit_line(rest.substr(0, end), visit);
    rest.remove_prefix(end + 1);
  }
  if (count == 0 && !rest.empty() && (line_ > 0 || rest != byte_order_mark)) visit_line(rest, visit);
  if (rest.size() > longest_line)
    throw Error{fmt::format("{}, line {} is longer than {} MiB", name_, line_ + 1, longest_line >> 20)};
  kept_ = rest.size();
  if (rest.data() != buffer_.data()) std::memmove(buffer_.data(), rest.data(), kept_);
  return count != 0;
}

void LineReader::check_first_line(std::string_view start, bool is_all) const {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw SetupError{name_ +
                     " is in UTF-16: save it as UTF-8, or pipe it through `iconv -f UTF-16 -t UTF-8`"};
  if (is_all && start.substr(0, start.find_last_not_of('\r') + 1).contains('\r') && !start.contains('\n'))
    throw SetupError{name_ + " has lines that end in CR alone: pipe it through `tr '\\r' '\\n'`"};
}

void LineReader::visit_line(std::string_view line, const std::function<void(std::string_view)>& visit) {
  ++line_;
  // On any line, since files may have been joined.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  while (line.ends_with('\r')) line.remove_suffix(1);
  visit(line);
}

std::string LineReader::place() const { return fmt::format("{}, line {}", name_, line_); }

}  // namespace millrace::detail
