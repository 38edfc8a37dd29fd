// `&mut` reference
use std::cell::Cell;
use std::hint::black_box;

#[inline(never)]
fn spread(state: &Cell<u64>, cells: &[Cell<u64>]) { // => fn spread(state: &mut Cell<u64>, cells: &[Cell<u64>]) {
    loop {
        state.set(state.get().wrapping_mul(6364136223846793005).wrapping_add(1));
        let cell = &cells[(state.get() >> 56) as usize & 255];
        cell.set(7);
        if state.get() >> 40 & 1023 == 0 {
            return;
        }
    }
}

fn main() {
    let (mut state, cells) = (Cell::new(black_box(1)), vec![Cell::new(0); 256]);
    for _ in 0..300 {
        spread(black_box(&mut state), black_box(&cells));
    }
    println!("{}", state.get());
}
