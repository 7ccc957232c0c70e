"""The catalogue's ops in PyTorch, a module per family.

A module may define three dicts by op: KERNELS, which gradient ops are among, IN_PLACE_KERNELS, and
ABSENT, which says why PyTorch has no such op. A kernel takes its op's inputs and attributes by
their names in the catalogue, and gives the flattened outputs. It translates conventions and checks
nothing: a bad argument goes through, for PyTorch to refuse. It raises Unsupported for a call that
PyTorch cannot express.
"""
