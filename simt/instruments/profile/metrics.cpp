#include "simt/instruments/profile/metrics.h"

#include "simt/arch/speed_of_light.h"

namespace warpglass::simt {
namespace {
namespace metric_table {

using enum Counter;
using enum Metric::Kind;

template <Counter Event>
double total(const Sample& s) {
  return s[Event];
}

template <Counter Part, Counter Whole>
double quotient(const Sample& s) {
  return ratio(s[Part], s[Whole]);
}

template <Counter Busy>
double pipe_busy(const Sample& s) {
  return scheduler_utilisation(s.counters, s.device, Busy);
}

double warp_cycles(const Sample& s) {
  double cycles = 0;
  for (auto i = static_cast<int>(kFirstStall); i < static_cast<int>(kFirstLaunchCounter); ++i)
    cycles += s[static_cast<Counter>(i)];
  return cycles;
}

// A resource that a block does not use allows as many blocks as the SM has room for.
double register_limit(const Sample& s) {
  const Occupancy& fit = s.launch.occupancy;
  return fit.allocated_registers == 0 ? fit.limit_blocks : fit.limit_registers;
}

/// Nsight Compute divides the carve-out in use, where the occupancy calculator divides the largest.
double carveout_limit(const Sample& s) {
  const Occupancy& fit = s.launch.occupancy;
  const std::uint32_t blocks =
      fit.allocated_shared_bytes == 0 ? fit.limit_blocks : fit.carveout_bytes / fit.allocated_shared_bytes;
  return blocks;
}

constexpr auto kLaunch = std::to_array<Metric>({
    {"launch__grid_size", "block", Exact, "Blocks of the grid",
     [](const Sample& s) -> double { return static_cast<double>(s.launch.config.grid.volume()); }},
    {"launch__block_size", "thread", Exact, "Threads of one block",
     [](const Sample& s) -> double { return static_cast<double>(s.launch.config.block.volume()); }},
    {"launch__registers_per_thread", "register", Modelled, "Registers of one thread, before rounding up for allocation",
     [](const Sample& s) -> double { return s.launch.registers_per_thread; }},
    {"launch__shared_mem_per_block_static", "byte", Counted, "Shared memory that the kernel declares",
     [](const Sample& s) -> double { return s.launch.static_shared_bytes; }},
    {"launch__shared_mem_per_block_dynamic", "byte", Exact, "Shared memory that the launch asks for",
     [](const Sample& s) -> double { return s.launch.config.shared_bytes; }},
    {"launch__shared_mem_config_size", "byte", Modelled, "The carve-out that the kernel asked for or the driver chose",
     [](const Sample& s) -> double { return s.launch.occupancy.carveout_bytes; }},
    {"launch__occupancy_limit_blocks", "block", Exact, "The most blocks that an SM can hold",
     [](const Sample& s) -> double { return s.launch.occupancy.limit_blocks; }},
    {"launch__occupancy_limit_warps", "block", Exact, "Blocks per SM that its warp slots allow",
     [](const Sample& s) -> double { return s.launch.occupancy.limit_warps; }},
    {"launch__occupancy_limit_registers", "block", Modelled,
     "Blocks per SM that its registers allow, given the register count", register_limit},
    {"launch__occupancy_limit_shared_mem", "block", Modelled,
     "Blocks per SM that the carve-out allows, given its size; the driver's reserve counts", carveout_limit},
    {"launch__waves_per_multiprocessor", "wave", Modelled,
     "Blocks of the grid over the blocks that the device holds at once, given the limits", waves},
    {"sm__maximum_warps_per_active_cycle_pct", "%", Modelled,
     "Theoretical occupancy: the warps that fit over the SM's most, given the limits", theoretical_occupancy},
});

constexpr auto kWork = std::to_array<Metric>({
    {"smsp__inst_executed.sum", "inst", Modelled, "Machine instructions, one per warp whatever its mask",
     total<Instructions>},
    {"smsp__thread_inst_executed.sum", "inst", Modelled, "Machine instructions, one per active lane",
     total<ThreadInstructions>},
    {"smsp__thread_inst_executed_per_inst_executed.ratio", "lane", Modelled,
     "Mean active lanes per instruction, at most 32; predicated-off lanes count",
     quotient<ThreadInstructions, Instructions>},
    {"smsp__average_thread_inst_executed_per_inst_executed.ratio", "lane", Modelled, "The same, under its newer name",
     quotient<ThreadInstructions, Instructions>},
    {"smsp__thread_inst_executed_pred_on.sum", "inst", Modelled,
     "Machine instructions, one per active lane whose guard holds; a branch counts all",
     [](const Sample& s) -> double { return s[ThreadInstructions] - s[GuardedOffThreads]; }},
    {"smsp__inst_executed_op_branch.sum", "inst", Modelled, "Branches, one per warp", total<Branches>},
    {"smsp__sass_branch_targets_threads_divergent.sum", "inst", Modelled, "Those that split their warp",
     total<DivergentBranches>},
    {"smsp__sass_thread_inst_executed_op_integer_pred_on.sum", "inst", Modelled,
     "Lanes that executed integer arithmetic, logic or comparisons", total<IntegerOps>},
    {"smsp__sass_thread_inst_executed_op_fp32_pred_on.sum", "inst", Modelled,
     "Lanes that executed float32 arithmetic, comparisons or special functions", total<Fp32Ops>},
    {"smsp__sass_thread_inst_executed_op_fadd_pred_on.sum", "inst", Modelled, "Lanes that executed float32 adds",
     total<Fp32Adds>},
    {"smsp__sass_thread_inst_executed_op_fmul_pred_on.sum", "inst", Modelled, "Lanes that executed float32 multiplies",
     total<Fp32Multiplies>},
    {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", "inst", Modelled,
     "Lanes that executed float32 multiply-adds", total<Fp32Fmas>},
    {"smsp__sass_thread_inst_executed_op_dadd_pred_on.sum", "inst", Modelled, "Lanes that executed float64 adds",
     total<Fp64Adds>},
    {"smsp__sass_thread_inst_executed_op_dmul_pred_on.sum", "inst", Modelled, "Lanes that executed float64 multiplies",
     total<Fp64Multiplies>},
    {"smsp__sass_thread_inst_executed_op_dfma_pred_on.sum", "inst", Modelled,
     "Lanes that executed float64 multiply-adds", total<Fp64Fmas>},
    {"smsp__inst_executed_pipe_fp64.sum", "inst", Modelled, "Instructions of the float64 pipe, one per warp",
     total<Fp64Instructions>},
    {"smsp__inst_executed_pipe_tensor.sum", "inst", Modelled,
     "Instructions of the tensor pipe, each counted as 16 x 8 x 16 multiply-adds", total<TensorInstructions>},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "request", Counted, "Global loads, one per warp instruction",
     total<GlobalLoads>},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "sector", Counted,
     "Distinct sectors of each global load, summed", total<GlobalLoadSectors>},
    {"l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio", "sector", Counted,
     "Sectors per global load; 4 for aligned, consecutive floats", quotient<GlobalLoadSectors, GlobalLoads>},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", "request", Counted, "Global stores, one per warp instruction",
     total<GlobalStores>},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "sector", Counted,
     "Distinct sectors of each global store, summed", total<GlobalStoreSectors>},
    {"l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio", "sector", Counted,
     "Sectors per global store; 4 for aligned, consecutive floats", quotient<GlobalStoreSectors, GlobalStores>},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum", "request", Modelled,
     "Global atomics, one per warp instruction, reductions included", total<GlobalAtomics>},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum", "sector", Modelled,
     "Distinct sectors of each global atomic, summed", total<GlobalAtomicSectors>},
    {"memory_l2_theoretical_sectors_global_ideal", "sector", Modelled,
     "Sectors that all global accesses would need if they were coalesced", total<GlobalIdealSectors>},
    {"l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum", "request", Modelled, "Local loads, one per warp instruction",
     total<LocalLoads>},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "sector", Modelled, "Distinct sectors of each local load, summed",
     total<LocalLoadSectors>},
    {"l1tex__t_requests_pipe_lsu_mem_local_op_st.sum", "request", Modelled, "Local stores, one per warp instruction",
     total<LocalStores>},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "sector", Modelled,
     "Distinct sectors of each local store, summed", total<LocalStoreSectors>},
    {"smsp__inst_executed_op_shared_ld.sum", "inst", Counted, "Shared loads (LDS), one per warp instruction",
     total<SharedLoads>},
    {"smsp__inst_executed_op_ldsm.sum", "inst", Counted, "Matrix loads (ldmatrix), one per warp instruction",
     total<MatrixLoads>},
    {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum", "wavefront", Counted,
     "Passes through the 32 banks for shared loads and matrix loads", total<SharedLoadWavefronts>},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", "wavefront", Counted,
     "Those passes beyond the least that the loads' width needs", total<SharedLoadConflicts>},
    {"smsp__inst_executed_op_shared_st.sum", "inst", Counted, "Shared stores (STS), one per warp instruction",
     total<SharedStores>},
    {"smsp__inst_executed_op_ldgsts.sum", "inst", Counted, "Asynchronous copies (cp.async), one per warp instruction",
     total<AsynchronousCopies>},
    {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum", "wavefront", Counted,
     "Passes through the 32 banks for shared stores and asynchronous copies", total<SharedStoreWavefronts>},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum", "wavefront", Counted,
     "Those passes beyond the least that the stores' width needs", total<SharedStoreConflicts>},
    {"smsp__inst_executed_op_shared_atom.sum", "inst", Modelled, "Shared atomics, one per warp instruction",
     total<SharedAtomics>},
    {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum", "wavefront", Modelled,
     "Passes through the 32 banks for shared atomics", total<SharedAtomicWavefronts>},
});

constexpr auto kTime = std::to_array<Metric>({
    {"gpu__time_duration.sum", "ns", Modelled, "Duration, launch overhead included",
     [](const Sample& s) -> double { return nanoseconds(s.counters[ElapsedCycles], s.device); }},
    {"sm__cycles_elapsed.max", "cycle", Modelled, "The same, in SM cycles", total<ElapsedCycles>},
    {"sm__cycles_active.avg", "cycle", Modelled, "Cycles with a resident warp, mean over SMs",
     [](const Sample& s) -> double { return s[SmActiveCycles] / s.device.sm_count; }},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", "%", Modelled,
     "Achieved occupancy: mean resident warps in active cycles over the SM's most", achieved_occupancy},
    {"smsp__issue_active.avg.per_cycle_active", "inst/cycle", Modelled,
     "The share of a scheduler's active cycles in which it issues, 0 to 1",
     quotient<StallSelected, SchedulerActiveCycles>},
    {"sm__throughput.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Compute speed of light: the busiest of the issue slots and the arithmetic pipes",
     [](const Sample& s) -> double { return SpeedOfLight(s.counters, s.device).compute; }},
    {"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Memory speed of light: the busiest of L1 with shared memory, L2 and DRAM",
     [](const Sample& s) -> double { return SpeedOfLight(s.counters, s.device).memory(); }},
    {"l1tex__throughput.avg.pct_of_peak_sustained_active", "%", Modelled,
     "Active cycles in which the data path of L1 and shared memory is busy",
     [](const Sample& s) -> double { return percent(s[L1BusyCycles], s[SmActiveCycles]); }},
    {"lts__throughput.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Bytes through L2 over what l2_gb_per_s allows",
     [](const Sample& s) -> double { return SpeedOfLight(s.counters, s.device).l2; }},
    {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Bytes through DRAM over what dram_peak_gb_per_s allows",
     [](const Sample& s) -> double { return SpeedOfLight(s.counters, s.device).dram; }},
    {"sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Cycles in which the multiply-add pipe is busy", pipe_busy<FmaBusyCycles>},
    {"sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Cycles in which the integer and logic pipe is busy", pipe_busy<AluBusyCycles>},
    {"sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Cycles in which the double-precision pipe is busy", pipe_busy<Fp64BusyCycles>},
    {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Cycles in which the tensor pipe is busy", pipe_busy<TensorBusyCycles>},
    {"sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed", "%", Modelled,
     "Cycles in which the special-function pipe is busy", pipe_busy<SfuBusyCycles>},
});

constexpr auto kCaches = std::to_array<Metric>({
    {"l1tex__t_sectors.sum", "sector", Modelled, "Look-ups in L1, reads and writes together", total<L1Lookups>},
    {"l1tex__t_sector_hit_rate.pct", "%", Modelled, "Those that hit; a present line without the sector is a miss",
     [](const Sample& s) -> double { return percent(s[L1Hits], s[L1Lookups]); }},
    {"lts__t_sectors.sum", "sector", Modelled, "Look-ups in L2, reads and writes together", total<L2Lookups>},
    {"lts__t_sector_hit_rate.pct", "%", Modelled, "Those that hit",
     [](const Sample& s) -> double { return percent(s[L2Hits], s[L2Lookups]); }},
    {"dram__bytes_read.sum", "byte", Modelled, "Bytes from DRAM", total<DramBytesRead>},
    {"dram__bytes_write.sum", "byte", Modelled, "Bytes to DRAM; what is still dirty in L2 at the end is not counted",
     total<DramBytesWritten>},
});

constexpr auto kStalls = std::to_array<Metric>({
    {"smsp__warps_active.sum", "cycle", Modelled, "Cycles that resident warps spent, issuing or stalled", warp_cycles},
    {"smsp__average_warp_latency_per_inst_issued.ratio", "cycle", Modelled,
     "The same per issued instruction; the reasons below add up to it",
     [](const Sample& s) -> double { return ratio(warp_cycles(s), s[StallSelected]); }},
    {"smsp__average_warps_issue_stalled_selected_per_issue_active.ratio", "cycle", Modelled, "The warp issued",
     quotient<StallSelected, StallSelected>},
    {"smsp__average_warps_issue_stalled_not_selected_per_issue_active.ratio", "cycle", Modelled,
     "It was ready, but the scheduler took another warp", quotient<StallNotSelected, StallSelected>},
    {"smsp__average_warps_issue_stalled_wait_per_issue_active.ratio", "cycle", Modelled,
     "It needed the result of a fixed-latency instruction", quotient<StallWait, StallSelected>},
    {"smsp__average_warps_issue_stalled_short_scoreboard_per_issue_active.ratio", "cycle", Modelled,
     "It needed the result of a shared access or a special function", quotient<StallShortScoreboard, StallSelected>},
    {"smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio", "cycle", Modelled,
     "It needed the result of a global or local access", quotient<StallLongScoreboard, StallSelected>},
    {"smsp__average_warps_issue_stalled_math_pipe_throttle_per_issue_active.ratio", "cycle", Modelled,
     "Its arithmetic pipe was busy", quotient<StallMathPipeThrottle, StallSelected>},
    {"smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio", "cycle", Modelled,
     "The queue for shared accesses was full", quotient<StallMioThrottle, StallSelected>},
    {"smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio", "cycle", Modelled,
     "The queue for global and local accesses was full", quotient<StallLgThrottle, StallSelected>},
    {"smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio", "cycle", Modelled,
     "Other warps of its block had not reached the barrier", quotient<StallBarrier, StallSelected>},
    {"smsp__average_warps_issue_stalled_membar_per_issue_active.ratio", "cycle", Modelled,
     "A memory fence had not completed", quotient<StallMembar, StallSelected>},
    {"smsp__average_warps_issue_stalled_branch_resolving_per_issue_active.ratio", "cycle", Modelled,
     "The target of a branch was not known yet", quotient<StallBranchResolving, StallSelected>},
    {"smsp__average_warps_issue_stalled_drain_per_issue_active.ratio", "cycle", Modelled,
     "It had exited, with memory operations outstanding", quotient<StallDrain, StallSelected>},
    {"smsp__average_warps_issue_stalled_sleeping_per_issue_active.ratio", "cycle", Modelled,
     "All its lanes were asleep", quotient<StallSleeping, StallSelected>},
});

constexpr auto kGroups = std::to_array<MetricGroup>({
    {.title = "Launch and occupancy", .needs_timing = false, .per_line = false, .metrics = kLaunch},
    {.title = "Instructions and accesses", .needs_timing = false, .per_line = true, .metrics = kWork},
    {.title = "Time and throughput", .needs_timing = true, .per_line = false, .metrics = kTime},
    {.title = "Caches and DRAM", .needs_timing = true, .per_line = true, .metrics = kCaches},
    {.title = "Stalls", .needs_timing = true, .per_line = true, .metrics = kStalls},
});

}  // namespace metric_table

enum class MetricScope { Launch, Line };

Metrics evaluate_metrics(const Sample& sample, bool timed, MetricScope scope) {
  Metrics metrics;
  for (const MetricGroup& group : metric_groups()) {
    if ((group.needs_timing && !timed) || (scope == MetricScope::Line && !group.per_line)) continue;
    for (const Metric& metric : group.metrics) metrics.emplace(metric.name, metric.formula(sample));
  }
  return metrics;
}

}  // namespace

std::string_view to_string(Metric::Kind kind) {
  return std::array{"exact", "counted", "modelled"}[static_cast<std::size_t>(kind)];
}

std::span<const MetricGroup> metric_groups() { return metric_table::kGroups; }

Metrics metrics_of(const LaunchRecord& launch, const DeviceSpec& device) {
  return evaluate_metrics({launch.counters, launch, device}, launch.timing != Timing::None, MetricScope::Launch);
}

Metrics metrics_of(const KernelProfile& kernel, const DeviceSpec& device) {
  return evaluate_metrics({kernel.totals.counters, kernel.largest, device}, kernel.timed, MetricScope::Launch);
}

Metrics line_metrics_of(const KernelProfile& kernel, const Counters& line, const DeviceSpec& device) {
  return evaluate_metrics({line, kernel.largest, device}, kernel.timed, MetricScope::Line);
}

double waves(const Sample& sample) {
  return ratio(static_cast<double>(sample.launch.config.grid.volume()),
               sample.device.sm_count * sample.launch.occupancy.blocks_per_sm);
}

double theoretical_occupancy(const Sample& sample) {
  return percent(sample.launch.occupancy.warps_per_sm, sample.device.max_warps_per_sm);
}

double achieved_occupancy(const Sample& sample) {
  return percent(metric_table::warp_cycles(sample), sample[Counter::SmActiveCycles] * sample.device.max_warps_per_sm);
}

}  // namespace warpglass::simt
