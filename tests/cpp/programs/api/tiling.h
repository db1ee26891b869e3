#pragma once

constexpr int COUNT = 64;

struct Tiling {
    char name[16];
    int first, kept, stored;
};
