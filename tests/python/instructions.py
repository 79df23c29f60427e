"""Each instruction that the PTX interpreter computes, in a kernel that gives it operands at the edges of their types.

A thread takes one row, which has the operands a to d and then what it must get. `%a16` is the low 16 bits of a, and
`%ap` its lowest bit. The results are `%r16`, `%r32`, `%r64` and the predicates `%rp` and `%rq`.
"""

import itertools
import math
import re
import struct

from on_gpu import TYPES

ROWS = 1024
RESULTS = ["%r16", "%r32", "%r64", "%rp", "%rq"]
INTEGERS = [f"{sign}{bits}" for sign in "su" for bits in (16, 32, 64)]
ALL_INTEGERS = ["s8", "u8", *INTEGERS]
FLOATS = ["f16", "bf16", "f32", "f64"]
PAIRS = ["f16x2", "bf16x2"]
ROUNDINGS = [".rn", ".rz", ".rm", ".rp"]


def width(type):
    return 32 if type in PAIRS else max(int(type.lstrip("subf")), 16)


def forms(template, *choices):
    """The template for each combination of choices. `#` stands for the width of the last choice, which is a type."""
    return [re.sub("#", lambda _: str(width(chosen[-1])), template.format(*chosen))
            for chosen in itertools.product(*choices)]


def conversions(modifiers, targets, sources):
    return [f"cvt{modifier}.{to}.{source} %r{width(to)}, %a{width(source)}"
            for modifier, to, source in itertools.product(modifiers, targets, sources)]


def holds(to, source):
    """Whether one integer type has all values of another, in which case PTX allows no saturation."""
    return int(to[1:]) >= int(source[1:]) if to[0] == source[0] else to[0] == "s" and int(to[1:]) > int(source[1:])


ON_INTEGERS = [
    *forms("{}.{} %r#, %a#, %b#", ["add", "sub", "mul.lo", "mul.hi", "min", "max"], INTEGERS),
    # Division by zero is not followed, and has no value to compare.
    *forms("setp.ne.{1} %p, %b#, 0; @%p {0}.{1} %r#, %a#, %b#", ["div", "rem"], INTEGERS),
    *forms("{}.sat.{} %r#, %a#, %b#", ["add", "sub"], ["s32"]),
    *forms("mad.{}.{} %r#, %a#, %b#, %c#", ["lo", "hi"], INTEGERS),
    *forms("mul.wide.{} %r32, %a#, %b#", ["s16", "u16"]), *forms("mul.wide.{} %r64, %a#, %b#", ["s32", "u32"]),
    *forms("mad.wide.{} %r32, %a#, %b#, %c32", ["s16", "u16"]),
    *forms("mad.wide.{} %r64, %a#, %b#, %c64", ["s32", "u32"]),
    *forms("{}.{} %r#, %a#", ["neg", "abs"], ["s16", "s32", "s64"]),
    *forms("{}.{} %r#, %a#, %b#", ["and", "or", "xor"], ["b16", "b32", "b64"]),
    *forms("{}.{} %r#, %a#", ["not", "cnot"], ["b16", "b32", "b64"]),
    *forms("lop3.{1} %r#, %a#, %b#, %c#, {0}", ["0x00", "0x1e", "0xca", "0xe8"], ["b32"]),
    *forms("shl.{} %r#, %a#, %b32", ["b16", "b32", "b64"]), *forms("shr.{} %r#, %a#, %b32", ["b32", *INTEGERS]),
    *forms("shf.{}.{}.{} %r#, %a#, %b#, %c#", "lr", ["clamp", "wrap"], ["b32"]),
    "prmt.b32 %r32, %a32, %b32, %c32",
    *forms("bfe.{} %r#, %a#, %b32, %c32", ["s32", "u32", "s64", "u64"]),
    *forms("bfi.{} %r#, %a#, %b#, %c32, %d32", ["b32", "b64"]),
    *forms("{}.{} %r32, %a#", ["popc", "clz"], ["b32", "b64"]), *forms("brev.{} %r#, %a#", ["b32", "b64"]),
    *forms("bfind{}.{} %r32, %a#", ["", ".shiftamt"], ["s32", "u32", "s64", "u64"]),
    *forms("setp.{}.{} %rp|%rq, %a#, %b#", ["eq", "ne", "lt", "le", "gt", "ge"], INTEGERS),
    *forms("setp.{}.{} %rp, %a#, %b#", ["lo", "ls", "hi", "hs"], ["u32"]),
    *forms("setp.lt.{}.{} %rp|%rq, %a#, %b#, !%cp", ["and", "or", "xor"], ["s32"]),
    *forms("selp.{} %r#, %a#, %b#, %cp", ["b16", "s32", "f32", "b64"]),
    *conversions([""], ALL_INTEGERS, ALL_INTEGERS),
    *(f"cvt.sat.{to}.{source} %r{width(to)}, %a{width(source)}"
      for to, source in itertools.product(ALL_INTEGERS, repeat=2) if not holds(to, source)),
    *forms("cvt.{}.{} %r64, %a64", ["s8", "u8", "s16", "u16", "s32", "u32"], ["s8", "u16", "s32"]),
    "mov.b64 %r64, {%a32, %b32}", "mov.b32 %r32, {%a16, %b16}", "mov.b64 {_, %r32}, %a64",
    *forms("ld.{} %r64, [%row]", ALL_INTEGERS), *forms("ld.{} %r32, [%row]", ["s8", "u8", "s16", "u16"]),
    *forms("st.u64 [%cell], %a64; st.{} [%cell], %b64; ld.u64 %r64, [%cell]", ["u8", "s16", "b32"]),
    *forms("st.u64 [%cell], %a64; atom.{} %r32, [%cell], %b32; ld.u64 %r64, [%cell]",
           "add.s32 min.s32 min.u32 max.s32 max.u32 inc.u32 dec.u32 and.b32 or.b32 xor.b32 exch.b32".split()),
    "st.u64 [%cell], %a64; atom.cas.b32 %r32, [%cell], %b32, %c32; ld.u64 %r64, [%cell]",
    *forms("st.u64 [%cell], %a64; red.{}.{} [%cell], %b64; ld.u64 %r64, [%cell]", ["min", "max"], ["s64", "u64"]),
    *forms("shfl.sync.{}.{} %r32|%rp, %a32, %b32, %c32, -1", ["up", "down", "bfly", "idx"], ["b32"]),
    *forms("setp.gt.u32 %p, %a32, {}; vote.sync.{}.pred %rp, %p, -1", ["0", "-2"], ["all", "any", "uni"]),
    "vote.sync.ballot.b32 %r32, !%ap, -1",
    "bar.red.popc.u32 %r32, 0, %ap", "bar.red.and.pred %rp, 0, %ap", "bar.red.or.pred %rp, 0, !%ap",
    "mov.u32 %r32, %laneid", *forms("mov.u32 %r32, %lanemask_{}", ["eq", "lt", "le", "ge", "gt"])]

# Only results that need no rounding are followed.
ON_FLOATS = [
    *forms("{}{}.{} %r#, %a#, %b#", ["add", "mul"], ROUNDINGS, ["f32", "f64"]),
    *forms("sub{}.{} %r#, %a#, %b#", ROUNDINGS, ["f32"]), *forms("div.rn.{} %r#, %a#, %b#", ["f32", "f64"]),
    *forms("{}.{} %r#, %a#, %b#", ["add", "mul"], ["f16", "bf16", *PAIRS]),
    *forms("{}.ftz.{} %r#, %a#, %b#", ["add", "mul", "min", "max"], ["f16", "f32"]),
    *forms("fma{}.{} %r#, %a#, %b#, %c#", ROUNDINGS, ["f32", "f64"]),
    *forms("fma.rn.{} %r#, %a#, %b#, %c#", ["f16", "bf16", *PAIRS]), "fma.rn.ftz.f32 %r32, %a32, %b32, %c32",
    *forms("{}.{} %r#, %a#, %b#", ["min", "max"], [*FLOATS, *PAIRS]),
    *forms("{}.NaN.{} %r#, %a#, %b#", ["min", "max"], ["f16", "f32"]),
    *forms("neg.{} %r#, %a#", [*FLOATS, *PAIRS]), "neg.ftz.f32 %r32, %a32",
    *forms("setp.{}.{} %rp, %a#, %b#", "eq ne lt le gt ge equ neu ltu leu gtu geu num nan".split(), FLOATS),
    *conversions([".rni", ".rzi", ".rmi", ".rpi"], ["u8", "s16", "s32", "u32", "u64"], ["f32", "f64"]),
    *(form for type in ("f32", "f64") for form in conversions([".rni", ".rzi", ".rmi", ".rpi"], [type], [type])),
    *conversions([".rn", ".rm"], FLOATS, ["s16", "u16", "s32", "u32", "s64", "u64"]),
    *conversions([""], ["f32"], ["f16", "bf16"]), *conversions(["", ".ftz"], ["f64"], ["f32"]),
    *conversions([".rn", ".rz"], ["f16", "bf16"], ["f32"]), *conversions([".rn", ".rn.ftz"], ["f32"], ["f64"]),
    *forms("cvt.rn.{}.f32 %r32, %a32, %b32", PAIRS),
    *(f"cvt.rn.satfinite.{type}x2.f32 %r16, %a32, %b32" for type in ("e4m3", "e5m2")),
    *(f"cvt.rn.f16x2.{type}x2 %r32, %a16" for type in ("e4m3", "e5m2"))]


def integer(rng):
    edge = (1 << rng.choice([0, 7, 8, 15, 16, 31, 32, 63])) + rng.randint(-1, 1)
    return rng.choice([edge, -edge, rng.randrange(70), rng.getrandbits(13), rng.getrandbits(64)]) % 2**64


def real(rng, type):
    """64 bits that are filled with numbers of this type."""
    code, dropped, _ = TYPES[type]
    least = {"f16": 2**-24, "bf16": 2**-133, "f32": 2**-149, "f64": 2**-1074}[type]
    choices = [0, 0, 1, 1, 0.5, 1.5, 2.5, 3, 255, 256, 448, 65504, least, math.inf, math.nan, rng.randrange(100) / 4]
    lanes = (struct.pack(code, math.copysign(rng.choice(choices), rng.choice([1, -1])))[dropped:] for _ in range(4))
    return int.from_bytes(b"".join(lanes)[:8], "little")


def operands(rng, instruction):
    """A float's operands have the last type in its name. Some rows have one operand twice."""
    type = instruction.split()[0].split(".")[-1].removesuffix("x2")
    rows = [[real(rng, type) if type in FLOATS else integer(rng) for _ in "abcd"] for _ in range(ROWS)]
    return [[a, a if rng.random() < 0.1 else b, c, d] for a, b, c, d in rows]


def kernel(instruction):
    """It writes its results over those in its row. With `compares` it traps instead if one differs."""
    loads = "".join(f"ld.u64 %{name}64, [%row+{8 * at}]; cvt.u32.u64 %{name}32, %{name}64; cvt.u16.u64 %{name}16, "
                    f"%{name}64; and.b32 %word, %{name}32, 1; setp.ne.u32 %{name}p, %word, 0;\n"
                    for at, name in enumerate("abcd"))
    widened = ["cvt.u64.u16 %got, %r16", "cvt.u64.u32 %got, %r32", "mov.b64 %got, %r64", "selp.u64 %got, 1, 0, %rp",
               "selp.u64 %got, 1, 0, %rq"]
    ends = "".join(f"{text}; ld.u64 %want, [%row+{at}]; @%compares setp.ne.u64 %p, %got, %want; @!%compares "
                   f"mov.pred %p, 0; @%p trap; @!%compares st.u64 [%row+{at}], %got;\n"
                   for at, text in zip(itertools.count(32, 8), widened))
    return f""".version 8.1
.target sm_90
.address_size 64
.visible .entry compute(.param .u64 rows, .param .u64 cells, .param .u32 compares) {{
.reg .b16 %a16, %b16, %c16, %d16, %r16;
.reg .b32 %a32, %b32, %c32, %d32, %r32, %word;
.reg .b64 %a64, %b64, %c64, %d64, %r64, %row, %cell, %got, %want;
.reg .pred %ap, %bp, %cp, %dp, %rp, %rq, %p, %compares;
ld.param.u32 %word, [compares]; setp.ne.u32 %compares, %word, 0; mov.u32 %word, %tid.x;
ld.param.u64 %row, [rows]; mad.wide.u32 %row, %word, {8 * (4 + len(RESULTS))}, %row;
ld.param.u64 %cell, [cells]; mad.wide.u32 %cell, %word, 8, %cell;
mov.b16 %r16, 0; mov.b32 %r32, 0; mov.b64 %r64, 0; mov.pred %rp, 0; mov.pred %rq, 0;
{loads}{instruction};
{ends}ret;
}}
"""
