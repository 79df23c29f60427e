"""Programs for the MSCCL++ DSL."""
