"""The seam search: for fragments that fit only roughly, or whose target is unknown.

1. Propose: `runs` of points that the matcher takes for mates, and `corners` that go together.
2. Settle: `settling` draws each pair together, and `candidates` keeps the best.
3. Weigh: `contact` sums the terms of evidence, under the `noise` that `estimation` finds.
4. Join: `groups` makes the best joins one after another, each judged by all the seams that it
   makes. For worn fragments, `starts` has other beginnings to try.
5. Repair: `repair` takes wrong joins back.

`search` is the whole of it in order, and `confidence`, `twins` and `sheets` judge the result.
"""
