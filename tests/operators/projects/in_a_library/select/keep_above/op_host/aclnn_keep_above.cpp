#error "a hand-written aclnn layer is not the host part"
