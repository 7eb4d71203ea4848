// The run for people to read, at most 100 columns wide.
#pragma once

#include <cstdio>
#include <string>

#include "simt/base/terminal.h"
#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

/// Tables by kernel, module, phase and copy, then the advice and the findings. Empty if the device did nothing.
std::string summary_text(const Run& run, Painter paint = {});

std::string finding_text(const Finding& finding, Painter paint = {});

/// Only the findings, each with its source lines if their files can be read. Empty if there are none.
std::string findings_text(const Run& run, Painter paint = {});

/// The few pieces of advice that matter most in full, and the others by name. Empty if there is none.
std::string advice_text(const Run& run, Painter paint = {});

/// In colour if the stream is a terminal. Flushes standard output first, so that the summary comes last.
void print_summary(const Run& run, std::FILE* stream = stderr);

}  // namespace warpglass::simt
