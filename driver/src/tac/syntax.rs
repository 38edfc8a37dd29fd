//! A program as it is written.

use std::ops::Range;

use memopt_ir::{BinOp, IntPred};

/// A name or a line number, and where it is.
#[derive(Clone, Copy)]
pub struct Name<'s> {
    pub text: &'s str,
    pub offset: usize,
}

#[derive(Default)]
pub struct Program<'s> {
    pub arrays: Vec<Array<'s>>,
    pub functions: Vec<Func<'s>>,
    /// The statements outside all functions.
    pub listing: Body<'s>,
}

pub struct Array<'s> {
    pub name: Name<'s>,
    pub length: u64,
}

pub struct Func<'s> {
    pub name: Name<'s>,
    pub params: Vec<Param<'s>>,
    pub body: Body<'s>,
}

#[derive(Clone, Copy)]
pub struct Param<'s> {
    pub name: Name<'s>,
    pub kind: Kind,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Array,
}

#[derive(Default)]
pub struct Body<'s> {
    pub arrays: Vec<Array<'s>>,
    pub statements: Vec<Statement<'s>>,
    /// Each label, and how many statements come before it.
    pub labels: Vec<(Name<'s>, usize)>,
}

pub struct Statement<'s> {
    pub span: Range<usize>,
    pub action: Action<'s>,
}

pub enum Action<'s> {
    Assign(Name<'s>, Expression<'s>),
    Store { array: Name<'s>, index: Operand<'s>, value: Operand<'s> },
    Goto(Name<'s>),
    If { condition: IntPred, left: Operand<'s>, right: Operand<'s>, target: Name<'s> },
    Param(Operand<'s>),
    Call { result: Option<Name<'s>>, callee: Name<'s>, args: Arguments<'s> },
    Return(Operand<'s>),
    Print(Operand<'s>),
}

/// A unary operator is written as a binary one with a constant.
pub enum Expression<'s> {
    Copy(Operand<'s>),
    Binary(BinOp, Operand<'s>, Operand<'s>),
    Compare(IntPred, Operand<'s>, Operand<'s>),
    Element(Name<'s>, Operand<'s>),
}

pub enum Arguments<'s> {
    Listed(Vec<Operand<'s>>),
    /// The last so many `param` statements.
    Pushed(usize),
}

#[derive(Clone, Copy)]
pub enum Operand<'s> {
    Number(i64),
    Name(Name<'s>),
}

/// What a statement does with a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    Read,
    Indexed,
    Written,
}

impl<'s> Action<'s> {
    /// Where it may jump to.
    pub fn target(&self) -> Option<Name<'s>> {
        match *self {
            Self::Goto(target) | Self::If { target, .. } => Some(target),
            _ => None,
        }
    }

    /// Visits the variables and arrays that it names, the one that it assigns last.
    pub fn for_each_name(&self, mut visit: impl FnMut(Name<'s>, Mention)) {
        let (array, operands, result): (_, &[Operand], _) = match self {
            &Self::Assign(result, Expression::Copy(value)) => (None, &[value], Some(result)),
            &Self::Assign(result, Expression::Binary(_, left, right) | Expression::Compare(_, left, right)) => {
                (None, &[left, right], Some(result))
            }
            &Self::Assign(result, Expression::Element(array, index)) => (Some(array), &[index], Some(result)),
            &Self::Store { array, index, value } => (Some(array), &[index, value], None),
            &Self::If { left, right, .. } => (None, &[left, right], None),
            &Self::Param(value) | &Self::Return(value) | &Self::Print(value) => (None, &[value], None),
            Self::Call { result, args: Arguments::Listed(args), .. } => (None, args, *result),
            Self::Call { result, .. } => (None, &[], *result),
            Self::Goto(_) => return,
        };
        array.into_iter().for_each(|array| visit(array, Mention::Indexed));
        for operand in operands {
            if let Operand::Name(name) = *operand {
                visit(name, Mention::Read);
            }
        }
        result.into_iter().for_each(|result| visit(result, Mention::Written));
    }
}
