#include "ir/editor.hpp"

namespace chunkproof::inline ir {

std::unique_ptr<Editor> Program::editor() const {
  return nullptr;
}

std::unique_ptr<Editor> editor_of(const Program& program) {
  if (std::unique_ptr<Editor> editor = program.editor()) return editor;
  throw InputError(
      "this is an MSCCL++ plan, and this command takes only MSCCL XML; check, recheck, equiv, why, simulate and cost "
      "take plans");
}

void keep_choices(const Program& program, const Subject& subject, CheckOptions& options) {
  if (!options.root) options.root = subject.root;
  if (!options.placement && !program.names_placement(options)) options.placement = subject.placements.front();
}

}  // namespace chunkproof::inline ir
