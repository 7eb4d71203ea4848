// What the judge learns from one trial, whether the lesson launched the kernels or the submission is a whole program.
#pragma once

#include <functional>
#include <memory>

#include "simt/instruments/options.h"
#include "tools/course/annotator.h"
#include "tools/course/lesson.h"

namespace warpglass::course {

class TrialRun {
 public:
  virtual ~TrialRun() = default;

  std::vector<simt::Finding> findings;  ///< As the saved run has them.
  std::optional<simt::Finding> fault;   ///< What ended it early.
  std::string failure;                  ///< Why there are no results to compare, as a sentence.
  std::string limit;                    ///< Which limit it met, as a clause.
  std::size_t launches = 0;             ///< Of the lesson's own, those that finished.
  std::string printed;
  std::optional<int> exit_status;  ///< Of a whole program.

  /// Writes the files that its options named.
  virtual void save() const = 0;
  [[nodiscard]] virtual std::string explain(const Annotator& annotator, const simt::Finding& finding) const = 0;

  // These need a run with no failure. `array` is an index into Trial::arrays, of an output.
  [[nodiscard]] virtual std::span<const std::byte> bytes(std::size_t array) const = 0;
  /// Says the sentence `wrong` of an element, with what is known of its writer, or `missing` if it had none.
  [[nodiscard]] virtual std::string explain_element(const Annotator& annotator, std::size_t array, std::int64_t element,
                                                    const std::string& wrong, const std::string& missing) const = 0;
  [[nodiscard]] virtual double figure(const Budget& budget) const = 0;
  [[nodiscard]] virtual std::string explain(const Annotator& annotator, const Budget& budget) const = 0;
};

/// Takes one build of a submission through a trial, which must outlast the result. The limits hold for all the calls of
/// one copy together. Throws if the submission uses what is not supported.
using Runner = std::function<std::unique_ptr<TrialRun>(const Trial&, const simt::SimulationOptions&)>;

}  // namespace warpglass::course
