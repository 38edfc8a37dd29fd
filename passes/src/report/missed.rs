//! Why a pass left an instruction alone.

use memopt_ir::{Block, Inst};
use memopt_memssa::Clobber;

/// The reason that a legality check gives for refusing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Missed {
    /// The access is volatile or atomic.
    VolatileOrAtomic,
    /// Nothing earlier in the function reads or writes the bytes.
    NoEarlierAccess,
    /// This instruction may write the bytes in between.
    ClobberedBy(Inst),
    /// The paths that meet at this block do not all have the value.
    PathsMerge(Block),
    /// This instruction wrote the bytes, but as a type that the value cannot be taken from.
    TypesDiffer(Inst),
    /// This instruction may read the bytes.
    ReadBy(Inst),
    /// The caller can see the bytes after this instruction returns or unwinds.
    VisibleAfter(Inst),
    /// Running the access where the program may not run it could fault.
    MayFault,
    /// A new store could race with another thread's, or write to memory that is read-only.
    MayRace,
    /// The address changes from one iteration to the next.
    AddressVaries,
    /// The object's address is given away by this instruction.
    Escapes(Inst),
    /// This instruction reaches the object at an offset, or with a size, that is not constant.
    VariableAccess(Inst),
    /// The object is not known to be large enough, aligned enough, or of the right kind.
    UnsuitableObject,
    /// The allocation is not known to fit in what the stack frame may gain.
    TooLargeForStack,
    /// This call may free the allocation, and cannot be removed with it.
    MayBeFreedBy(Inst),
    /// The change would be legal, but is not expected to pay.
    Unprofitable,
    /// A walk ran out of its budget.
    WalkTooLong,
    /// The callee or the call is `noinline`.
    InliningForbidden,
    /// The copy would be larger than its gain is worth.
    TooLarge,
    /// The linker may put another body in the callee's place.
    BodyMayBeReplaced,
    /// The code has an instruction or a property that a copy cannot have.
    CannotBeCopied,
    /// The callee's attributes give its instructions a meaning that they would not have in the caller.
    AttributesDiffer,
    /// It is not known how many times the loop runs.
    UnknownTripCount,
}

impl Missed {
    /// Succeeds if a walk found no clobber.
    pub(crate) fn unless_clear(clobber: Clobber) -> Result<(), Self> {
        match clobber {
            Clobber::None => Ok(()),
            Clobber::Def(def) => Err(Self::ClobberedBy(def)),
            Clobber::Phi(block) => Err(Self::PathsMerge(block)),
            Clobber::OutOfBudget(_) => Err(Self::WalkTooLong),
        }
    }

    /// The instruction that stands in the way, if one does.
    pub fn culprit(self) -> Option<Inst> {
        match self {
            Self::ClobberedBy(inst)
            | Self::TypesDiffer(inst)
            | Self::ReadBy(inst)
            | Self::VisibleAfter(inst)
            | Self::Escapes(inst)
            | Self::MayBeFreedBy(inst)
            | Self::VariableAccess(inst) => Some(inst),
            _ => None,
        }
    }

    /// The reason in words. The culprit, if there is one, completes the sentence.
    pub fn describe(self) -> &'static str {
        match self {
            Self::VolatileOrAtomic => "it is volatile or atomic",
            Self::NoEarlierAccess => "nothing earlier in the function has its value",
            Self::ClobberedBy(_) => "it may be clobbered by",
            Self::PathsMerge(_) => "its value is not known on every path",
            Self::TypesDiffer(_) => "its value cannot be taken from",
            Self::ReadBy(_) => "it may be read by",
            Self::VisibleAfter(_) => "the caller can see it after",
            Self::MayFault => "it could fault where the program does not run it",
            Self::MayRace => "a new store could race or fault",
            Self::AddressVaries => "its address changes in the loop",
            Self::Escapes(_) => "its address escapes through",
            Self::VariableAccess(_) => "it is reached at a variable offset or size by",
            Self::UnsuitableObject => "the object is not known to be large or aligned enough",
            Self::TooLargeForStack => "its size is not known to fit in what the stack frame may gain",
            Self::MayBeFreedBy(_) => "it may be freed by",
            Self::Unprofitable => "the change would not pay",
            Self::WalkTooLong => "the search ran past -memssa-check-limit",
            Self::InliningForbidden => "it is marked noinline",
            Self::TooLarge => "the copy would be too large",
            Self::BodyMayBeReplaced => "the linker may replace the callee",
            Self::CannotBeCopied => "the code cannot be copied",
            Self::AttributesDiffer => "the attributes of the caller and the callee differ",
            Self::UnknownTripCount => "the number of iterations is not known",
        }
    }
}
