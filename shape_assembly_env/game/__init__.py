"""`shape-assembly play`. `state` has the rules, `view` the drawing and `app` the events."""
