"""The `hwanneal` command."""
