"""The local web app: `server` answers browsers, `workspace` solves, and `folder` keeps it all."""
