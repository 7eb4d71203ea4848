#pragma once

#include <string>

namespace warpglass {

/// Whether whoever started this process told it to ignore the signal, as nohup does with SIGHUP.
bool is_ignored(int signal);

/// From now on the write that would raise SIGPIPE or SIGXFSZ fails instead. Programs started later do not inherit this.
void survive_signal(int signal);

/// The exit status that a shell gives for a process that the signal ended.
int status_after_signal(int signal);

/// Why a run is partial: "it was interrupted", "it was stopped by a signal (Hangup)".
std::string stopped_by_signal(int signal);

}  // namespace warpglass
