// Profiler ranges, which the emulator has no use for.
#pragma once

inline void nvtxRangePushA(const char *) {}
inline void nvtxRangePop() {}
