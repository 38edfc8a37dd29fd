// make `ring` of `it::push_digits` a `&mut` reference
use std::hint::black_box;

struct Ring {
    data: *mut u8,
    at: usize,
    mask: usize,
}

#[inline(never)]
fn push_digits(ring: *mut Ring, mut value: u64) { // => fn push_digits(ring: &mut Ring, mut value: u64) {
    while value != 0 {
        unsafe {
            *(*ring).data.add((*ring).at & (*ring).mask) = (value % 3) as u8;
            (*ring).at += 1;
        }
        value /= 3;
    }
}

fn main() {
    let mut data = [0u8; 256];
    let mut ring = Ring { data: data.as_mut_ptr(), at: 0, mask: 255 };
    for n in 1..5000u64 {
        push_digits(black_box(&mut ring), n.wrapping_mul(0x9e3779b97f4a7c15));
    }
    println!("{} {}", ring.at, data[9]);
}
