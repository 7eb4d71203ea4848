#include "tools/course/system_call_filter.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpglass::course {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_AARCH64;
#endif

constexpr auto kRefusedCalls = std::to_array<std::uint32_t>({
#ifdef __x86_64__
    SYS_fork, SYS_vfork,
#endif
    // The network, and new namespaces.
    SYS_socket, SYS_socketpair, SYS_unshare, SYS_setns,
    // Memory that no limit counts.
    SYS_memfd_create, SYS_shmget, SYS_msgget, SYS_semget, SYS_mq_open,
    // The user's keys, which no namespace hides, and other processes.
    SYS_keyctl, SYS_add_key, SYS_request_key, SYS_ptrace, SYS_process_vm_writev,
    // Large parts of the kernel that no lesson needs.
    SYS_bpf, SYS_perf_event_open, SYS_io_uring_setup, SYS_userfaultfd, SYS_syslog});

}  // namespace

std::string system_call_filter() {
  std::vector<sock_filter> code;
  const auto load = [&](std::uint32_t offset) { code.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)); };
  const auto answer = [&](std::uint32_t action) { code.push_back(BPF_STMT(BPF_RET | BPF_K, action)); };
  const auto answer_if = [&](int test, std::uint32_t value, std::uint32_t action) {
    code.push_back(BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1));
    answer(action);
  };
  constexpr std::uint32_t kRefuse = SECCOMP_RET_ERRNO | EPERM;
  constexpr std::uint32_t kUnknown = SECCOMP_RET_ERRNO | ENOSYS;

  // The calls have other numbers in 32-bit mode.
  load(offsetof(seccomp_data, arch));
  code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kOwnArchitecture, 1, 0));
  answer(kUnknown);
  load(offsetof(seccomp_data, nr));
  // A filter cannot see the flags of clone3. The C library does without it, and without all that is newer.
  answer_if(BPF_JGE, SYS_clone3, kUnknown);
  for (const std::uint32_t call : kRefusedCalls) answer_if(BPF_JEQ, call, kRefuse);
  code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 1, 0));
  answer(SECCOMP_RET_ALLOW);
  load(offsetof(seccomp_data, args));
  answer_if(BPF_JSET, CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUSER, kRefuse);
  answer_if(BPF_JSET, CLONE_THREAD, SECCOMP_RET_ALLOW);
  answer(kRefuse);
  return {reinterpret_cast<const char*>(code.data()), code.size() * sizeof(sock_filter)};
}

}  // namespace warpglass::course
