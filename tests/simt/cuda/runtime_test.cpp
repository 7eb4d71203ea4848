#include "tests/simt/cuda/cuda_shell.h"

using warpglass::read_file;
using warpglass::testing::check_contains;
using warpglass::testing::CudaShell;
using warpglass::testing::Finished;

BOOST_FIXTURE_TEST_SUITE(cuda_runtime, CudaShell)

BOOST_AUTO_TEST_CASE(unchecked_failures_and_leaks_are_warnings_at_their_lines) {
  BOOST_TEST(scenario("runtime", "unchecked").status == 0);
  BOOST_TEST(run_json()["findings"].size() == 3U);
  BOOST_TEST(finding_at("leak", "runtime.cu", "leaks")["severity"] == "warning");
  check_contains(finding_at("api-error", "runtime.cu", "copies too much")["message"].get<std::string>(),
                 {"cudaMemcpy", "cudaErrorInvalidValue", "32 bytes", "16 bytes"});
  BOOST_TEST(finding_at("api-error", "runtime.cu", "launches too many")["count"] == 3);
}

BOOST_AUTO_TEST_CASE(checked_failures_give_cudas_codes_and_no_finding) {
  check_prints("runtime", "checked", "full 0 1 1 0 1 101 400 9 cudaErrorInvalidConfiguration 0 ");
}

BOOST_AUTO_TEST_CASE(calls_return_what_cudas_headers_say) {
  for (const char* part : {"captures", "graphs", "arguments", "reset"}) check_prints("rules", part, "");
}

BOOST_AUTO_TEST_CASE(a_result_counts_as_used_however_that_is_spelled) {
  for (const char* command :
       {"warpglass run runtime.cu --json run.json -- spellings",
        "warpglass cc runtime.cu -o unoptimised && WARPGLASS_JSON=run.json ./unoptimised spellings"}) {
    BOOST_TEST(files().shell(command).out == "2 1 101");
    BOOST_TEST(run_json()["findings"].size() == 4U, run_json()["findings"]);
    for (const char* comment : {"its caller drops it", "dropped last", "after a comma", "in parentheses"})
      finding_at("api-error", "runtime.cu", comment);
  }
}

BOOST_AUTO_TEST_CASE(the_stack_has_1024_bytes_until_the_program_asks_for_more) {
  const Finished finished = scenario("runtime", "stack_limit");
  BOOST_TEST(finished.out == "20 0 5000 0 1 1024 1");
  BOOST_TEST(finished.status == 101);
  check_contains(finished.err, {"stack-overflow", "cudaLimitStackSize"});
}

// At this rate the copy between them takes 10 ms.
BOOST_AUTO_TEST_CASE(a_graph_records_its_external_events) {
  check_prints("runtime", "external_events", "0 10", "--set pcie_gb_per_s=0.1048576");
}

BOOST_AUTO_TEST_CASE(memory_freed_after_main_is_no_leak) { check_prints("runtime", "global_owner", ""); }

BOOST_AUTO_TEST_CASE(properties_are_those_of_the_data_sheets) {
  check_prints("runtime", "properties", "8.0 108 8 49152 2039");
  check_prints("runtime", "properties", "7.5 7 4 49152 320", "--device t4 --set sm_count=7");
}

BOOST_AUTO_TEST_CASE(a_pitched_copy_is_one_transfer_of_its_rows) {
  check_prints("runtime", "pitched", "0 4 6");
  BOOST_TEST(run_json()["copies"].size() == 3U);
  BOOST_TEST(run_json()["copies"][0]["bytes"] == 24);
}

// At this rate a copy of 2^20 bytes takes 10 ms. The two directions overlap, unless one is on the default stream.
BOOST_AUTO_TEST_CASE(streams_overlap_on_the_simulated_timeline) {
  check_prints("runtime", "overlap", "20 10 20 20 1", "--set pcie_gb_per_s=0.1048576");
}

BOOST_AUTO_TEST_CASE(events_leave_out_the_wait_for_a_core) {
  check_prints("runtime", "busy_machine", "10", "--set pcie_gb_per_s=0.1048576");
}

// 600 copies of a second each, which the host only feels when it waits.
BOOST_AUTO_TEST_CASE(host_timers_count_simulated_time) {
  check_prints("runtime", "timers", "0 10 10 10", "--set pcie_gb_per_s=0.001048576");
}

BOOST_AUTO_TEST_CASE(graphs_run_when_launched_and_in_the_order_of_their_edges) {
  check_prints("runtime", "graph", "0 30");
}

BOOST_AUTO_TEST_CASE(the_run_is_written_however_the_program_ends) {
  for (const auto& [name, status] : {std::pair{"own_status", 7}, {"aborts", 134}, {"interrupted_on_host", 130}}) {
    std::filesystem::remove(files().path("run.json"));
    BOOST_TEST(scenario("runtime", name).status == status);
    BOOST_TEST(run_json()["launches"].size() == 1U);
  }
}

BOOST_AUTO_TEST_CASE(ctrl_c_in_a_kernel_says_where_it_stands) {
  const Finished finished = scenario("runtime", "interrupted_in_kernel");
  BOOST_TEST(finished.status == 130);
  check_contains(finished.err, {fmt::format("runtime.cu:{}", line_of("runtime.cu", "counts"))});
  BOOST_TEST(run_json()["format"] == 1);
}

BOOST_AUTO_TEST_CASE(a_crash_on_a_device_pointer_is_explained) {
  const Finished finished = scenario("runtime", "host_reads_device_memory");
  BOOST_TEST(finished.status == 139);
  check_contains(finished.err, {"pointer to device memory"});
}

BOOST_AUTO_TEST_CASE(a_run_gives_the_same_bytes_every_time) {
  scenario("runtime", "overlap");
  const std::string first = read_file(files().path("run.json"));
  scenario("runtime", "overlap");
  BOOST_TEST(read_file(files().path("run.json")) == first);
}

BOOST_AUTO_TEST_CASE(a_verdict_passes_through_a_script_that_hides_it) {
  files().check_fails("warpglass cc -O2 kernels.cu -o kernels && ./kernels overrun", 101, {"out-of-bounds"});
  files().check_fails("warpglass run sh -- -c './kernels overrun; true'", 101, {"out-of-bounds"});
  files().check_fails("WARPGLASS_MODE=fast ./kernels managed", 2, {"WARPGLASS_MODE"});
}

// NVIDIA's static runtime does this at its first call.
BOOST_AUTO_TEST_CASE(a_program_that_asks_for_the_drivers_private_functions_is_refused) {
  files().file("driver.c", "int cuGetExportTable(void*, void*);\nint main(void) { return cuGetExportTable(0, 0); }\n");
  files().check_fails("warpglass run driver.c", 103, {"warpglass cc"});
}

BOOST_AUTO_TEST_SUITE_END()
