#include "tools/optimize/tune.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>

#include "core/verdict.hpp"
#include "formats/msccl/loader_rules.hpp"
#include "formats/msccl/xml.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/time_limit.hpp"
#include "tools/optimize/judge.hpp"
#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

/// A runtime uses a file only for calls that its chunks divide, so a chunk must hold at least one 4-byte element.
constexpr std::uint64_t smallest_chunk = 4;
/// Costs this close count as equal, or near ties would take channels and cut the range into many for nothing.
constexpr double near_tie = 1.01;
/// Bounds the work where no runtime does, because none loads the input.
constexpr std::size_t most_steps = 250'000;

struct Variant {
  msccl::Schedule schedule;
  std::int32_t instances = 1;
  /// For each band.
  std::vector<double> seconds;
};

/// Sizes that one price stands for: from `least` to just below the next band.
struct Band {
  std::uint64_t least = 0;
  std::uint64_t priced_at = 0;
  /// The largest call, at which the choice must not be slower than the input either.
  std::uint64_t most = 0;
  const Variant* choice = nullptr;
};

/// One band from the start of the range, and one from each power of two after it. An end that is itself a power of two
/// stays in the band below.
std::vector<Band> bands_of(const msccl::SizeRange& range) {
  const std::vector<std::uint64_t> ends = ends_of(range);
  std::vector<Band> bands{{range.least, ends.front(), ends.back()}};
  for (std::uint64_t size = std::bit_floor(ends.front()) * 2; size != 0 && size < ends.back(); size *= 2) {
    bands.back().most = size - 1;
    bands.push_back({size, size, ends.back()});
  }
  return bands;
}

/// The one that was asked for, or else each that loads the input and can select it.
std::vector<Runtime> runtimes_to_serve(const msccl::Schedule& input, const CheckOptions& options) {
  if (options.runtime) return {*options.runtime};
  std::vector<Runtime> runtimes = runtimes_that_load(input);
  if (input.max_bytes == 0 && runtimes.size() > 1) std::erase(runtimes, Runtime::msccl);
  return runtimes;
}

std::optional<Runtime> only_one_of(const std::vector<Runtime>& runtimes) {
  return runtimes.size() == 1 ? std::optional(runtimes.front()) : std::nullopt;
}

/// Neighbouring bands that share a file.
struct Span {
  std::size_t first = 0;
  std::size_t last = 0;
};

class Tuner {
 public:
  Tuner(const msccl::Schedule& input, const Judge& judge, const TuneOptions& options)
      : input_(input),
        judge_(judge),
        options_(options),
        runtimes_(runtimes_to_serve(input, options.check)),
        bands_(bands_of(size_range(input, std::nullopt, only_one_of(runtimes_)))) {}

  Tuning run(const std::filesystem::path& stem) && {
    make_variants();
    for (Variant& variant : variants_) price(variant);
    for (std::size_t index = 0; index < bands_.size(); ++index) choose(index);
    const bool serves_msccl = std::ranges::count(runtimes_, Runtime::msccl) > 0;
    while (serves_msccl && spans().size() > msccl::most_msccl_files) join_two_spans();

    Tuning tuning;
    for (const Span span : spans()) {
      const TunedFile& file = tuning.files.emplace_back(file_for(span, stem));
      const Result& result = tuning.results.emplace_back(judge_.prove(file.path, file.xml));
      if (result.verdict != Verdict::proved) return {{result}};
    }
    return tuning;
  }

 private:
  /// Powers of two, since other counts would stop the chunks from dividing the usual sizes.
  void make_variants() {
    const std::int32_t most_channels = msccl::limits_of(options_.check.runtime.value_or(Runtime::msccl)).channels;
    const Draft draft = draft_of(input_);
    const Dataflow flow(draft, judge_.layouts());
    add_protocols(input_, 1);
    for (std::int32_t instances = 2; instances * draft.channel_count() <= most_channels; instances *= 2) {
      const std::size_t count_before = variants_.size();
      for (const msccl::Schedule& schedule : replications(draft, flow, instances)) {
        if (schedule.step_count() <= most_steps && !refusal_by(runtimes_, schedule)) add_protocols(schedule, instances);
      }
      if (variants_.size() == count_before) break;
    }
  }

  /// The file's own comes first, and so wins a tie.
  void add_protocols(const msccl::Schedule& schedule, std::int32_t instances) {
    variants_.push_back({schedule, instances});
    for (const Protocol protocol : {Protocol::simple, Protocol::ll128, Protocol::ll}) {
      if (protocol != schedule.protocol)
        variants_.emplace_back(Variant{schedule, instances}).schedule.protocol = protocol;
    }
  }

  void price(Variant& variant) const {
    const msccl::Schedule& schedule = variant.schedule;
    if (options_.check.on_stage) {
      options_.check.on_stage(fmt::format("pricing {} x{}", protocol_names[schedule.protocol], variant.instances));
    }
    const std::uint64_t smallest_call = smallest_chunk * static_cast<std::uint64_t>(schedule.chunks_per_loop);
    Sizes sizes;
    for (const Band& band : bands_) {
      if (variant.instances == 1 || band.priced_at >= smallest_call) sizes.push_back(band.priced_at);
    }
    variant.seconds = options_.price(schedule, judge_.options_for(schedule), sizes);
    variant.seconds.insert(variant.seconds.begin(), bands_.size() - sizes.size(), cost::unlimited);
  }

  double seconds_at(const msccl::Schedule& schedule, std::uint64_t bytes) const {
    return options_.price(schedule, judge_.options_for(schedule), {bytes}).front();
  }

  /// The cheapest variant that is proved over the band and no slower than the input at its end; the input is one. A
  /// near tie goes to the choice for the band before, and else to the fewest instances.
  void choose(std::size_t index) {
    std::vector<const Variant*> offers;
    if (index > 0) offers.push_back(bands_[index - 1].choice);
    for (const Variant& variant : variants_) offers.push_back(&variant);
    const auto seconds = [&](const Variant* variant) { return variant->seconds[index]; };

    while (bands_[index].choice == nullptr) {
      const double enough =
          std::min(seconds(std::ranges::min(offers, {}, seconds)) * near_tie, seconds(variants_.data()));
      const Variant* const best =
          *std::ranges::find_if(offers, [&](const Variant* offer) { return seconds(offer) <= enough; });
      if (fits(*best, {index, index})) bands_[index].choice = best;
      ensure(bands_[index].choice != nullptr || best != variants_.data(), "the input is proved over each of its bands");
      std::erase(offers, best);
    }
  }

  std::vector<Span> spans() const {
    std::vector<Span> all;
    for (std::size_t index = 0; index < bands_.size(); ++index) {
      if (index == 0 || bands_[index].choice != bands_[index - 1].choice) all.push_back({index, index});
      all.back().last = index;
    }
    return all;
  }

  /// What it costs to give all of a span to one variant, in units of the input's time at each band. Nothing if that
  /// is slower than the input somewhere.
  std::optional<double> loss_with(const Variant& variant, Span span) const {
    double loss = 0;
    for (std::size_t index = span.first; index <= span.last; ++index) {
      const double of_input = variants_.front().seconds[index];
      if (variant.seconds[index] > of_input) return std::nullopt;
      loss += (variant.seconds[index] - bands_[index].choice->seconds[index]) / of_input;
    }
    return loss;
  }

  /// Takes the way that loses least. The input itself is always one.
  void join_two_spans() {
    struct Join {
      double loss = 0;
      Span span;
      const Variant* variant = nullptr;
    };
    const std::vector<Span> all = spans();
    std::vector<Join> joins;
    for (std::size_t index = 0; index + 1 < all.size(); ++index) {
      const Span span{all[index].first, all[index + 1].last};
      for (const Variant& variant : variants_) {
        if (const std::optional<double> loss = loss_with(variant, span)) joins.push_back({*loss, span, &variant});
      }
    }
    std::ranges::stable_sort(joins, {}, &Join::loss);
    const auto best = std::ranges::find_if(joins, [&](const Join& join) { return fits(*join.variant, join.span); });
    ensure(best != joins.end(), "the input is proved over any of its bands");
    for (std::size_t index = best->span.first; index <= best->span.last; ++index) bands_[index].choice = best->variant;
  }

  /// Whether it is proved over the span, and no slower than the input at its end.
  bool fits(const Variant& variant, Span span) const {
    const std::uint64_t end = bands_[span.last].most;
    return !is_less(seconds_at(input_, end), seconds_at(variant.schedule, end)) &&
           !judge_.objection(with_range(variant, span));
  }

  msccl::Schedule with_range(const Variant& variant, Span span) const {
    msccl::Schedule schedule = variant.schedule;
    schedule.min_bytes = bands_[span.first].least;
    // MSCCL's range leaves out its upper end.
    if (span.last + 1 < bands_.size())
      schedule.max_bytes = bands_[span.last + 1].least - (only_one_of(runtimes_) == Runtime::msccl ? 0 : 1);
    return schedule;
  }

  TunedFile file_for(Span span, const std::filesystem::path& stem) const {
    const Band& band = bands_[span.last];
    const msccl::Schedule schedule = with_range(*band.choice, span);
    return {.path = fmt::format("{}.{}-{}.xml", stem.string(), *schedule.min_bytes, *schedule.max_bytes),
            .xml = write_xml(schedule),
            .min_bytes = *schedule.min_bytes,
            .max_bytes = *schedule.max_bytes,
            .protocol = schedule.protocol,
            .instances = band.choice->instances,
            .channels = draft_of(schedule).channel_count(),
            .cost = {band.priced_at, variants_.front().seconds[span.last], band.choice->seconds[span.last]}};
  }

  const msccl::Schedule& input_;
  const Judge& judge_;
  const TuneOptions& options_;
  std::vector<Runtime> runtimes_;
  std::vector<Band> bands_;
  /// The first is the input.
  std::vector<Variant> variants_;
};

/// Moves the range to tune for into the schedule, so that each file is judged over the range that it states.
void state_range(msccl::Schedule& schedule, CheckOptions& options) {
  const std::optional<Runtime> runtime = only_one_of(runtimes_to_serve(schedule, options));
  const msccl::SizeRange range = size_range(schedule, options.max_bytes, runtime);
  if (runtime == Runtime::msccl && !range.most)
    throw InputError(
        "msccl selects no file without an upper end, as maxBytes=\"0\" is; give the largest call with --max-bytes");
  if (range.least < schedule.min_bytes.value_or(0)) {
    throw InputError(fmt::format("no size is left to tune for: minBytes is {}, and the largest call is {}",
                                 *schedule.min_bytes, byte_size_text(*range.most)));
  }
  const bool leaves_out_end = runtime == Runtime::msccl;
  schedule.min_bytes = range.least;
  schedule.max_bytes = range.most ? *range.most + (leaves_out_end ? 1 : 0) : 0;
  options.max_bytes.reset();
}

}  // namespace

Tuning tune_file(const std::string& file, const std::string& directory, const TuneOptions& options) {
  Tuning tuning;
  const std::optional<Result> failure = failure_of(file, [&] {
    const TimeLimit limit(options.check.timeout_seconds);
    msccl::Schedule input = msccl::read_xml(read_file(file));
    TuneOptions own = options;
    state_range(input, own.check);
    const Judge judge(file, input, own.check);
    const std::filesystem::path stem = directory / std::filesystem::path(file == "-" ? "stdin" : file).stem();
    tuning = judge.input_result().verdict == Verdict::proved ? Tuner(input, judge, own).run(stem)
                                                             : Tuning{{judge.input_result()}};
  });
  return failure ? Tuning{{*failure}} : std::move(tuning);
}

std::vector<std::string> write_tuned_files(const std::vector<TunedFile>& files, const std::string& directory,
                                           const std::string& input) {
  std::vector<OutputFile> outputs;
  for (const TunedFile& file : files) {
    if (is_same_file(file.path, input)) throw InputError(fmt::format("cannot write {}: it is the input", file.path));
    if (is_directory(file.path)) throw InputError(fmt::format("cannot write {}: it is a directory", file.path));
    outputs.push_back({file.path, file.xml});
  }
  make_directory(directory);
  std::vector<std::string> others = files_below(directory, ".xml");
  write_files(outputs);
  for (const TunedFile& file : files) std::erase(others, file.path);
  return others;
}

}  // namespace chunkproof::optimize
