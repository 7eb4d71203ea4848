#include "tools/setup/pytorch.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <span>

#include "simt/base/embedded.h"
#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/signals.h"
#include "simt/base/terminal.h"
#include "simt/cuda/process.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::setup {

/// pytorch.txt and warpglass_notice.py.
std::span<const EmbeddedFile> pytorch_files();

namespace {

namespace fs = std::filesystem;
using simt::cuda::Process;
using simt::cuda::Words;

constexpr std::string_view kTorchVersion = "2.10.0";
constexpr std::string_view kTritonVersion = "3.6.0";
constexpr const char* kCudaVersion = "12.9";
constexpr const char* kSitePackages = "lib/python3.13/site-packages";
constexpr double kDownloadGb = 1.3;
constexpr double kInstalledGb = 4.4;

/// It marks a folder as ours, and so is the first thing to be made there.
constexpr const char* kOwnFolder = "warpglass-setup";

std::string find_installer() {
  // A shell's start-up files may define these commands as functions, and leave the programs' paths in variables.
  for (const std::string& name : Words{"micromamba", "mamba", "conda", simt::cuda::environment("MAMBA_EXE"),
                                       simt::cuda::environment("CONDA_EXE")}) {
    if (const std::optional<std::string> found = simt::cuda::find_program(name); found && !name.empty()) return *found;
  }
  fail(ErrorKind::Input,
       "this needs micromamba, mamba or conda, and none is on the PATH\nInstall one of them and run this again. "
       "Micromamba is a single file, and Miniforge brings the other two.");
}

void require_x86() {
  utsname system{};
  if (::uname(&system) == 0 && std::string_view(system.machine) != "x86_64")
    fail(ErrorKind::Unsupported, "the PyTorch that runs on the simulator is built for x86_64, not {}", system.machine);
}

void require_ours_or_empty(const fs::path& folder) {
  std::error_code unreadable;
  if (!exists(symlink_status(folder, unreadable)) || is_directory(folder / kOwnFolder, unreadable)) return;
  if (!is_directory(folder, unreadable)) fail(ErrorKind::Input, "{} is not a folder", folder.string());
  if (!is_empty(folder, unreadable))
    fail(ErrorKind::Input, "{} holds other files; name a new or an empty folder", folder.string());
}

/// Pip may have removed or replaced it.
bool has_condas_pytorch(const fs::path& folder) {
  const fs::path record = folder / kSitePackages / fmt::format("torch-{}.dist-info/INSTALLER", kTorchVersion);
  return exists(record) && read_file(record).starts_with("conda");
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) fail(ErrorKind::Input, "cannot create {}: {}", folder.string(), error.message());
}

void run_installer(const Words& command) {
  survive_signal(SIGINT);  // A terminal sends it to the installer too, which then tidies up.
  Process installer([&] {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    ::setenv("CONDA_OVERRIDE_CUDA", kCudaVersion, 1);  // Or it refuses these builds on a machine with no GPU.
    simt::cuda::exec(command.front(), command);
    return 127;
  });
  const Process::Ending ending = installer.wait();
  if (ending.signal == SIGINT || ending.status == status_after_signal(SIGINT))
    fail(ErrorKind::Interrupted, "interrupted; run this again to go on");
  if (ending.status != 0) {
    fail(ErrorKind::Input, "{} ended with status {}; run this again to go on from what it has downloaded",
         command.front(), ending.status);
  }
}

/// In pip.conf, a plain path would end at its first space.
std::string file_url(const fs::path& file) {
  std::string url = "file://";
  for (const unsigned char letter : file.string()) {
    const bool is_plain = std::isalnum(letter) != 0 || std::string_view("/._-").find(letter) != std::string_view::npos;
    url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return url;
}

/// Keeps pip from replacing PyTorch or Triton with PyPI's, and has `import torch` say so if the simulator is missing.
void add_safeguards(const fs::path& folder) {
  const fs::path constraints = folder / kOwnFolder / "constraints.txt";
  write_file(constraints, fmt::format("torch=={}\ntriton=={}\n", kTorchVersion, kTritonVersion));
  if (!exists(folder / "pip.conf"))
    write_file(folder / "pip.conf", fmt::format("[install]\nconstraint = {}\n", file_url(constraints)));
  write_file(folder / kSitePackages / "warpglass_notice.py", pytorch_files()[1].text);
  write_file(folder / kSitePackages / "warpglass_notice.pth", "import warpglass_notice\n");
}

}  // namespace

void install_pytorch(const fs::path& folder) {
  require_x86();
  require_ours_or_empty(folder);
  const std::string_view pins = pytorch_files()[0].text;
  const fs::path wanted = folder / kOwnFolder / "wanted.txt";
  const fs::path installed = folder / kOwnFolder / "installed.txt";
  if (exists(installed) && read_file(installed) == pins && has_condas_pytorch(folder)) {
    print_message("PyTorch {} is in {} already.\n", kTorchVersion, folder.string());
    return add_safeguards(folder);
  }

  const std::string installer = find_installer();
  const bool was_begun = exists(folder / kOwnFolder);
  make_folder(folder / kOwnFolder);
  print_message(
      "PyTorch {} from conda-forge, with Triton and Transformers: {} GB to download, and {} GB in {}, where {:.1f} GB "
      "are free.\nInstalling with {}. If it is interrupted, run this again.\n",
      kTorchVersion, kDownloadGb, kInstalledGb, folder.string(), static_cast<double>(space(folder).available) / 1e9,
      installer);
  fs::remove(installed);
  write_file(wanted, pins);
  // This makes the folder an environment to install into. The installers' `create` would delete what it holds.
  make_folder(folder / "conda-meta");
  if (!exists(folder / "conda-meta/history")) write_file(folder / "conda-meta/history", "");
  Words command{installer,   "install",     "--yes",     "--prefix", folder, "--override-channels",
                "--channel", "conda-forge", "--no-deps", "--file",   wanted};
  if (was_begun) command.emplace_back("--force-reinstall");  // A package may be recorded, and not be whole.
  run_installer(command);
  if (!has_condas_pytorch(folder))
    fail(ErrorKind::Input, "{} ended without installing PyTorch; run this again", installer);
  add_safeguards(folder);
  rename(wanted, installed);
}

}  // namespace warpglass::setup
