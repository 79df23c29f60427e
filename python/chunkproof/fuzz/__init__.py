"""A fuzzer for the compilers of MSCCLang and of the MSCCL++ DSL. Run it as `python -m chunkproof.fuzz`."""
