// The results of a run, as a folder of CSV files or one HDF5 file, and what --resume finds there.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"
#include "Standalone/Runner/detail/run/observer.hpp"

namespace gpureco::runner::detail {

/// Both are for the setting `output.path`. Their arguments must outlive them.
std::unique_ptr<RunObserver> make_result_folder(const Invocation& invocation,
                                                const Workflow& workflow);
std::unique_ptr<RunObserver> make_result_file(const Invocation& invocation,
                                              const Workflow& workflow);

}  // namespace gpureco::runner::detail
