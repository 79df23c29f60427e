#include "formats/msccl/xml_element.hpp"

#include <algorithm>
#include <charconv>

#include "formats/msccl/xml_text.hpp"
#include "support/error.hpp"

namespace chunkproof::msccl {

XmlElement::XmlElement(pugi::xml_node node, std::span<const std::string_view> names, SourcePosition position,
                       std::vector<Oddity>& oddities)
    : element_name_(node.name()), names_(names), position_(position), oddities_(oddities) {
  std::size_t seen = 0;
  for (const pugi::xml_attribute attribute : node.attributes()) {
    ++seen;
    const std::string_view name = attribute.name();
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) continue;
    if (has(index) && text(index) != attribute.value()) {
      reject(index, fmt::format("is given again as {}", in_quotes(attribute.value())));
    }
    if (seen > attribute_slots && !has(index)) {
      note(Oddity::Effect::misread, fmt::format("the loaders keep 16 attributes of an element, so they drop {}", name));
    }
    values_[index] = attribute.value();
  }
}

bool XmlElement::has_required(std::size_t attribute) const {
  if (has(attribute)) return true;
  note(Oddity::Effect::refused, fmt::format("<{}> without the attribute {}", element_name_, names_[attribute]));
  return false;
}

std::string_view XmlElement::text(std::size_t attribute) const {
  if (has(attribute)) return values_[attribute];
  throw InputError(fmt::format("<{}> lacks the attribute {}", element_name_, names_[attribute]), position_.line);
}

XmlElement::Number XmlElement::number(std::size_t attribute) const {
  std::string_view digits = text(attribute);
  if (digits.starts_with(' ') || digits.ends_with(' ')) digits = trimmed(digits);
  Number number{.negative = digits.starts_with('-')};
  if (number.negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool leading_zero = digits.size() > 1 && digits[0] == '0';
  const bool hexadecimal = leading_zero && (digits[1] == 'x' || digits[1] == 'X');
  if (hexadecimal) digits.remove_prefix(2);
  const char* const end = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(digits.data(), end, number.magnitude, hexadecimal ? 16 : 10);
  if (read.ec == std::errc::result_out_of_range) reject(attribute, "is too large");
  if (read.ec != std::errc() || read.ptr != end) reject(attribute, "is not a whole number");
  if (leading_zero && !hexadecimal && number.magnitude >= 8) {
    note(Oddity::Effect::misread,
         fmt::format("the loaders read {}={} as an octal number", names_[attribute], in_quotes(text(attribute))));
  }
  return number;
}

std::int32_t XmlElement::integer(std::size_t attribute, std::int64_t least, std::int64_t most) const {
  const Number read = number(attribute);
  const auto magnitude = static_cast<std::int64_t>(std::min<std::uint64_t>(read.magnitude, 1ULL << 40U));
  const std::int64_t value = read.negative ? -magnitude : magnitude;
  if (value < least) reject(attribute, fmt::format("is below {}", least));
  if (value > most) reject(attribute, fmt::format("is above the limit of {}", most));
  return static_cast<std::int32_t>(value);
}

std::uint64_t XmlElement::byte_count(std::size_t attribute) const {
  const Number read = number(attribute);
  if (read.negative && read.magnitude != 0) reject(attribute, "is below 0");
  return read.magnitude;
}

void XmlElement::note(Oddity::Effect effect, std::string_view what) const {
  add_oddity(oddities_, effect, what, position_.line);
}

void XmlElement::reject(std::size_t attribute, std::string_view why) const {
  throw InputError(fmt::format("{}={} {}", names_[attribute], in_quotes(text(attribute)), why), position_.line);
}

}  // namespace chunkproof::msccl
