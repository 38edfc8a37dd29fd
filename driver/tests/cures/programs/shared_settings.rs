// `settings.step`
use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;

struct Settings {
    step: Cell<u64>,
}

#[inline(never)]
fn walk(shared: &Rc<Settings>, visit: &dyn Fn(u64) -> bool) -> u64 {
    let (settings, mut at): (&Settings, u64) = (black_box(shared), 1);
    // => let step = settings.step.get();
    while visit(at) {
        at += settings.step.get(); // => at += step;
    }
    at
}

fn main() {
    let settings = Rc::new(Settings { step: Cell::new(black_box(3)) });
    println!("{}", walk(&settings, black_box(&|at| at < 900_000)));
}
