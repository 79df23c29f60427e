#include <limits>

#include "certificate/certificate.hpp"
#include "core/trace_json.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/json_input.hpp"
#include "support/json_writer.hpp"
#include "support/lists.hpp"

namespace chunkproof::certificate {

namespace {

constexpr std::int32_t no_link = -1;

void write_case(JsonWriter& json, const Certificate& certificate) {
  write_setting(json, certificate.setting);
  json.field("one_matching", certificate.is_for_one_matching);
  json.field("order", certificate.order);
  json.key("links").array(
      certificate.chains.links,
      [&](const Chains::Link& link) {
        json.value(link.event);
        json.value(link.next ? link.next->value : no_link);
      },
      one_line);
  json.key("chains").array(
      certificate.chains.chains,
      [&](const Chains::Chain& chain) {
        for (const std::int32_t number : {chain.pair.earlier.value, chain.pair.later.value, chain.first.value})
          json.value(number);
      },
      one_line);
}

std::vector<std::int32_t> read_rows(const JsonInput& list, std::size_t width) {
  std::vector<std::int32_t> numbers = list.integers(no_link, std::numeric_limits<std::int32_t>::max());
  if (numbers.size() % width != 0) list.reject(fmt::format("must hold {} numbers for each entry", width));
  return numbers;
}

Certificate read_case(const JsonInput& entry) {
  entry.allow_only(
      {"placement", "fifos", "call_chunk_bytes", "executor", "kernels", "one_matching", "order", "links", "chains"});
  Certificate certificate{.setting = read_setting(entry), .is_for_one_matching = entry["one_matching"].boolean()};
  for (const std::int32_t event : read_rows(entry["order"], 1)) certificate.order.emplace_back(event);
  const std::vector<std::int32_t> links = read_rows(entry["links"], 2);
  for (std::size_t at = 0; at < links.size(); at += 2)
    certificate.chains.links.push_back({EventId(links[at]), LinkId(links[at + 1])});
  const std::vector<std::int32_t> chains = read_rows(entry["chains"], 3);
  for (std::size_t at = 0; at < chains.size(); at += 3)
    certificate.chains.chains.push_back({{EventId(chains[at]), EventId(chains[at + 1])}, LinkId(chains[at + 2])});
  return certificate;
}

}  // namespace

std::string write_certificates(const std::vector<Certificate>& certificates) {
  JsonWriter json;
  json.object([&] {
    json.field("certificate", 1);
    json.key("cases").array(
        certificates, [&](const Certificate& certificate) { json.object([&] { write_case(json, certificate); }); });
  });
  return std::move(json).take();
}

std::vector<Certificate> read_certificates(std::string_view text) {
  if (text.size() > most_certificate_bytes)
    throw InputError(fmt::format("a certificate can have at most {}", byte_size_text(most_certificate_bytes)));
  const JsonInput root = JsonInput::parse(text);
  root.require_format("certificate");
  root.allow_only({"certificate", "cases"});
  const std::vector<JsonInput> cases = root["cases"].items();
  if (cases.empty() || cases.size() > most_certified_cases)
    root["cases"].reject(fmt::format("must list from 1 to {} cases", most_certified_cases));
  return transformed(cases, read_case);
}

}  // namespace chunkproof::certificate
