"""Implements MV-HCLD, which extends the paper's game and optimizer from one merging vehicle to a whole group.

Data flows through humans -> group -> arrivals -> game -> optimizer -> driving, and `strategy` ties these together.
`trace` records each decision. A merger is any vehicle, human or CAV, that has yet to leave the ramp's lane.
"""
