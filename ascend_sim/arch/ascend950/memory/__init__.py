"""Copies between GM, UB and L1, where they differ from Atlas A2's."""
