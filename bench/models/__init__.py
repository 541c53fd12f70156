"""Whole models: exporting them, proving wgk's results and timing it beside its peers."""
