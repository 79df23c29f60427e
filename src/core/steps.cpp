#include "core/steps.hpp"

namespace chunkproof::inline core {

std::string operand_text(Operand operand, std::int32_t count) {
  if (count <= 1) return fmt::format("{}[{}]", buffer_names[operand.buffer], operand.offset);
  return fmt::format("{}[{}..{}]", buffer_names[operand.buffer], operand.offset,
                     std::int64_t{operand.offset} + count - 1);
}

std::string step_text(StepRef ref) {
  return fmt::format("rank {} block {} step {}", ref.rank, ref.block, ref.step);
}

}  // namespace chunkproof::inline core
