"""What `verify` and `verify_passes` know of the MSCCL++ DSL."""
