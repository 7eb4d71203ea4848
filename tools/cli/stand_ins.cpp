// The toolkit's ncu, compute-sanitizer and nvidia-smi are scripts that run these.

#include "tools/stand_ins/stand_ins.h"

#include "tools/cli/commands.h"

namespace warpglass::cli {

int ncu_command(CommandLine& line) { return stand_ins::ncu(line.arguments()); }
int sanitize_command(CommandLine& line) { return stand_ins::compute_sanitizer(line.arguments()); }
int smi_command(CommandLine& line) { return stand_ins::nvidia_smi(line.arguments()); }

}  // namespace warpglass::cli
