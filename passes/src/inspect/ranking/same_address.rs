//! The loads and stores of one function, sorted by their addresses.

use memopt_ir::{Function, Inst, Op, Type, Value};
use memopt_memssa::{AddressKey, View};
use rustc_hash::FxHashMap;

pub(super) struct SameAddress(FxHashMap<AddressKey, Vec<Inst>>);

/// What a load has read, or a store writes.
pub(super) fn value_of(func: &Function, access: Inst) -> Value {
    func.as_store(access).map_or(access.into(), |store| store.value)
}

impl SameAddress {
    pub(super) fn new(view: &View) -> Self {
        let mut lists = FxHashMap::<_, Vec<Inst>>::default();
        for access in view.flow.cfg.reverse_postorder().iter().flat_map(|&block| view.ssa().accesses(block)) {
            if let (Op::Load(_) | Op::Store(_), Some(location)) = (view.func.op(access), view.location(access)) {
                lists.entry(location.address.key()).or_default().push(access);
            }
        }
        let size_of = |&access: &Inst| view.ctx.store_bytes(view.func.type_of(view.ctx, value_of(view.func, access)));
        lists.retain(|_, list| {
            list.iter().all(|access| size_of(access).is_some_and(|it| Some(it) == size_of(&list[0])))
        });
        Self(lists)
    }

    /// All the accesses at the address of `access`, and the type of the first. `None` unless one variable could stand for them.
    pub(super) fn of(&self, view: &View, access: Inst) -> Option<(&[Inst], Type)> {
        let list = self.0.get(&view.location(access)?.address.key())?;
        Some((list, view.func.type_of(view.ctx, value_of(view.func, list[0]))))
    }
}
