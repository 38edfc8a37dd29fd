//! Merges a block into its only predecessor, when that leads nowhere else.
//!
//! ```llvm
//! ; before                 ; after
//!   call void @first()     call void @first()
//!   br label %next         call void @second()
//! next:
//!   call void @second()
//! ```
//!
//! Each chain is merged from its head, so no instruction moves twice.

use memopt_ir::{Block, Function, Op};

use crate::utils::tables::filled;

/// The successor that can become the end of `block`.
pub(super) fn find_absorbed(func: &Function, block: Block) -> Option<Block> {
    let jump = Some(func.terminator(block)).filter(|&last| matches!(func.op(last), Op::Br))?;
    let next = func.operand(jump, 0).as_block()?;
    // Only in unreachable code can a phi with one operand name itself or its neighbour.
    let is_outside = |phi| func.operand(phi, 0).as_inst().is_none_or(|source| func.block_of(source) != next);
    let is_free = next != block && func.single_user(next).is_some() && func.address_label(next).is_none();
    (is_free && func.phis(next).all(is_outside)).then_some(next)
}

/// Merges every straight line of blocks into its first, and returns how many blocks went.
pub(super) fn merge_and_count(func: &mut Function) -> usize {
    let mut head_of = filled::<Block, Option<Block>>(func.block_capacity());
    let (mut renamed, mut count) = (Vec::new(), 0);
    let mut current = Some(func.entry());
    while let Some(head) = current {
        let is_absorbed = || func.single_predecessor(head).is_some_and(|before| find_absorbed(func, before).is_some());
        if find_absorbed(func, head).is_some() && !is_absorbed() {
            while let Some(next) = find_absorbed(func, head) {
                absorb(func, head, next);
                head_of[next] = Some(head);
                count += 1;
            }
            renamed.extend(func.successors(head));
        }
        current = func.next_block(head);
    }
    renamed.sort_unstable();
    renamed.dedup();
    for block in renamed {
        func.rename_incoming(block, |source| head_of[source].unwrap_or(source));
    }
    count
}

fn absorb(func: &mut Function, head: Block, next: Block) {
    let first = func.first_non_phi(next);
    while let Some(phi) = func.previous_inst(first) {
        func.replace_and_erase(phi, func.operand(phi, 0));
    }
    let jump = func.terminator(head);
    func.move_records(jump, first);
    func.erase(jump);
    func.move_tail(first, head);
    func.unplace_block(next);
    if func.name(head).is_empty() && !func.name(next).is_empty() {
        func.derive_name(head, next, "");
    }
}
