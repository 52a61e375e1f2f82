"""What the benchmarks set up around a session: boards, baselines and subscribers."""
