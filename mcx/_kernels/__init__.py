"""What the Numba kernels share: compiling and its cache, explicit vectors, and the passes of L-BFGS."""
