/* Processor instructions that C has no portable spelling for. */
#ifndef MCX_INTRINSICS_H
#define MCX_INTRINSICS_H
#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
#define mcx_prefetch(address) ((void)(address))
static __inline int mcx_lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#else
#define mcx_prefetch(address) __builtin_prefetch(address)
#define mcx_lowest_bit(bits) __builtin_ctzll(bits)
#endif

/* Eight bytes as one number, in either order. Compilers turn each into a single load. */
static inline uint64_t mcx_load_little(const uint8_t *b) {
    return (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 | (uint64_t)b[7] << 56;
}

static inline uint64_t mcx_load_big(const uint8_t *b) {
    return (uint64_t)b[7] | (uint64_t)b[6] << 8 | (uint64_t)b[5] << 16 | (uint64_t)b[4] << 24 |
           (uint64_t)b[3] << 32 | (uint64_t)b[2] << 40 | (uint64_t)b[1] << 48 | (uint64_t)b[0] << 56;
}

#endif
