"""The benchmarks. `python -m benches` lists them."""
