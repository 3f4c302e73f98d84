"""Whole jobs: scoring, the agents and the solver."""
