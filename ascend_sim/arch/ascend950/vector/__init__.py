"""The basic vector calls, where they differ from Atlas A2's."""
