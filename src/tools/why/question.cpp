#include <sstream>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tools/why/answer.hpp"

namespace chunkproof::why {
namespace {

void require_below(std::int32_t number, std::int64_t count, const std::string& owner, std::string_view noun) {
  if (number >= 0 && number < count) return;
  const std::string others = count == 1 ? fmt::format("only {} 0", noun) : fmt::format("{}s 0 to {}", noun, count - 1);
  throw InputError(fmt::format("{} has no {} {}; it has {}", owner, noun, number, count == 0 ? "none" : others));
}

/// Skips blanks before it.
bool take_sign(std::istream& words, char sign) {
  char found = 0;
  return words >> found && found == sign;
}

}  // namespace

StepRef step_named(const std::string& text, const Program& program) {
  std::istringstream words{std::string(trimmed(text))};
  StepRef ref;
  const auto take_field = [&](std::int32_t& field) { return words >> field && take_sign(words, ':'); };
  const bool is_read = take_field(ref.rank.value) && take_field(ref.block.value) &&
                       (!program.has_threads() || take_field(ref.thread)) && words >> ref.step && words.eof();
  if (program.has_threads()) {
    // Which steps a thread makes shows only in a run.
    if (is_read) return ref;
    throw InputError(fmt::format("{} names no step; write rank:block:thread:step, where the step is a line of the PTX",
                                 in_quotes(text)));
  }
  if (!is_read)
    throw InputError(fmt::format("{} names no step; write rank:block:step, such as 0:1:2", in_quotes(text)));
  require_below(ref.rank.value, program.ranks(), "the file", "rank");
  const std::vector<std::size_t> lengths = program.block_lengths(ref.rank);
  require_below(ref.block.value, std::ssize(lengths), fmt::format("rank {}", ref.rank), "block");
  require_below(ref.step, static_cast<std::int64_t>(lengths[ref.block.index()]),
                fmt::format("rank {} block {}", ref.rank, ref.block), "step");
  return ref;
}

std::vector<Location> cells_named(const std::string& text, const Layout& layout) {
  std::istringstream words(lower_case(trimmed(text)));
  Rank rank;
  char letter = 0;
  std::int32_t chunk = 0;
  const bool is_read = words >> rank.value && take_sign(words, ':') && words >> letter && take_sign(words, '[') &&
                       words >> chunk && take_sign(words, ']') && words.peek() == EOF;
  const std::optional<Buffer> buffer = buffer_names.find(std::string(1, letter));
  if (!is_read || !buffer) {
    throw InputError(
        fmt::format("{} names no chunk; write rank:buffer[index] with i, o or s, such as 2:o[3]", in_quotes(text)));
  }
  require_below(rank.value, layout.ranks(), "the file", "rank");
  std::vector<Location> cells;
  std::int32_t chunks = 0;
  for (Location cell{rank, {*buffer, 0}}; layout.contains(rank, cell.chunk); ++cell.chunk.offset) {
    const std::int32_t offset = layout.in_chunks(cell).chunk.offset;
    chunks = std::max(chunks, offset + 1);
    if (offset == chunk) cells.push_back(cell);
  }
  require_below(chunk, chunks, fmt::format("the {} of rank {}", buffer_words[*buffer], rank), "chunk");
  if (cells.empty()) throw InputError(fmt::format("no operation touches {}", in_quotes(text)));
  return cells;
}

}  // namespace chunkproof::why
