#include "formats/ptx/syntax/module.hpp"

#include <charconv>

#include "formats/ptx/limits.hpp"
#include "formats/ptx/syntax/declarations.hpp"
#include "support/error.hpp"

namespace chunkproof::ptx {
namespace {

std::vector<std::uint32_t> read_parameter_list(Reading& reading, Symbols& scope) {
  std::vector<std::uint32_t> parameters;
  if (!reading.tokens.take_if("(") || reading.tokens.take_if(")")) return parameters;
  do {
    reading.tokens.expect(".param");
    parameters.push_back(read_variables(reading, Space::param, scope, true).front());
  } while (reading.tokens.take_if(","));
  reading.tokens.expect(")");
  return parameters;
}

Dimensions read_dimensions(Tokens& tokens) {
  Dimensions dimensions;
  for (std::int64_t& extent : dimensions.along) {
    extent = tokens.take_integer();
    if (extent < 0 || extent > limits::threads_in_block * limits::threads_in_block) tokens.reject("this is no size");
    if (!tokens.take_if(",")) break;
  }
  return dimensions;
}

void read_tuning(Tokens& tokens, Function& function) {
  while (tokens.peek().starts_with('.')) {
    const std::string_view directive = tokens.take();
    if (directive == ".reqntid") {
      function.required_block = read_dimensions(tokens);
    } else if (directive == ".maxntid") {
      function.largest_block = read_dimensions(tokens);
    } else if (directive == ".reqnctapercluster") {
      function.needs_cluster = read_dimensions(tokens).count() > 1;
    } else if (directive == ".pragma") {
      tokens.skip_past(";");
    } else if (integer_in(tokens.peek())) {
      read_dimensions(tokens);
    }
  }
}

void read_function(Reading& reading, bool is_entry) {
  Tokens& tokens = reading.tokens;
  Function function{.is_entry = is_entry};
  Symbols parameters;
  if (!is_entry) function.results = read_parameter_list(reading, parameters);
  const std::string_view name = tokens.take_name();
  function.name = name;
  function.parameters = read_parameter_list(reading, parameters);
  read_tuning(tokens, function);

  std::vector<Function>& functions = reading.module.functions;
  const auto [symbol, is_new] = reading.functions.try_emplace(name, functions.size());
  if (is_new) functions.push_back(function);
  if (tokens.take_if(";")) return;
  if (functions[symbol->second].is_defined) tokens.reject(fmt::format("{} is defined twice", in_quotes(name)));
  read_body(reading, parameters, function);
  function.is_defined = true;
  functions[symbol->second] = std::move(function);
}

void read_directive(Reading& reading) {
  Tokens& tokens = reading.tokens;
  const std::uint32_t line = tokens.line();
  if (!tokens.peek().starts_with('.')) tokens.reject_next("a directive");
  const std::string_view directive = tokens.take();
  if (directive == ".visible" || directive == ".extern" || directive == ".weak" || directive == ".common") return;
  if (directive == ".entry" || directive == ".func") {
    read_function(reading, directive == ".entry");
  } else if (const std::optional<Space> space = space_named(directive)) {
    read_variables(reading, *space, reading.variables, false);
  } else if (directive == ".file") {
    const auto number = static_cast<std::uint32_t>(tokens.take_integer());
    if (!tokens.peek().starts_with('"')) tokens.reject_next("a file's name");
    const std::string_view quoted = tokens.take();
    reading.module.files[number] = quoted.substr(1, quoted.size() - 2);
    tokens.skip_line(line);
  } else if (directive == ".address_size") {
    if (tokens.take_integer() != 64) throw InputError("chunkproof reads only PTX with 64-bit addresses", line);
  } else if (directive == ".version") {
    tokens.take();
  } else if (directive == ".target") {
    do {
      const std::string_view target = tokens.take_name();
      if (target.starts_with("sm_"))
        std::from_chars(target.data() + 3, target.data() + target.size(), reading.module.architecture);
    } while (tokens.take_if(","));
  } else if (directive == ".section") {
    tokens.skip_past("{");
    tokens.skip_past("}");
  } else if (directive == ".pragma" || directive == ".alias") {
    tokens.skip_past(";");
  } else {
    throw InputError(fmt::format("{} is no directive of a module", in_quotes(directive)), line);
  }
}

}  // namespace

Module read_module(std::string_view text) {
  Reading reading{Tokens(text)};
  if (reading.tokens.peek() != ".version")
    reading.tokens.reject("PTX begins with .version; `nvcc -ptx` writes it, and Triton has it in `asm[\"ptx\"]`");
  while (!reading.tokens.peek().empty()) read_directive(reading);
  return std::move(reading.module);
}

}  // namespace chunkproof::ptx
