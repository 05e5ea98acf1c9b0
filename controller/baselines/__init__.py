"""The baselines that a reviewer expects: speed matching, first-in-first-out platooning, and ALINEA."""
