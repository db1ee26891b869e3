"""A built program at work: its process, its memory, and the answers to its host and its cores."""
