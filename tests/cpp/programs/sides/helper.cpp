__aicore__ int InAnotherFile(int x) { return x + 1; }
