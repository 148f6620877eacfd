"""`shape-assembly play`. `state` has the rules, `renderer` the drawing and `app` the events."""
