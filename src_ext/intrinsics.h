/* Two processor hints that C has no portable spelling for. */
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

#endif
