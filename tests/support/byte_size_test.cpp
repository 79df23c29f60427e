#include "support/byte_size.hpp"

#include "harness/assertions.hpp"

namespace chunkproof::harness {
namespace {

TEST_CASE("byte sizes are read in binary units") {
  CHECK(parse_byte_size("0") == 0);
  CHECK(parse_byte_size("4096") == 4096);
  CHECK(parse_byte_size("12B") == 12);
  CHECK(parse_byte_size("64k") == 65'536);
  CHECK(parse_byte_size("1MiB") == 1'048'576);
  CHECK(parse_byte_size(" 1.5 gib ") == 1'610'612'736);
  CHECK(parse_byte_size("2T") == 2'199'023'255'552);
}

TEST_CASE("a byte size that is unclear or impossible is refused") {
  CHECK(rejection([] { parse_byte_size("1MB"); }) == Holds{"is ambiguous: write MiB"});
  for (const std::string text :
       {"", "MiB", "-1", "0.5", "1,5MiB", "1e3", "0x10", "nan", "inf", "1 MiB 2", "9999999TiB"}) {
    CHECK(rejection([&] { parse_byte_size(text); }) == Holds{'"' + text + "\" is not a"});
  }
}

TEST_CASE("byte sizes are written exactly") {
  CHECK(byte_size_text(1) == "1 byte");
  CHECK(byte_size_text(1023) == "1,023 bytes");
  CHECK(byte_size_text(4096) == "4 KiB");
  CHECK(byte_size_text(134'217'728) == "128 MiB");
  CHECK(byte_size_text(3'145'731) == "3,145,731 bytes (about 3 MiB)");
}

}  // namespace
}  // namespace chunkproof::harness
