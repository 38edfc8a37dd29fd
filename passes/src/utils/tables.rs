//! Side tables that have all their room from the start. One that grows does so at each new index of a forward sweep.

use cranelift_entity::{EntityRef, SecondaryMap};

/// A table with `count` default entries.
pub(crate) fn filled<K: EntityRef, V: Clone + Default>(count: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::new();
    table.resize(count);
    table
}
