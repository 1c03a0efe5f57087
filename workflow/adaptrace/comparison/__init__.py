"""The papers' published values, set beside ours."""
