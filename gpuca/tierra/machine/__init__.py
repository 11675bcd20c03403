"""The NumPy backend's Tierra. Each file restates its namesake in kernels/tierra/.

A soup is sequential, so this is plain Python over the same bytes that the kernel uses.
"""
