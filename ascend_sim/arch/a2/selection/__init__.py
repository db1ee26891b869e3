"""Vector instructions that are not lane by lane: compare, select, reduce, gather, transpose and sort."""
