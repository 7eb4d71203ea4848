// The models on the simulated device.
#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/process.h"
#include "workloads/training/trainer.h"

namespace warpglass::workloads {
namespace {

Trainer small_trainer(const Workload& workload, const Backend& backend) {
  return {fresh_settings(workload, {.batch = 2}), backend};
}

Backend functional_backend() { return simt_backend(simt::Device({.mode = simt::Mode::Functional})); }

std::uint64_t bytes_copied(const Backend& backend, simt::CopyKind kind) {
  const auto& totals = backend.device()->gpu().run().totals_by_copy_kind();
  return totals.contains(kind) ? totals.at(kind).copy_bytes : 0;
}

BOOST_AUTO_TEST_SUITE(on_the_device)

BOOST_AUTO_TEST_CASE(the_first_ten_losses_are_those_of_the_cpu) {
  for (const Workload& workload : all_workloads()) {
    Trainer simulated = small_trainer(workload, functional_backend());
    Trainer host = small_trainer(workload, cpu_backend());
    for (int step = 0; step < 10; ++step) BOOST_TEST(std::abs(simulated.step() - host.step()) < 1e-3, workload.name);
  }
}

BOOST_AUTO_TEST_CASE(a_step_copies_the_batch_in_and_the_loss_out_and_needs_no_more_memory) {
  for (const Workload& workload : all_workloads()) {
    const Backend backend = functional_backend();
    Trainer trainer = small_trainer(workload, backend);
    const std::uint64_t weights = bytes_copied(backend, simt::CopyKind::HostToDevice);
    BOOST_TEST(weights == 4U * trainer.parameter_count(), workload.name);
    for (int step = 0; step < 3; ++step) trainer.step();
    const MemoryUse memory = backend.memory();
    for (int step = 0; step < 2; ++step) trainer.step();

    const Examples batch = trainer.data().train.select(std::vector<std::int64_t>{0, 1});
    const std::size_t batch_bytes =
        batch.inputs.to_tensor_data().to_bytes().size() + 8 * batch.targets.to_tensor_data().size();
    BOOST_TEST(bytes_copied(backend, simt::CopyKind::HostToDevice) == weights + 5 * batch_bytes, workload.name);
    BOOST_TEST(bytes_copied(backend, simt::CopyKind::DeviceToHost) == 5 * sizeof(float), workload.name);
    BOOST_TEST(backend.memory().allocated == memory.allocated, workload.name);
    BOOST_TEST(backend.memory().reserved == memory.reserved, workload.name);
  }
}

BOOST_FIXTURE_TEST_CASE(train_gives_the_same_bytes_on_any_number_of_threads, testing::Shell) {
  const testing::Finished one = shell("warpglass train mlp --steps 5 --threads 1 --json -");
  BOOST_TEST(one.status == 0, one.err);
  testing::check_contains(one.err, {"test accuracy", "tensor_matmul", "hidden", "backward", "evaluation"});
  testing::check_contains(one.out, {"tensor_matmul", "losses"});
  BOOST_TEST((one.out == shell("warpglass train mlp --steps 5 --threads 2 --json -").out));
}

BOOST_FIXTURE_TEST_CASE(resuming_changes_no_bit, testing::Shell) {
  BOOST_TEST(shell("export WARPGLASS_MODE=functional; warpglass train sentiment --steps 20 --save whole && "
                   "warpglass train sentiment --steps 10 --save halves && "
                   "warpglass train sentiment --steps 10 --resume halves --save halves && cmp whole halves")
                 .status == 0);
}

BOOST_FIXTURE_TEST_CASE(a_nan_names_its_kernel, testing::Shell) {
  // Weights near 1e20 overflow when the second layer multiplies them, and infinities of both signs sum to NaN.
  check_fails("warpglass train mlp --lr 1e20 --mode functional", 1, {"NaN at step 2", "from kernel tensor_"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::workloads
