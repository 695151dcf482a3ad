"""Takes orders over HTTP and confirms them in the background."""
