#include "formats/ptx/launch/library.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include <cxxabi.h>

#include "formats/ptx/limits.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"

namespace chunkproof::ptx {
namespace {

bool has_parts(std::string_view name, std::string_view pattern) {
  for (const std::string_view part : separated(pattern, '*')) {
    const std::size_t at = name.find(part);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + part.size());
  }
  return true;
}

std::string names_text(const std::vector<const Function*>& entries) {
  constexpr std::size_t most_shown = 6;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min(entries.size(), most_shown); ++at) names.push_back(entries[at]->name);
  if (entries.size() > most_shown) names.push_back(fmt::format("{} more", entries.size() - most_shown));
  return names.empty() ? "none" : listed(names);
}

const Function& entry_named(const Module& module, const std::string& pattern, const JsonInput& field) {
  std::vector<const Function*> entries;
  std::vector<const Function*> fitting;
  for (const Function& function : module.functions) {
    if (!function.is_entry || !function.is_defined) continue;
    if (function.name == pattern) return function;
    entries.push_back(&function);
    if (has_parts(function.name, pattern)) fitting.push_back(&function);
  }
  if (fitting.empty())
    field.reject(fmt::format("{} names no entry of the PTX, which has {}", in_quotes(pattern), names_text(entries)));
  if (fitting.size() > 1) field.reject(fmt::format("{} fits {}", in_quotes(pattern), names_text(fitting)));
  return *fitting.front();
}

/// Puts the PTX file's name on what `work` refuses.
template <class Work>
auto in_file(const std::string& path, Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(error.what(), error.line(), path);
  }
}

}  // namespace

const Module& Library::module_at(const std::string& path, const JsonInput& field) {
  if (const auto found = modules_.find(path); found != modules_.end()) return found->second;
  std::string text;
  try {
    text = folder_.text_of(path);
  } catch (const InputError& error) {
    field.reject(fmt::format("{}: {}", path, error.what()));
  }
  if (text.size() > limits::ptx_bytes)
    field.reject(fmt::format("{} passes the limit of {}", path, byte_size_text(limits::ptx_bytes)));
  Module& module = modules_[path] = in_file(path, [&] { return read_module(text); });
  module.path = path;
  return module;
}

void Library::number_steps(Kernel& kernel) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::string_view>, std::int32_t> numbers;
  const std::int32_t last_line = static_cast<std::int32_t>(std::ranges::max(kernel.code, {}, &Instruction::line).line);
  for (Instruction& instruction : kernel.code) {
    if (instruction.is_pure()) continue;
    const auto [number, is_new] =
        numbers.try_emplace({instruction.line, instruction.source, instruction.name}, instruction.line);
    if (is_new && steps_.contains(number->second)) number->second = std::max(steps_.rbegin()->first, last_line) + 1;
    instruction.step = number->second;
    steps_.try_emplace(instruction.step, Step{&kernel, &instruction});
  }
}

const Kernel& Library::kernel(const std::string& file, const JsonInput& file_field, const std::string& pattern,
                              const JsonInput& kernel_field) {
  if (file.empty() || file == "-") file_field.reject("must name a file");
  const std::string path = (std::filesystem::path(folder_.path) / file).lexically_normal().string();
  const Module& module = module_at(path, file_field);
  const Function& entry = entry_named(module, pattern, kernel_field);
  if (const auto found = kernels_.find(&entry); found != kernels_.end()) return found->second;
  Kernel& kernel = kernels_[&entry] = in_file(path, [&] { return link(module, entry); });
  number_steps(kernel);
  return kernel;
}

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : name;
}

}  // namespace chunkproof::ptx
