"""The built Cython kernels. They trust their input: call them through the wrappers."""
