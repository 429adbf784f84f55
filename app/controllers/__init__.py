"""The parts of a workspace. Each sees a `Context`, and never the workspace or the session."""
