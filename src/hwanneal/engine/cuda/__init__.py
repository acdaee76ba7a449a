"""CUDA kernels, built from the same cell and neuron functions as the processor's. All are float32."""
