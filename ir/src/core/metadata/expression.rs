//! The elements of a `DIExpression`: DWARF operations, each followed by its arguments.

const SWAP: u64 = 0x16;
pub(crate) const STACK_VALUE: u64 = 0x9f;
pub(crate) const FRAGMENT: u64 = 0x1000;
pub(crate) const CONVERT: u64 = 0x1001;
const ENTRY_VALUE: u64 = 0x1003;
pub(crate) const ARG: u64 = 0x1005;

/// How many arguments an operation takes; `None` if an expression cannot hold it.
fn argument_count(operation: u64) -> Option<usize> {
    Some(match operation {
        // fragment, convert, the two extract_bits, bregx
        FRAGMENT | CONVERT | 0x1006 | 0x1007 | 0x92 => 2,
        // constu, consts, plus_uconst, breg0 to breg31, regx, deref_size, tag_offset
        0x10 | 0x11 | 0x23 | 0x70..=0x90 | 0x94 | 0x1002 | ENTRY_VALUE | ARG => 1,
        // deref, stack shuffles, arithmetic, comparisons, lit0, reg0 to reg31, push_object_address, implicit_pointer
        0x06
        | 0x12
        | 0x14
        | 0x16..=0x22
        | 0x24..=0x27
        | 0x29..=0x2e
        | 0x30
        | 0x50..=0x6f
        | 0x97
        | STACK_VALUE
        | 0x1004 => 0,
        _ => return None,
    })
}

/// Each operation and its arguments, up to the first that is unknown or cut short.
pub(crate) fn operations(mut elements: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
    std::iter::from_fn(move || {
        let (&operation, rest) = elements.split_first()?;
        let arguments;
        (arguments, elements) = rest.split_at_checked(argument_count(operation)?)?;
        Some((operation, arguments))
    })
}

/// Whether the operations are known and complete, and each is in a place where it may be.
pub(crate) fn is_valid(elements: &[u64]) -> bool {
    let mut end = 0;
    for (operation, arguments) in operations(elements) {
        let before = &elements[..end];
        end += 1 + arguments.len();
        let is_in_place = match operation {
            FRAGMENT => end == elements.len(),
            STACK_VALUE => matches!(elements.get(end), None | Some(&FRAGMENT)),
            SWAP => elements.len() > 1,
            ENTRY_VALUE => matches!(before, [] | [ARG, 0]) && arguments == [1],
            _ => true,
        };
        if !is_in_place {
            return false;
        }
    }
    end == elements.len()
}
