// chunkproof_property CASES [FIRST_SEED]  judges random cases; a disagreement is shrunk into ./disagreement-SEED.xml.
// chunkproof_property DIRECTORY...        judges the schedules there.
#include <map>

#include "property/judges.hpp"
#include "property/regressions.hpp"
#include "support/files.hpp"

namespace chunkproof::property {
namespace {

class Tally {
 public:
  bool add(const std::string& name, const Judgement& judgement) {
    for (const std::string& label : judgement.labels) ++labels_[label];
    ++(judgement.disagreement.empty() ? agreed_ : disagreed_);
    if (!judgement.disagreement.empty()) fmt::print("{}: disagreement: {}\n", name, judgement.disagreement);
    return judgement.disagreement.empty();
  }

  int finish() const {
    for (const auto& [label, count] : labels_) fmt::print("{:>8} {}\n", count, label);
    fmt::print("{} passed, {} failed\n", agreed_, disagreed_);
    return disagreed_ == 0 && agreed_ > 0 ? 0 : 1;
  }

 private:
  std::map<std::string, std::size_t> labels_;
  std::size_t agreed_ = 0;
  std::size_t disagreed_ = 0;
};

int run(const std::vector<std::string>& arguments) {
  Tally tally;
  if (is_directory(arguments.at(0))) {
    for (const std::string& directory : arguments) {
      for (const std::string& file : files_below(directory, ".xml")) tally.add(file, judge(load_case(file)));
    }
    return tally.finish();
  }
  const std::uint64_t first = arguments.size() > 1 ? std::stoull(arguments[1]) : 0;
  for (std::uint64_t seed = first; seed < first + std::stoull(arguments[0]); ++seed) {
    const Case subject = random_case(seed);
    if (tally.add(fmt::format("seed {}", seed), judge(subject))) continue;
    const Case small = shrink(subject);
    save_case(small, fmt::format("disagreement-{}", seed));
    fmt::print("shrunk to {} in disagreement-{}.xml; keep it in tests/property/regressions/\n",
               counted(small.schedule.step_count(), "step"), seed);
    break;
  }
  return tally.finish();
}

}  // namespace
}  // namespace chunkproof::property

int main(int argc, char** argv) {
  try {
    return chunkproof::property::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\nusage: chunkproof_property CASES [FIRST_SEED] | DIRECTORY...\n", error.what());
    return 2;
  }
}
