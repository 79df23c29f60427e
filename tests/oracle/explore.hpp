// Every interleaving of a small schedule: the oracle that the engines are tested against.
#pragma once

#include <optional>

#include "core/specification.hpp"
#include "formats/msccl/machine.hpp"

namespace chunkproof::oracle {

struct Possibilities {
  bool hang = false;
  bool race = false;
  bool undefined_read = false;
  bool wrong_output = false;
  /// Two runs leave different values in a specified output.
  bool outputs_vary = false;
};

/// Nothing if there are more than `most_states` states.
std::optional<Possibilities> explore(const msccl::Schedule& schedule, const Layout& layout,
                                     const Specification& specification, const Fifos& fifos, std::size_t most_states);

}  // namespace chunkproof::oracle
