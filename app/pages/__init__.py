"""The web pages. They are rendered here, and work without JavaScript."""
