"""Networks for their own sake: stable states, the A/D converter, associative memory, files and plots."""
