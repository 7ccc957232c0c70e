"""Where paddle._C_ops differs from the catalogue, a module per family.

A module may define two dicts by op. A function in ATTRS takes the catalogue's attributes and the
device, and gives Paddle's. One in IRREGULAR replaces the whole call: it takes the device and then
the op's arguments in the catalogue's order, and gives the flattened outputs. Its key ends in an
underscore for the in-place form. Any value will do for an opaque output.

A gradient op with no such entry is called directly where Paddle offers that and it needs more than
the forward op's inputs. Otherwise it is reached through its forward op.
"""
