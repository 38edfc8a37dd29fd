//! What an explanation is made of.

use std::borrow::Cow;

use memopt_ir::{Function, Global, Inst, Value};
use smallvec::SmallVec;

/// Why one load, store, copy or `alloca` is still there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The instruction.
    pub inst: Inst,
    /// What it is.
    pub subject: Subject,
    /// How many bytes it touches or reserves, if that is constant.
    pub bytes: Option<u64>,
    /// How many loops are around it.
    pub loop_depth: u32,
    /// The kind of reason.
    pub cause: Cause,
    /// The instruction of the same function that stands in the way, if one does.
    pub culprit: Option<Inst>,
    /// The reason, from the instruction down to the root.
    pub notes: Vec<Sentence>,
    /// What would remove the instruction, and how to apply it here.
    pub hints: Vec<(Hint, Sentence)>,
    pub(crate) reuse: Option<Reuse>,
    pub(crate) doubt: Doubt,
}

/// What would make an access needless, were nothing in the way.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Reuse {
    /// An earlier access has the load's value, or a later one overwrites the store.
    OtherAccess,
    /// Its loop reads or writes the same address each time.
    LastIteration,
}

/// What speaks for an obstacle being real.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Doubt {
    None,
    /// A callee is handed a pointer that may lead to the bytes, an access names the same field, or not all is known.
    Reachable,
    /// A callee names the same global, or the same field of the same type.
    Touched,
}

impl Finding {
    /// Whether a callee that is in the way plainly touches the same global or field, so that the access is needed.
    #[doc(hidden)]
    pub fn is_needed(&self) -> bool {
        self.doubt == Doubt::Touched
    }
}

/// One sentence of an explanation.
#[derive(Clone, Debug)]
pub struct Sentence {
    /// The instruction that the sentence calls "here", and its function.
    pub at: Option<(Global, Inst)>,
    /// Each `{}` stands for the next of `values`.
    template: Cow<'static, str>,
    values: SmallVec<[Value; 2]>,
}

impl Sentence {
    pub(super) fn new(template: impl Into<Cow<'static, str>>, values: &[Value]) -> Self {
        Self { at: None, template: template.into(), values: values.into() }
    }

    pub(super) fn at(self, func: &Function, inst: Inst) -> Self {
        Self { at: Some((func.global(), inst)), ..self }
    }

    /// The sentence. `name` names the values in it: constants, and values of the function that is being explained.
    pub fn text(&self, mut name: impl FnMut(Value) -> String) -> String {
        let mut text = String::with_capacity(self.template.len() + 16);
        let mut values = self.values.iter();
        for part in self.template.split("{}") {
            text.push_str(part);
            text.extend(values.next().map(|&value| name(value)));
        }
        text
    }
}

/// Declares an enum whose variants each have a name, and a description that is also their documentation.
macro_rules! described {
    ($(#[$doc:meta])* $type:ident { $($variant:ident $name:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = $text] $variant,)*
        }

        impl $type {
            /// A name for programs to match on.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The meaning, in a line.
            pub fn describe(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

described! {
    /// The instructions that are explained.
    Subject {
        Load "load" "a load",
        Store "store" "a store, or an atomic update",
        Copy "copy" "a memcpy or memmove",
        Fill "memset" "a memset",
        Slot "alloca" "a stack slot",
        Allocation "allocation" "a heap allocation that `heap-to-stack` has looked at",
    }
}

described! {
    /// The kinds of reason.
    Cause {
        ClobberedByStore "clobbered-by-store" "read again, because a store in between may alias",
        ClobberedByCall "clobbered-by-call" "read again, because a call in between may write it",
        ReadByLoad "read-by-load" "overwritten later, but an access in between may alias",
        ReadByCall "read-by-call" "overwritten later, but a call in between may read it",
        MayUnwind "may-unwind" "overwritten later, but a call in between may unwind",
        Synchronized "synchronized" "an atomic or volatile operation comes in between",
        Conditional "conditional" "cannot leave its loop, because it does not always run",
        SomePaths "some-paths" "the value is known only on some paths",
        TypesDiffer "types-differ" "the bytes were written in another type or size",
        Escapes "escapes" "the object's address escapes",
        VariableIndex "variable-index" "the object is reached at a variable offset",
        Interferes "interferes" "both sides of the copy are in use at once",
        OutOfBudget "out-of-budget" "a search ran out of its budget",
        NotRun "not-run" "a pass can remove or move it, but has not run since it could",
        NotOptimized "optnone" "the function is optnone",
        Unreachable "unreachable" "the code is unreachable",
        FirstRead "first-read" "the first read of these bytes",
        AddressVaries "address-varies" "the address changes with each iteration",
        Produced "produced" "reads what a call or copy has just written",
        Read "read" "what it writes may be read, and is not overwritten",
        Outlives "outlives" "what it writes outlives the function",
        Volatile "volatile" "volatile or atomic",
        PassedToCall "passed-to-call" "a call needs the object in memory",
        Unsplittable "unsplittable" "the object cannot be cut into values",
        StaysOnHeap "stays-on-heap" "the allocation cannot move to the stack",
        WrittenInBetween "written-in-between" "stored again and again, because another write in between may alias",
    }
}

impl Cause {
    /// Whether the instruction might go if more were known, as against doing work that the program asks for.
    pub fn is_avoidable(self) -> bool {
        self <= Self::NotOptimized || self == Self::WrittenInBetween
    }
}

described! {
    /// The kinds of remedy. Those that are promises about the program must be true, which only its author can tell.
    Hint {
        Restrict "restrict" "declare a pointer argument `restrict`",
        Pure "pure" "declare a function `pure`",
        Const "const" "declare a function `const`",
        NoThrow "nothrow" "declare a function `nothrow` or `noexcept`",
        LocalCopy "local-copy" "keep the value in a local variable",
        TestFirst "test-first" "test once before a loop that it will run, and then at its end",
        RaiseBudget "raise-budget" "raise a budget",
        RunPass "run-pass" "run a pass",
        Optimize "optimize" "compile without `optnone`",
    }
}
