"""Time, memory and correct digits of plsr-ref and its peers. Run `python -m benchmarks`."""
