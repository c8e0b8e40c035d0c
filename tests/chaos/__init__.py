"""The chaos run. README.md here gives its method."""
