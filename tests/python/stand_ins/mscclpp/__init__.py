"""A small compiler with the names and the passes of the MSCCL++ DSL, as far as chunkproof and its tests use them."""
