"""A small compiler with the names and the passes of MSCCLang, as far as chunkproof and its tests use them."""
