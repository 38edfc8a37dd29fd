//! Turns an address back into instructions.

use memopt_ir::{BinOp, CastOp, Cursor, Flags, Type, Value};
use memopt_memssa::{Address, Extension};

/// Computes `address`, naming the result after `like`.
pub(crate) fn build_address(
    cursor: &mut Cursor,
    address: Address,
    terms: &[memopt_memssa::Term],
    like: Value,
) -> Value {
    let ctx = cursor.ctx;
    let index_type = ctx.int_type(ctx.index_bits(cursor.type_of(address.base)));
    let mut pointer = address.base;
    for term in terms {
        let extension = if term.extension == Extension::Signed { CastOp::SExt } else { CastOp::ZExt };
        let index = cursor.cast(extension, term.value, index_type);
        pointer = match u64::try_from(term.scale) {
            Ok(stride) => cursor.gep(ctx.array_type(Type::I8, stride), pointer, &[index], Flags::NONE),
            Err(_) => {
                let bytes = cursor.binary(BinOp::Mul, index, ctx.int(index_type, term.scale.into()).into());
                cursor.gep(Type::I8, pointer, &[bytes], Flags::NONE)
            }
        };
    }
    pointer = cursor.offset(pointer, address.offset, Flags::NONE);
    if pointer != address.base {
        cursor.func.derive_name(pointer, like, ".phi.trans.insert");
    }
    pointer
}
