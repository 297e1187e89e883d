#include "conformance/confinement.hpp"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace belfry {
namespace {

void need(int result) {
  if (result >= 0) return;
  throw std::system_error(-result, std::generic_category(),
                          "cannot keep the plugin from equipment, as seccomp is not available");
}

}  // namespace

void confine_this_thread() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const auto refuse = [&](const char* call, auto... condition) {
    need(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EACCES), seccomp_syscall_resolve_name(call),
                          sizeof...(condition), condition...));
  };
  for (const char* call :
       {"socket",   "connect",   "io_uring_setup", "openat2",   "creat",    "truncate",
        "mkdir",    "mkdirat",   "mknod",          "mknodat",   "rmdir",    "unlink",
        "unlinkat", "rename",    "renameat",       "renameat2", "link",     "linkat",
        "symlink",  "symlinkat", "chmod",          "fchmod",    "fchmodat", "reboot"}) {
    refuse(call);
  }
  refuse("ioctl", scmp_arg_cmp{1, SCMP_CMP_NE, FIONBIO, 0});
  // O_NOCTTY marks a serial port, whose lines change even when it is opened to be read.
  for (const scmp_datum_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_NOCTTY}) {
    refuse("open", scmp_arg_cmp{1, SCMP_CMP_MASKED_EQ, flag, flag});
    refuse("openat", scmp_arg_cmp{2, SCMP_CMP_MASKED_EQ, flag, flag});
  }
  need(seccomp_load(filter.get()));
}

}  // namespace belfry
