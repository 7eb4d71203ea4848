#include "tools/stand_ins/ncu_sections.h"

#include <fmt/format.h>

namespace warpglass::stand_ins {
namespace {

Section::Row stall(const char* label, const char* reason) {
  return {label, fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", reason)};
}

std::vector<Section::Row> stall_rows() {
  return {stall("Stall Long Scoreboard", "long_scoreboard"),
          stall("Stall Short Scoreboard", "short_scoreboard"),
          stall("Stall Wait", "wait"),
          stall("Stall Barrier", "barrier"),
          stall("Stall Membar", "membar"),
          stall("Stall Math Pipe Throttle", "math_pipe_throttle"),
          stall("Stall MIO Throttle", "mio_throttle"),
          stall("Stall LG Throttle", "lg_throttle"),
          stall("Stall Branch Resolving", "branch_resolving"),
          stall("Stall Drain", "drain"),
          stall("Stall Sleeping", "sleeping"),
          stall("Stall Not Selected", "not_selected"),
          stall("Selected", "selected")};
}

std::vector<Section::Row> pipe_rows() {
  return {{"ALU", "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed"},
          {"FMA", "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed"},
          {"FP64", "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed"},
          {"Tensor (All)", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
          {"XU", "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed"}};
}

}  // namespace

const std::vector<Section>& all_sections() {
  using enum SectionSet;
  // clang-format off
  static const std::vector<Section> kSections{
      {"SpeedOfLight", "GPU Speed Of Light Throughput", Basic,
       {{"DRAM Frequency", "dram__cycles_elapsed.avg.per_second"},
        {"SM Frequency", "gpc__cycles_elapsed.avg.per_second"},
        {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
        {"Memory Throughput", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
        {"DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
        {"Duration", "gpu__time_duration.sum"},
        {"L1/TEX Cache Throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
        {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
        {"SM Active Cycles", "sm__cycles_active.avg"},
        {"Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"}},
       {}, "limit estimated launch-bound"},
      {"SpeedOfLight_RooflineChart", "GPU Speed Of Light Roofline Chart", Detailed,
       {{"FP32 Performance", "derived__fp32_flops.sum.per_second"},
        {"FP32 Share Of Peak", "derived__fp32_flops.pct_of_peak"},
        {"FP64 Performance", "derived__fp64_flops.sum.per_second"},
        {"FP64 Share Of Peak", "derived__fp64_flops.pct_of_peak"},
        {"Arithmetic Intensity", "derived__flops_per_dram_byte.ratio"}},
       {}, "accidental-float64"},
      {"ComputeWorkloadAnalysis", "Compute Workload Analysis", Detailed,
       {{"Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"},
        {"Executed Ipc Elapsed", "sm__inst_executed.avg.per_cycle_elapsed"},
        {"Issue Slots Busy", "sm__inst_issued.avg.pct_of_peak_sustained_active"}},
       pipe_rows()},
      {"MemoryWorkloadAnalysis", "Memory Workload Analysis", Detailed,
       {{"Memory Throughput", "dram__bytes.sum.per_second"},
        {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
        {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"}},
       {}, "spills repeated-loads contended-atomics"},
      {"MemoryWorkloadAnalysis_Chart", "Memory Workload Analysis Chart", Detailed,
       {{"L1/TEX Traffic", "l1tex__t_bytes.sum"},
        {"L2 Traffic", "lts__t_bytes.sum"},
        {"Device Memory Read", "dram__bytes_read.sum"},
        {"Device Memory Write", "dram__bytes_write.sum"}}},
      {"MemoryWorkloadAnalysis_Tables", "Memory Workload Analysis Tables", Full,
       {{"Global Load Requests", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
        {"Global Load Sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
        {"Global Store Requests", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
        {"Global Store Sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
        {"Local Load Requests", "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"},
        {"Local Store Requests", "l1tex__t_requests_pipe_lsu_mem_local_op_st.sum"},
        {"Shared Load Instructions", "smsp__inst_executed_op_shared_ld.sum"},
        {"Shared Load Bank Conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
        {"Shared Store Instructions", "smsp__inst_executed_op_shared_st.sum"},
        {"Shared Store Bank Conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"}},
       {}, "uncoalesced-access bank-conflicts"},
      {"SchedulerStats", "Scheduler Statistics", Full,
       {{"One or More Eligible", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
        {"Issued Warp Per Scheduler", "smsp__issue_active.avg.per_cycle_active"},
        {"No Eligible", "smsp__issue_inst0.avg.pct_of_peak_sustained_active"},
        {"Active Warps Per Scheduler", "smsp__warps_active.avg.per_cycle_active"},
        {"Eligible Warps Per Scheduler", "smsp__warps_eligible.avg.per_cycle_active"}}},
      {"WarpStateStats", "Warp State Statistics", Full,
       {{"Warp Cycles Per Issued Instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
        {"Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
        {"Avg. Not Predicated Off Threads Per Warp", "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"}},
       stall_rows(), "divergence"},
      {"InstructionStats", "Instruction Statistics", Full,
       {{"Avg. Executed Instructions Per Scheduler", "smsp__inst_executed.avg"},
        {"Executed Instructions", "smsp__inst_executed.sum"}}},
      {"LaunchStats", "Launch Statistics", Basic,
       {{"Block Size", "launch__block_size"},
        {"Grid Size", "launch__grid_size"},
        {"Registers Per Thread", "launch__registers_per_thread"},
        {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
        {"Driver Shared Memory Per Block", "launch__shared_mem_per_block_driver"},
        {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
        {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
        {"# SMs", "launch__sm_count"},
        {"Threads", "launch__thread_count"},
        {"Waves Per SM", "launch__waves_per_multiprocessor"}},
       {}, "partial-warps too-few-blocks tail-wave"},
      {"Occupancy", "Occupancy", Basic,
       {{"Block Limit SM", "launch__occupancy_limit_blocks"},
        {"Block Limit Registers", "launch__occupancy_limit_registers"},
        {"Block Limit Shared Mem", "launch__occupancy_limit_shared_mem"},
        {"Block Limit Warps", "launch__occupancy_limit_warps"},
        {"Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"},
        {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
        {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
        {"Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"}},
       {}, "low-occupancy"},
      {"WorkloadDistribution", "GPU and Memory Workload Distribution", Detailed,
       {{"Average SM Active Cycles", "sm__cycles_active.avg"},
        {"Total SM Elapsed Cycles", "sm__cycles_elapsed.sum"}}},
      {"SourceCounters", "Source Counters", Detailed,
       {{"Branch Instructions Ratio", "derived__smsp__inst_executed_op_branch_pct"},
        {"Branch Instructions", "smsp__inst_executed_op_branch.sum"},
        {"Branch Efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
        {"Avg. Divergent Branches", "smsp__sass_branch_targets_threads_divergent.avg"}}},
  };
  // clang-format on
  return kSections;
}

}  // namespace warpglass::stand_ins
