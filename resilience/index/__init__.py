"""The resilience index: merges, time to collision, the phases of a disturbance, and the indicators."""
