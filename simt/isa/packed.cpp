// Integer instructions on the bytes and halves of a word.
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

/// Extended by the sign of T.
template <unsigned kBits, class T>
s32 part_of(T word, unsigned index) {
  return static_cast<T>(static_cast<u32>(word) << (32 - kBits * (index + 1))) >> (32 - kBits);
}

/// The parts of `a` times as many bytes of `b`, from `kFirstByte`.
template <unsigned kBits, unsigned kFirstByte, class A, class B>
u32 dot_product(A a, B b, u32 sum) {
  for (unsigned index = 0; index < 32 / kBits; ++index)
    sum += part_of<kBits>(a, index) * part_of<8>(b, kFirstByte + index);
  return sum;
}

template <class A, class B>
void add_dot_products(Table& table) {
  table.add(typed<A, B>("dp4a"), kImad, [](A a, B b, u32 c) { return dot_product<8, 0>(a, b, c); });
  table.add_scalar(typed<A, B>("dp2a.lo"), kImad, dot_product<16, 0, A, B>);
  table.add_scalar(typed<A, B>("dp2a.hi"), kImad, dot_product<16, 2, A, B>);
}

template <class T>
u32 byte_distance(T a, T b, unsigned index) {
  return std::abs(part_of<8>(a, index) - part_of<8>(b, index));
}

/// The only video instruction that today's GPUs still have.
template <class T>
void add_byte_distances(Table& table) {
  const std::string name = typed<T, T, T>("vabsdiff4");
  table.add_scalar(name + ".add", kAlu, [](T a, T b, u32 sum) {
    for (unsigned index = 0; index < 4; ++index) sum += byte_distance(a, b, index);
    return sum;
  });
  table.add_scalar(name, kAlu, [](T a, T b, u32 /*unselected_bytes*/) {
    u32 bytes = 0;
    for (unsigned index = 0; index < 4; ++index) bytes |= byte_distance(a, b, index) << 8 * index;
    return bytes;
  });
}

}  // namespace

void add_packed_rows(Table& table) {
  for_types<u32, s32>([&]<class A>() {
    add_dot_products<A, u32>(table);
    add_dot_products<A, s32>(table);
    add_byte_distances<A>(table);
  });
  // Older versions of CUB shift and add with these.
  table.add_scalar("vshl.u32.u32.u32.clamp.add", {.alu = 2},
                   [](u32 a, u32 n, u32 c) { return (n < 32 ? a << n : 0) + c; });
  table.add_scalar("vshr.u32.u32.u32.clamp.add", {.alu = 2},
                   [](u32 a, u32 n, u32 c) { return (n < 32 ? a >> n : 0) + c; });
}

}  // namespace warpglass::simt::isa
