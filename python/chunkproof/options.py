"""The options of a program that `verify` can override: those that steer the compiler and not the trace."""

import enum
from typing import Any

_BOTH = ("instances", "protocol", "instr_fusion", "replication_policy")
_MSCCLANG = ("threadblock_policy", "interleaved_replication", "check_xml", "dependence_nop")
_MSCCLPP = ("auto_sync", "reuse_resources", "num_threads_per_block", "use_double_scratch_buffer", "buffer_alignment",
            "min_message_size", "max_message_size")
PROGRAM_OPTIONS = _BOTH + _MSCCLANG + _MSCCLPP


def apply(program: Any, settings: dict[str, Any]) -> bool:
    """Sets each or raises, since one that is left out would prove another program. Returns whether any differs."""
    differs = False
    for name, value in settings.items():
        if name == "interleaved_replication" and hasattr(program, "instr_dag") and not hasattr(program, name):
            # Azure's fork keeps this argument under another name.
            name, value = "replication_policy", "interleaved" if value else "duplicated"
        if not hasattr(program, name):
            raise TypeError(f"{type(program).__name__} has no option {name}")
        if name == "protocol" and value not in ("Simple", "LL", *["LL128"] * hasattr(program, "instr_dag")):
            raise ValueError(f"{type(program).__name__} has no protocol {value!r}")
        if name == "instances" and not (isinstance(value, int) and value > 0):
            raise ValueError(f"instances must be a positive integer, not {value!r}")
        own = getattr(program, name)
        if isinstance(own, enum.Enum):
            value = type(own)(value)
        differs |= value != own
        setattr(program, name, value)
    return differs
