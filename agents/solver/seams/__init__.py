"""The seam search: for fragments that fit only roughly, or whose target is unknown.

`arcs` and `corners` propose ways in which two outlines might meet. `candidates` settles each, and
`contact` weighs it as evidence, under the `noise` that the outlines show. `groups` makes the best
joins one after another, each judged by all the seams that it makes, and `repair` takes wrong ones
back. `search` is the whole of it in order.
"""
