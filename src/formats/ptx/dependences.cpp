// A fused kernel computes its outputs from the collective's, in a way that is not followed. What is followed is the set
// of inputs that flow into each output. In a run without races that is the same in every order, as a sum is.
#include <algorithm>

#include "formats/ptx/narrator.hpp"

namespace chunkproof::ptx {
namespace {

InputSet inputs_of_row(const Host& host, const Order& leave, std::int64_t first) {
  const Call& call = host.call(leave.call);
  InputSet inputs;
  for (std::int64_t element = first; element < std::min(first + call.row, call.output_elements); ++element) {
    for (const Input& input : contributions_to(leave.rank, element, leave.call, host)) inputs.add(input.place(host));
  }
  return inputs;
}

/// Nothing if the output has kept what the memory began with.
std::optional<Action> last_store(const Events& events, RecordId leave, std::int64_t element) {
  const Host& host = events.recording().host;
  const Order& order = *events.recording()[leave].order;
  const Address address =
      host.call(order.call).outputs[order.rank.index()] + static_cast<Address>(element) * host.output_bytes;
  const CellId cell = events.cells().overlapping(address, 1).front().cell;
  const std::vector<Events::Write>& writes = events.writes_to(cell);
  const auto next = std::ranges::lower_bound(writes, leave, {}, &Events::Write::record);
  if (next == writes.begin()) return std::nullopt;
  Action store = events.action_of((next - 1)->event);
  store.part = {Operation::store, cell.value};
  return store;
}

void report(const KernelNarrator& narrator, RecordId leave, std::int64_t element, Kind kind, const Input& input,
            Findings& findings) {
  const Order& order = *narrator.events().recording()[leave].order;
  const Location output{order.rank, {Buffer::output, static_cast<std::int32_t>(element)}};
  findings.add(kind, "dependence", Occurrence::at(output), [&] {
    const std::int64_t row = narrator.host().call(order.call).row;
    const std::string name = fmt::format("in{}[{}{}]", input.rank, input.element,
                                         input.call == order.call ? "" : fmt::format("@call{}", input.call + 1));
    const bool is_lost = kind == Kind::lost;
    Finding finding{
        .kind = kind,
        .message =
            fmt::format("output element {} of rank {} in {} {} on {}, which {} its row of {}", element, order.rank,
                        narrator.call_text(order.call), is_lost ? "does not depend" : "depends", name,
                        is_lost ? "belongs to" : "lies outside", counted(static_cast<std::uint64_t>(row), "element")),
        .advice =
            "correct the index or the bounds of a loop; or else \"fused_row\", which is the number of elements "
            "that share one norm or one scale, and 1 if each is computed alone",
        .placement = narrator.events().cells().layout().placement(),
        .location = output,
        .counterexample = narrator.run_before(RecordId(leave.value + 1))};
    if (const std::optional<Action> store = last_store(narrator.events(), leave, element))
      finding.steps.push_back(narrator.show_lane(*store));
    return finding;
  });
}

}  // namespace

void report_wrong_dependences(const KernelNarrator& narrator, Findings& findings) {
  const Recording& recording = narrator.events().recording();
  const Host& host = recording.host;
  for (RecordId id(1); id.index() < recording.records.size(); ++id.value) {
    if (!recording[id].is_order(Order::Kind::leave)) continue;
    const Order& leave = *recording[id].order;
    const Call& call = host.call(leave.call);
    InputSet expected;
    for (std::int64_t element = 0; element < call.output_elements; ++element) {
      if (element % call.row == 0) expected = inputs_of_row(host, leave, element);
      // One that nothing has written is a wrong sum.
      const Byte output = recording.machine->output(leave.rank, element, leave.call);
      if (!is_opaque(output)) continue;
      const InputSet& found = recording.machine->world().payloads.inputs_behind(output);
      if (const std::optional<std::uint32_t> lost = expected.first_outside(found))
        report(narrator, id, element, Kind::lost, Input::placed(*lost, host), findings);
      if (const std::optional<std::uint32_t> foreign = found.first_outside(expected))
        report(narrator, id, element, Kind::foreign, Input::placed(*foreign, host), findings);
    }
  }
}

}  // namespace chunkproof::ptx
