"""TPipe and its queues, which hand out buffers and set the events between their users."""
