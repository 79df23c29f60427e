#include "harness/assertions.hpp"
#include "harness/kernels.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

/// An AllReduce of one rank, whose output must be its input.
Result copied(const std::string& body, const std::string& type = "f32", int count = 1, int threads = 1) {
  return check_kernel(
      body,
      fmt::format(R"({{"ranks": 1, "collective": "allreduce", "type": "{}", "calls": [{}], "step": {{"block": {}}}}})",
                  type, count, threads));
}

TEST_CASE("payload is followed through packing, conversions and clamps") {
  const std::string load = "ld.b32 %r1, [%in];";
  const std::string store = "st.b32 [%out], %r1;";
  for (const char* both_halves :
       {"mov.b32 {%h1, %h2}, %r1; mov.b32 %r1, {%h1, %h2};",
        "prmt.b32 %r1, %r1, 0, 0x1032; shf.l.wrap.b32 %r1, %r1, %r1, 16;",
        "shr.u32 %r2, %r1, 16; bfi.b32 %r1, %r2, %r1, 16, 16;",
        "shl.b32 %f1, %r1, 16; and.b32 %f2, %r1, 0xffff0000; cvt.rn.bf16x2.f32 %r1, %f2, %f1;",
        "mov.b32 %r2, 0x3f803f80; mov.b32 %r3, 0x80008000; fma.rn.bf16x2 %r1, %r1, %r2, %r3;",
        "mov.b32 %r2, 0x7f7f7f7f; min.bf16x2 %r1, %r1, %r2;"}) {
    CAPTURE(both_halves);
    CHECK(summary(copied(fmt::format("{}{}{}", load, both_halves, store), "bf16", 2)) == "proved");
  }
  CHECK(summary(copied(load + "prmt.b32 %r1, %r1, 0, 0x1032;" + store, "bf16", 2)) == "violated: lost, foreign");
  CHECK(summary(copied(load + "add.bf16x2 %r1, %r1, %r1;" + store, "bf16", 2)) == "violated: duplicated");
  CHECK(first_of(copied(load + "and.b32 %r1, %r1, 0xffff;" + store, "bf16", 2), Kind::lost).found == "a constant");
}

TEST_CASE("an output that is no sum of the launch's type is unknown") {
  for (const char* change :
       {"mul.f32 %r1, %r1, 0f40000000;", "add.f32 %r1, %r1, 0f3f800000;", "min.f32 %r1, %r1, 0f477fe000;",
        "add.sat.f32 %r1, %r1, 0f00000000;", "prmt.b32 %r1, %r1, 0, 0x3201;", "add.u32 %r1, %r1, %r1;",
        "add.f16x2 %r1, %r1, %r1;", "xor.b32 %r1, %r1, 0x80000000;"}) {
    CAPTURE(change);
    CHECK(copied(fmt::format("ld.b32 %r1, [%in]; {} st.b32 [%out], %r1;", change)).reason ==
          Holds{"is no sum of f32 inputs"});
  }
}

TEST_CASE("an element may travel in pieces, through a shuffle, a copy or a call") {
  CHECK(summary(copied(
            "cvt.u64.u32 %d1, %t; add.u64 %d2, %in, %d1; add.u64 %d3, %out, %d1; ld.u8 %h1, [%d2]; st.u8 [%d3], %h1;",
            "f64", 1, 8)) == "proved");
  const std::string swap =
      "mad.wide.u32 %d1, %t, 4, %in; ld.b32 %r1, [%d1]; shfl.sync.bfly.b32 %r1, %r1, 1, 31, 3; xor.b32 %r2, %t, OTHER; "
      "mad.wide.u32 %d2, %r2, 4, %out; st.b32 [%d2], %r1;";
  CHECK(summary(copied(replaced(swap, "OTHER", "1"), "f32", 2, 2)) == "proved");
  CHECK(summary(copied(replaced(swap, "OTHER", "0"), "f32", 2, 2)) == "violated: lost, foreign");
  CHECK(
      summary(check_kernel(
          "",
          R"({"ranks": 1, "collective": "allreduce", "steps": [{"copy": "input", "to": "output", "bytes": "4*count"}]})")) ==
      "proved");
  const std::string identity =
      ".func (.param .b32 r) same(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; st.param.b32 [r], v; ret; }";
  const std::string call =
      "ld.b32 %r1, [%in]; { .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call.uni (b), same, (a); ld.param.b32 "
      "%r2, [b]; } st.b32 [%out], %r2;";
  CHECK(summary(check_ptx(ptx_with(call, identity), R"({"ranks": 1, "collective": "allreduce"})")) == "proved");
}

TEST_CASE("atomic additions of payload make a sum in any order") {
  const std::string body = "st.f32 [%out], 0f00000000; mov.u32 %r1, 0;" + meeting(0) +
                           "ld.f32 %f1, [%in]; red.sys.add.f32 [%out], %f1; red.sys.add.f32 [%peer_in], %f1;" +
                           meeting(4);
  const std::string launch =
      R"({"collective": "allreduce", "step": {"args": ["input", "output", "pad", "output[1-rank]", "pad[1-rank]", "rank", "call+1"]}})";
  CHECK(summary(check_kernel(body, launch)) == "proved");
  CHECK(summary(check_kernel(replaced_everywhere(body, "red.sys", "red"), launch)) == "violated: weak-ordering");
  CHECK(first_of(check_kernel(replaced(body, "st.f32 [%out], 0f00000000;", ""), launch), Kind::read_before_write)
            .counterexample);
}

TEST_CASE("payload is compared only with its sentinel") {
  const std::string body = "ld.b32 %r1, [%in]; setp.eq.s32 %p1, %r1, -2147483648; @%p1 ret; st.b32 [%out], %r1;";
  CHECK(copied(body).reason == Holds{"sentinel"});
  CHECK(summary(check_kernel(body, R"({"ranks": 1, "collective": "allreduce", "sentinel": "0x80000000"})")) ==
        "proved");
  CHECK(check_kernel(body, R"({"ranks": 1, "collective": "allreduce", "sentinel": "0x8000"})").verdict ==
        Verdict::unknown);
  const std::string half =
      replaced(body, "setp.eq.s32 %p1, %r1, -2147483648", "cvt.u16.u32 %h1, %r1; setp.eq.s16 %p1, %h1, -1");
  CHECK(check_kernel(half, R"({"ranks": 1, "collective": "allreduce", "sentinel": -1})").verdict == Verdict::unknown);
}

TEST_CASE("a size may be worked out in floating point") {
  const std::string body =
      "cvt.rn.f32.u32 %f1, 65; div.rn.f32 %f1, %f1, 0f42000000; cvt.rpi.f32.f32 %f1, %f1; cvt.rzi.s32.f32 %r1, %f1; "
      "setp.ne.u32 %p1, %r1, BLOCKS; @%p1 trap;";
  CHECK(summary(check_kernel(replaced(body, "BLOCKS", "3"))) == "proved");
  CHECK(check_kernel(replaced(body, "BLOCKS", "2")).reason == Holds{"reaches a trap"});
}

TEST_CASE("a number is what an H100 computes, or else is not followed") {
  const auto verdict_if = [](const std::string& code, const std::string& bits) {
    return check_kernel(fmt::format("{}; setp.eq.b32 %p1, %r1, {}; @%p1 ret; st.u32 [%pad-4], 0;", code, bits)).verdict;
  };
  CHECK(verdict_if("min.f32 %r1, 0f00000000, 0f80000000", "0x80000000") == Verdict::proved);
  CHECK(verdict_if("min.f32 %r1, 0f80000000, 0f00000000", "0x80000000") == Verdict::proved);
  CHECK(verdict_if("max.f32 %r1, 0f80000000, 0f00000000", "0") == Verdict::proved);
  CHECK(verdict_if("max.f32 %r1, 0f80000000, 0f00000000", "0x80000000") == Verdict::violated);
  CHECK(verdict_if("add.ftz.f32 %r1, 0f3f800000, 0f3f800000", "0x40000000") == Verdict::proved);
  CHECK(verdict_if("bfe.u32 %r1, 37, 257, 8", "18") == Verdict::proved);
  // The GPU gets other values than these.
  CHECK(verdict_if("sub.rm.f32 %r1, 0f3f800000, 0f3f800000", "0") == Verdict::unknown);
  CHECK(verdict_if("mul.ftz.f32 %r1, 0f3f800000, 0f00000001", "1") == Verdict::unknown);
  CHECK(verdict_if("min.NaN.f32 %r1, 0f7fc00000, 0f3f800000", "0x3f800000") == Verdict::unknown);
  CHECK(verdict_if("bfe.u64 %d1, 37, 257, 8; cvt.u32.u64 %r1, %d1", "18") == Verdict::unknown);
}

TEST_CASE("an out-of-place kernel that writes its input gets a warning") {
  CHECK(summary(check_kernel("st.u32 [%in], 0;")) == "proved: warning input-overwritten");
  CHECK(summary(check_kernel("st.u32 [%in], 0;", R"({"output": "input"})")) == "proved");
}

TEST_CASE("an access must stay within its allocation, its call and its alignment") {
  CHECK(summary(check_kernel("st.u32 [%pad+508], 1;")) == "proved");
  const auto fault = [](const std::string& body, const std::string& changes = "{}") {
    return first_of(check_kernel(body, changes), Kind::out_of_bounds).message;
  };
  CHECK(fault("st.u32 [%pad+512], 1;") == "rank 0 writes 4 bytes at pad+512 of rank 0, which has 512 bytes");
  CHECK(fault("st.u32 [%pad-4], 1;") == Holds{"pad-4"});
  CHECK(fault("st.u32 [%pad+2], 1;") == Holds{"no multiple"});
  CHECK(fault("ld.u32 %r1, [%in+4];", R"({"calls": [2, 1]})") == Holds{"1 element in this call"});
  CHECK(fault(".shared .b32 a[2]; .shared .b32 b; st.shared.u32 [b], 1; st.shared.u32 [a+8], 1;") ==
        Holds{"shared a+8"});
  CHECK(fault("mov.u64 %d1, 0; ld.u32 %r1, [%d1];") == Holds{"lies in no allocation"});
}

TEST_CASE("a flag that the host does not clear is an undefined read") {
  const Finding finding =
      first_of(check_kernel(meeting(0), R"({"memory": {"pad": {"fill": null}}})"), Kind::read_before_write);
  CHECK(finding.advice == Holds{R"("fill": 0)"});
  CHECK(finding.steps.front().text == Holds{"polls pad+0"});
}

}  // namespace
}  // namespace chunkproof::harness
