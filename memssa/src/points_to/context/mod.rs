//! Context sensitivity: a function gets one copy of its constraints, an *instance*, for each context that calls it.
//!
//! ```llvm
//! %x = call ptr @id(ptr @a)    ; with one copy of @id, both results are {@a, @b}
//! %y = call ptr @id(ptr @b)    ; with a copy for each call, they are {@a} and {@b}
//! ```
//!
//! An instance has its own nodes, stack slots and allocation sites. [`expand`] makes the instances while the
//! inclusion-based solver runs, since the context of a call may depend on the sets. The kinds of context differ only in
//! which calls share an instance, and any choice is sound. So when the budget for copies is spent, the calls that are
//! left share their callee's *root* instance, which is also the one that the outside calls.

mod cuts;
pub(crate) mod expand;
pub(crate) mod project;
pub(crate) mod select;
mod summary;

use std::fmt;
use std::str::FromStr;

/// Which calls of a function the points-to analysis tells apart: `-points-to-context`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum ContextSensitivity {
    /// `none`
    #[default]
    None,
    /// `call:K`: by the last K call sites.
    CallSites(u8),
    /// `object:K`: by the allocation site of the first pointer argument, of the receiver that made that, and so on.
    Objects(u8),
    /// `type:K`: by the functions that hold those allocation sites.
    Types(u8),
    /// `clone`: by the whole path of calls, with each recursive component as one.
    Cloning,
    /// `summary`: as `clone`, but only what a function does to its callers is copied.
    Summaries,
    /// `selective`: as `clone`, but only for the functions in which the sets of several callers meet.
    Selective,
}

impl FromStr for ContextSensitivity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let with_depth = text.split_once(':').and_then(|(kind, depth)| Some((kind, depth.parse::<u8>().ok()?)));
        match (text, with_depth) {
            ("none", _) => Ok(Self::None),
            ("clone", _) => Ok(Self::Cloning),
            ("selective", _) => Ok(Self::Selective),
            ("summary", _) => Ok(Self::Summaries),
            (_, Some(("call", depth @ 1..))) => Ok(Self::CallSites(depth)),
            (_, Some(("object", depth @ 1..))) => Ok(Self::Objects(depth)),
            (_, Some(("type", depth @ 1..))) => Ok(Self::Types(depth)),
            _ => {
                Err("expected none, call:K, object:K, type:K, clone, summary or selective, with K from 1 to 255"
                    .to_owned())
            }
        }
    }
}

impl fmt::Display for ContextSensitivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::CallSites(depth) => write!(f, "call:{depth}"),
            Self::Objects(depth) => write!(f, "object:{depth}"),
            Self::Types(depth) => write!(f, "type:{depth}"),
            Self::Cloning => f.write_str("clone"),
            Self::Selective => f.write_str("selective"),
            Self::Summaries => f.write_str("summary"),
        }
    }
}
