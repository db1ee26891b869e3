"""The aclnn calls that the vendor's build generates for an operator, so that its test program can run."""
