"""One run as a user asks for it: a kernel by name or file, its arguments, its inputs and its verdict."""
