"""The demos and the experiments of the DCR paper, which `neurorules demo` and benchmarks/ both run."""
