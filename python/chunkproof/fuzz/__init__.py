"""A fuzzer for the MSCCLang compiler. Run it as `python -m chunkproof.fuzz`."""
