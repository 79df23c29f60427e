// Which files are instances of a family. The family's proof is taken as given.
#include "family/instantiate.hpp"
#include "family/matching/matching.hpp"
#include "family/syntax/syntax.hpp"
#include "harness/assertions.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

constexpr const char* no_instance = "violated: not-an-instance";

Family family_named(const std::string& name, std::int32_t replicas = 1) {
  Family family = family::read_family(sample_text("schedules/families/" + name + ".json"));
  family.replicas = replicas;
  return family;
}

Result matched(const Family& family, const msccl::Schedule& file) {
  return family::match(family, {.verdict = Verdict::proved, .subject = Subject{.min_ranks = family.min_ranks()}}, file,
                       {});
}

template <class Edit>
msccl::Schedule with_each_block(msccl::Schedule schedule, Edit&& edit) {
  for (msccl::Gpu& gpu : schedule.gpus) {
    for (msccl::Block& block : gpu.blocks) edit(block);
  }
  return schedule;
}

msccl::Schedule rotated(const msccl::Schedule& schedule, std::int32_t period) {
  return with_each_block(schedule, [&](msccl::Block& block) {
    for (msccl::Step& step : block.steps) {
      for (Operand* chunk : {&step.src, &step.dst}) {
        if (chunk->buffer != Buffer::scratch) chunk->offset += (chunk->offset + 1) % period - chunk->offset % period;
      }
    }
  });
}

TEST_CASE("the numbers of blocks and channels do not matter") {
  const Family family = family_named("ring_allreduce_two_blocks", 2);
  msccl::Schedule file = with_each_block(family::instantiate(family, 4), [](msccl::Block& block) {
    block.id.value = 3 - block.id.value;
    block.channel.value = 7 - block.channel.value;
    for (msccl::Step& step : block.steps) {
      if (step.wait) step.wait->block.value = 3 - step.wait->block.value;
    }
  });
  for (msccl::Gpu& gpu : file.gpus) std::ranges::reverse(gpu.blocks);
  file.channels = 8;
  CHECK(summary(matched(family_named("ring_allreduce_two_blocks"), file)) == "proved");
}

TEST_CASE("chunks may rotate only within a rank's share") {
  const Family allreduce = family_named("ring_allreduce_unfused");
  CHECK(summary(matched(allreduce, rotated(family::instantiate(allreduce, 4), 4))) == "proved");
  const Family alltoall = family_named("direct_alltoall", 2);
  CHECK(summary(matched(alltoall, rotated(family::instantiate(alltoall, 3), 2))) == "proved");
  CHECK(summary(matched(alltoall, rotated(family::instantiate(alltoall, 3), 6))) == no_instance);
}

TEST_CASE("all ranks must rotate alike, and agree on the channels") {
  const Family family = family_named("ring_allreduce", 2);
  const msccl::Schedule right = family::instantiate(family, 3);
  msccl::Schedule file = right;
  file.gpus[2] = rotated(right, 6).gpus[2];
  CHECK(summary(matched(family, file)) == no_instance);
  file = right;
  std::swap(file.gpus[1].blocks[0].channel, file.gpus[1].blocks[1].channel);
  CHECK(first_of(matched(family, file), Kind::not_an_instance).message == Holds{"no renumbering"});
}

TEST_CASE("each link may number its channels in its own way") {
  const Family family = family_named("direct_alltoall");
  msccl::Schedule file = family::instantiate(family, 4);
  for (msccl::Gpu& gpu : file.gpus) {
    for (msccl::Block& block : gpu.blocks)
      block.channel.value = gpu.rank.value ^ block.send_peer.value_or(block.receive_peer.value_or(gpu.rank)).value;
  }
  file.channels = 4;
  CHECK(summary(matched(family, file)) == "proved");
}

TEST_CASE("a near miss names its first difference") {
  Family family = family_named("ring_allreduce");
  const std::string text = sample_text("schedules/ring_allreduce_4.xml");
  const auto edited = [&](const char* from, const char* to) {
    return matched(family, msccl::read_xml(replaced(text, from, to)));
  };
  const Finding offset =
      first_of(edited(R"("rrs" srcbuf="i" srcoff="2")", R"("rrs" srcbuf="i" srcoff="1")"), Kind::not_an_instance);
  CHECK(offset.main_line() == 6);
  CHECK(offset.expected == "rrs src i[2]");
  CHECK(offset.found == "rrs src i[1]");
  CHECK(summary(edited(R"(dstoff="0")", R"(dstoff="3")")) == "proved");
  // The same cells, but that rank declares no output, and msccl refuses it there.
  CHECK(summary(edited(R"(srcbuf="i")", R"(srcbuf="o")")) == "violated: runtime-limit");
  CHECK(summary(edited("Simple", "LL")) == "proved");
  CHECK(summary(edited(R"(inplace="1")", R"(inplace="1" outofplace="1")")) == Holds{no_instance});
  CHECK(summary(edited(R"(coll="allreduce")", R"(coll="reduce")")) == no_instance);
  CHECK(summary(edited(R"(nchunksperloop="4")", R"(nchunksperloop="5")")) == no_instance);
  CHECK(summary(edited(R"(nchunksperloop="4")", R"(nchunksperloop="8")")) == no_instance);
  CHECK(summary(edited(R"(s_chunks="0")", R"(s_chunks="1")")) == no_instance);
  CHECK(summary(edited(R"(nchannels="1")", R"(nchannels="0")")) == "violated: bad-structure");
  family.protocol = Protocol::ll;
  CHECK(summary(matched(family, msccl::read_xml(text))) == no_instance);
  family = family_named("ring_allreduce");
  family.dimensions.front().least = 5;
  CHECK(summary(matched(family, msccl::read_xml(text))) == no_instance);
}

TEST_CASE("a wait counts where it really ends") {
  const Family family = family_named("ring_allreduce_two_blocks");
  msccl::Schedule file = family::instantiate(family, 4);
  file.step({Rank(0), BlockId(1), 0}).publishes = false;
  CHECK(first_of(matched(family, file), Kind::not_an_instance).message == Holds{"other waits"});
  file = family::instantiate(family, 4);
  file.step({Rank(3), BlockId(0), 2}).wait.reset();
  CHECK(summary(matched(family, file)) == no_instance);
}

/// Moves each rank's copy from its own block to the end of the rank's last block.
msccl::Schedule with_copies_moved(msccl::Schedule schedule) {
  for (msccl::Gpu& gpu : schedule.gpus) {
    const auto own =
        std::ranges::find(gpu.blocks, StepType::cpy, [](const auto& block) { return block.steps[0].type; });
    const msccl::Step copy = own->steps.front();
    own->steps.erase(own->steps.begin());
    gpu.blocks.back().steps.push_back(copy);
  }
  return schedule;
}

TEST_CASE("a copy may stand anywhere, but only if it is lone") {
  const Family alltoall = family_named("direct_alltoall");
  CHECK(summary(matched(alltoall, with_copies_moved(family::instantiate(alltoall, 4)))) == "proved");
  const Family allgather = family_named("ring_allgather");
  CHECK(summary(matched(allgather, with_copies_moved(family::instantiate(allgather, 4)))) == "proved");

  const std::string text = sample_text("schedules/families/ring_allgather.json");
  for (const auto& [from, to] : {std::pair(R"("s", "src": "i[0]")", R"("s", "src": "o[r]")"),
                                 std::pair("o[(r-1)%n]", "o[r]"), std::pair("o[(r-1)%n]", "i[0]")}) {
    CAPTURE(to);
    const Family entangled = family::read_family(replaced(text, from, to));
    const Result result = matched(entangled, with_copies_moved(family::instantiate(entangled, 4)));
    CHECK(first_of(result, Kind::not_an_instance).message == Holds{"differs from the family's step"});
  }
}

TEST_CASE("a copy that waits or is awaited stays where it is") {
  const Family family = family_named("direct_alltoall");
  msccl::Schedule file = family::instantiate(family, 3);
  file.step({Rank(0), BlockId(0), 0}).publishes = true;
  CHECK(summary(matched(family, file)) == "proved");
  file.step({Rank(0), BlockId(1), 0}).wait = msccl::Wait{BlockId(0), 0};
  CHECK(summary(matched(family, file)) == no_instance);
  file = family::instantiate(family, 3);
  file.step({Rank(0), BlockId(1), 0}).publishes = true;
  file.step({Rank(0), BlockId(0), 0}).wait = msccl::Wait{BlockId(1), 0};
  CHECK(summary(matched(family, file)) == no_instance);
}

TEST_CASE("a rank may declare less scratch than the family, if that holds what it uses") {
  Family family = family_named("ring_allreduce_unfused");
  family.scratch = Expression::constant(5);
  msccl::Schedule file = family::instantiate(family, 4);
  file.gpus[1].scratch_chunks = 3;
  CHECK(summary(matched(family, file)) == "proved");
  file.gpus[1].scratch_chunks = 2;
  CHECK(summary(matched(family, file)) == Holds{"out-of-bounds"});
}

TEST_CASE("an instance is proved only by a proof for all sizes") {
  const Family family = family_named("ring_allreduce");
  const msccl::Schedule file = family::instantiate(family, 3);
  for (const Result& proof :
       {Result{.verdict = Verdict::violated}, Result{.verdict = Verdict::unknown},
        Result{.verdict = Verdict::proved, .bounds = {.ranks = RankRange{2, 9}}}, check(file, {})}) {
    CHECK(summary(family::match(family, proof, file, {})) == "unknown");
  }
}

TEST_CASE("no wrong mutant of an instance matches") {
  for (const std::string& path : files_below(source_path("schedules/families"), ".json")) {
    const Family family = family::read_family(read_file(path));
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      CAPTURE(path);
      CAPTURE(seed);
      const auto ranks = static_cast<std::int32_t>(2 + seed % 3);
      if (!family.has_size(ranks)) continue;
      msccl::Schedule file = family::instantiate(family, ranks);
      Random random(seed);
      mutate_in_place(file, random);
      if (check(file, {.engine = Engine::graph}).verdict == Verdict::proved) continue;
      CHECK(matched(family, file).verdict == Verdict::violated);
    }
  }
}

TEST_CASE("a file that names no placement takes the family's") {
  const Family family = family_named("ring_allreduce");
  msccl::Schedule file = family::instantiate(family, 4);
  file.in_place.reset();
  file.out_of_place.reset();
  const Result result = matched(family, file);
  CHECK(summary(result) == "proved");
  CHECK(result.subject.value().placements == std::vector{Placement::in_place});
}

}  // namespace
}  // namespace chunkproof::harness
