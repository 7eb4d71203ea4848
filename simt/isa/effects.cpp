// Instructions that are all effect: memory, control and the simulator's services. simt/exec carries them out.
#include "simt/isa/table.h"

namespace warpglass::simt::isa {

namespace {

/// simt/gpu/device_runtime.cpp carries these out. A second result is what the function stores through its first
/// parameter, which is then no source.
void add_runtime_rows(Table& table) {
  using enum Type;
  const auto add = [&](const char* name, std::vector<Type> results, std::vector<Type> sources) -> Form& {
    // Like an atomic, a call issues to the memory pipe, and takes its place there in the order of all blocks.
    return table.add_row(name, {.results = std::move(results),
                                .sources = std::move(sources),
                                .effect = Effect::Runtime,
                                .cost = {.shuffle = 1}});
  };
  add("malloc", {U64}, {U64});
  add("__cuda_syscall_aligned_malloc", {U64}, {U64, U64});
  add("free", {}, {U64}).variant = Variant::Frees;
  add("cudaMalloc", {S32, U64}, {U64});
  add("cudaFree", {S32}, {U64}).variant = Variant::Frees;
  add("cudaMemcpyAsync", {S32}, {U64, U64, U64, U32, U64});
  add("cudaMemsetAsync", {S32}, {U64, U32, U64, U64});

  add("cudaGetParameterBufferV2", {U64}, {U64, U32, U32, U32, U32, U32, U32, U32});
  add("cudaLaunchDeviceV2", {S32}, {U64, U64});
  add("cudaStreamCreateWithFlags", {S32, U64}, {U32});
  add("cudaStreamDestroy", {S32}, {U64});
  add("cudaStreamWaitEvent", {S32}, {U64, U64, U32});
  add("cudaEventCreateWithFlags", {S32, U64}, {U32});
  add("cudaEventRecord", {S32}, {U64, U64});
  add("cudaEventDestroy", {S32}, {U64});

  add("cudaGetLastError", {S32}, {});
  add("cudaPeekAtLastError", {S32}, {});
  add("cudaGetErrorName", {U64}, {S32});
  add("cudaGetErrorString", {U64}, {S32});
  add("cudaGetDevice", {S32, S32}, {});
  add("cudaGetDeviceCount", {S32, S32}, {});
  add("cudaDeviceGetLimit", {S32, U64}, {U32});
}

}  // namespace

void add_effect_rows(Table& table) {
  using enum Variant;
  add_runtime_rows(table);
  const auto add = [&](const char* name, Effect effect, std::vector<Type> results = {},
                       std::vector<Type> sources = {}) -> Form& {
    return table.add_row(
        name, {.results = std::move(results), .sources = std::move(sources), .effect = effect, .cost = {.other = 1}});
  };
  // Loads and stores have no type: they move as many words as they have operands.
  add("ld", Effect::Load);
  add("st", Effect::Store);
  // cp.async is a load and a store. Its groups matter to timing and checks; the source is how many may be under way.
  add("cp.async.ld", Effect::Load).variant = Asynchronous;
  add("cp.async.st", Effect::Store).variant = Asynchronous;
  add("cp.async.commit_group", Effect::CopyGroup).variant = CommitCopies;
  add("cp.async.wait_group", Effect::CopyGroup, {}, {Type::U32}).variant = AwaitCopies;
  add("membar.cta", Effect::Fence).variant = WithinBlock;
  add("membar.gl", Effect::Fence);
  add("nanosleep.u32", Effect::Sleep, {}, {Type::U32});

  // mbarrier.test_wait is a load, and a test of the high word against a parity. Arrivals are in atomic.cpp. Each
  // follows a sleep of no time, which keeps a warp that executes ahead of its SM from arriving early.
  add("mbarrier.ld", Effect::Load).variant = PhaseRead;
  add("mbarrier.test", Effect::PhaseTest, {Type::Pred}, {Type::U32, Type::U32}).cost = kAlu;
  add("mbarrier.release", Effect::Sleep, {}, {Type::U32});

  add("special", Effect::Special, {Type::U32}, {Type::U32});  // The source is a SpecialRegister.
  add("clock", Effect::Clock, {Type::U64});
  add("globaltimer", Effect::Clock, {Type::U64}).variant = Nanoseconds;

  // Sources: the barrier's number, how many threads take part (0 for all), and each thread's vote.
  add("bar.sync", Effect::Barrier, {}, {Type::U32, Type::U32});
  add("barrier.sync", Effect::Barrier, {}, {Type::U32, Type::U32}).variant = Unaligned;
  add("bar.arrive", Effect::Barrier, {}, {Type::U32, Type::U32}).variant = ArriveOnly;
  add("bar.red.popc.u32", Effect::Barrier, {Type::U32}, {Type::U32, Type::U32, Type::Pred});
  add("bar.red.and.pred", Effect::Barrier, {Type::Pred}, {Type::U32, Type::U32, Type::Pred}).variant = AllVotes;
  add("bar.red.or.pred", Effect::Barrier, {Type::Pred}, {Type::U32, Type::U32, Type::Pred});

  add("bra", Effect::Branch);
  add("call", Effect::Call);
  add("ret", Effect::Return);
  add("exit", Effect::Exit);
  add("trap", Effect::Trap);
  add("brkpt", Effect::Trap);  // As on a device that no debugger is attached to.

  add("vprintf", Effect::Service, {Type::S32}, {Type::U64, Type::U64});
  add("__assertfail", Effect::Trap, {}, {Type::U64, Type::U64, Type::U32, Type::U64, Type::U64});

  // The last source of each points to a text such as "scalar tile 16 17": the kind of element, the name and the
  // extents. (address, bytes, text) gives the address back, and says that these bytes are a variable that has no value
  // yet.
  table.add_scalar("__wg_variable", kAlu, [](u64 address, u64, u64) { return address; }).effect = Effect::Declare;
  // (text) gives the value of a scalar that has not been set.
  table.add_scalar("__wg_unset", kAlu, [](u64) { return u64{0}; }).effect = Effect::Declare;
}

}  // namespace warpglass::simt::isa
