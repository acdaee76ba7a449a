"""Following a network's differential equation to a stated accuracy."""
