"""The results of several analyses side by side, and the links between them."""
