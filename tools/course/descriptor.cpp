#include "tools/course/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "simt/base/error.h"

namespace warpglass::course {

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) fail(ErrorKind::Input, "cannot open a file for the program: {}", std::strerror(errno));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor Descriptor::holding(std::string_view bytes) {
  Descriptor file(::memfd_create("job", MFD_CLOEXEC));
  if (::pwrite(file.number_, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    fail(ErrorKind::Input, "cannot write a file for the program: {}", std::strerror(errno));
  return file;
}

std::string Descriptor::pass_on() const {
  ::fcntl(number_, F_SETFD, 0);
  return std::to_string(number_);
}

std::string Descriptor::contents(std::size_t most) const {
  std::string bytes(std::min<std::size_t>(::lseek(number_, 0, SEEK_END), most), '\0');
  bytes.resize(std::max<ssize_t>(::pread(number_, bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

}  // namespace warpglass::course
