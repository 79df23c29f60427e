// The yardstick for reading: loads each file with pugixml and converts every attribute to a number.
#include <cstdio>
#include <span>

#include <pugixml.hpp>

namespace {

class Converter : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    for (const pugi::xml_attribute attribute : node.attributes()) total += attribute.as_int();
    return true;
  }

  long long total = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Converter converter;
  for (const char* const path : std::span(argv, argc).subspan(1)) {
    pugi::xml_document document;
    if (!document.load_file(path)) return 1;
    document.traverse(converter);
  }
  std::printf("%lld\n", converter.total);
}
