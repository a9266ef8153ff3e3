"""Takes chunks from the queue, and has a model in a child process score them."""
