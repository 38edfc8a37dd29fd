//! What the compiled table of rules runs on: taking terms apart, computing constants, and adding instructions.

use memopt_ir::facts::{Known, is_well_defined};
use memopt_ir::{BinOp, CastOp, Const, Cursor, Flags, Inst, Int, IntPred, Intrinsic, Op, Type, Value, fold};

use super::Combiner;

/// What a value is, as far as the first step of a match cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Constant,
    Binary(BinOp),
    Cast(CastOp),
    Compare(IntPred),
    Select,
    Call(Intrinsic),
    Other,
}

#[allow(unused_variables, clippy::all, reason = "the code is generated")]
mod table {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));

    /// Applies the first rule that matches `inst`, and gives its replacement.
    pub(crate) fn rewrite(combiner: &mut Combiner, inst: Inst) -> Option<Value> {
        let shape = Some(combiner.shape(inst.into())).filter(|&shape| shape != Shape::Other)?;
        let operands = combiner.operands(inst.into(), shape, Flags::NONE)?.map(|operand| combiner.shape(operand));
        try_rules(combiner, inst.into(), shape, operands)
    }
}
pub(super) use self::table::rewrite;

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

fn log2(constant: Int) -> Option<Int> {
    constant.unsigned().is_power_of_two().then(|| Int::new(constant.unsigned().ilog2().into(), constant.bits()))
}

/// The result of an operation on constants of at most 64 bits, unless it is poison or undefined.
fn evaluate(shape: Shape, flags: Flags, bits: u32, args: &[Int]) -> Option<Int> {
    let (left, right) = (args[0], args[args.len() - 1]);
    let (a, b, signed_a, signed_b) = (left.unsigned() as i128, right.unsigned() as i128, left.signed(), right.signed());
    let exact = |op, a: i128, b: i128, by: i128| match op {
        BinOp::Add => Some(a + b),
        BinOp::Sub => Some(a - b),
        BinOp::Mul => Some(a.wrapping_mul(b)),
        BinOp::And => Some(a & b),
        BinOp::Or => Some(a | b),
        BinOp::Xor => Some(a ^ b),
        BinOp::UDiv | BinOp::SDiv => a.checked_div(b).filter(|it| !flags.contains(Flags::EXACT) || it * b == a),
        _ if by >= bits.into() => None,
        BinOp::Shl => Some(a << by),
        BinOp::LShr | BinOp::AShr => Some(a >> by).filter(|it| !flags.contains(Flags::EXACT) || it << by == a),
        _ => None,
    };
    let fits_signed = |result: i128| Int::new(result as u128, bits).signed() == result;
    let result = match shape {
        Shape::Binary(op @ (BinOp::SDiv | BinOp::AShr)) => {
            exact(op, signed_a, signed_b, b).filter(|&it| fits_signed(it))?
        }
        Shape::Binary(op) => {
            let result = exact(op, a, b, b)?;
            require(!flags.contains(Flags::NUW) || result >> bits == 0)?;
            require(!flags.contains(Flags::NSW) || fits_signed(exact(op, signed_a, signed_b, b)?))?;
            result
        }
        Shape::Compare(relation) => {
            let [left, right] = [left, right].map(|it| Known::exactly(it.unsigned() as u64, it.bits()));
            left.compare(relation, right)?.into()
        }
        Shape::Cast(CastOp::SExt) => signed_a,
        Shape::Cast(_) => a,
        Shape::Call(Intrinsic::UMin) => a.min(b),
        Shape::Call(Intrinsic::UMax) => a.max(b),
        Shape::Call(Intrinsic::SMin) => signed_a.min(signed_b),
        Shape::Call(Intrinsic::SMax) => signed_a.max(signed_b),
        _ => return None,
    };
    Some(Int::new(result as u128, bits))
}

impl Combiner<'_> {
    #[inline]
    fn shape(&self, value: Value) -> Shape {
        match self.func.def(value) {
            None if value.is_const() => Shape::Constant,
            Some((_, Op::Binary(op))) => Shape::Binary(op),
            Some((_, Op::Cast(op))) => Shape::Cast(op),
            Some((_, Op::ICmp(relation))) => Shape::Compare(relation),
            Some((_, Op::Select)) => Shape::Select,
            Some((call, Op::Call(_))) => self.func.intrinsic(self.ctx, call).map_or(Shape::Other, Shape::Call),
            _ => Shape::Other,
        }
    }

    /// The operands of `value`, with the last repeated, if it has this shape and these flags.
    fn operands(&self, value: Value, shape: Shape, flags: Flags) -> Option<[Value; 3]> {
        let inst =
            value.as_inst().filter(|&inst| self.shape(value) == shape && self.func.flags(inst).contains(flags))?;
        match *self.func.operands(inst).get(usize::from(matches!(shape, Shape::Call(_)))..)? {
            [a] => Some([a, a, a]),
            [a, b] => Some([a, b, b]),
            [a, b, c] => Some([a, b, c]),
            _ => None,
        }
    }

    pub(super) fn is_legal(&self, bits: u32) -> bool {
        self.ctx.data_layout().is_legal_integer(bits)
    }

    fn constant(&self, constant: Int) -> Value {
        self.ctx.uint(self.ctx.int_type(constant.bits()), constant.unsigned()).into()
    }

    /// The value of a term whose result is `bits` wide. An instruction is added unless the term folds.
    pub(super) fn emit(&mut self, shape: Shape, mut flags: Flags, bits: u32, args: &[Value]) -> Value {
        let (ctx, ty) = (self.ctx, self.ctx.int_type(bits));
        let (op, folded) = match shape {
            Shape::Binary(op) => (Op::Binary(op), fold::simplify_binary(ctx, self.func, op, ty, args[0], args[1])),
            Shape::Compare(it) => (Op::ICmp(it), fold::simplify_icmp(ctx, self.func, it, Type::I1, args[0], args[1])),
            Shape::Cast(mut op) => {
                let from = ctx.int_bits(self.func.type_of(ctx, args[0])).expect("a term is an integer");
                if from == bits {
                    return args[0];
                } else if from > bits && op != CastOp::Trunc {
                    (op, flags) = (CastOp::Trunc, Flags::NONE);
                } else if from < bits && op == CastOp::Trunc {
                    (op, flags) = (CastOp::ZExt, Flags::NONE);
                }
                (Op::Cast(op), fold::simplify_cast(ctx, self.func, op, args[0], ty))
            }
            Shape::Call(intrinsic) => {
                let (name, args) = match intrinsic {
                    Intrinsic::Abs => ("abs", [args[0], Const::bool(flags.contains(Flags::NSW)).into()]),
                    Intrinsic::USubSat => ("usub.sat", [args[0], args[1]]),
                    Intrinsic::UMin => ("umin", [args[0], args[1]]),
                    Intrinsic::UMax => ("umax", [args[0], args[1]]),
                    Intrinsic::SMin => ("smin", [args[0], args[1]]),
                    _ => ("smax", [args[0], args[1]]),
                };
                let mut cursor = Cursor::before(ctx, self.func, self.current);
                return cursor.call_intrinsic(&format!("llvm.{name}.i{bits}"), ty, &args, Default::default()).into();
            }
            _ => (Op::Select, None),
        };
        folded.unwrap_or_else(|| self.add(op, flags, ty, args))
    }
}
