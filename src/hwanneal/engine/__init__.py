"""What runs a network: cell dynamics, vector lanes and the kernels built from them."""
