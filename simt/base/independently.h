#pragma once

#include <functional>
#include <vector>

namespace warpglass {

/// Runs every task, whether or not those before it throw, so that one output that cannot be written does not cost the
/// others. Then it throws what the first failure threw; if there were several, as one Error with all their messages.
void do_independently(const std::vector<std::function<void()>>& tasks);

}  // namespace warpglass
