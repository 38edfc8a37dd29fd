//! Debug records: what a debugger shows for a variable from some point on.
//!
//! A record sits before an instruction and is no use of the values that it names, so no pass can tell that it is there.
//! It may name an erased instruction; [`Function::resolve`](crate::Function::resolve) gives what took its place.

use smallvec::SmallVec;

use crate::{Md, Value};

/// The values that a debug record is computed from.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum DebugLocation {
    /// One value.
    Value(Value),
    /// `!DIArgList(...)`
    List(SmallVec<[Value; 2]>),
    /// A node in place of a value; `!{}` says that the variable is unavailable.
    Node(Md),
}

/// A `#dbg_...` line. `at` is its `DILocation`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the record's operands, in order")]
pub enum DebugRecord {
    /// `#dbg_value`: the variable has this value.
    Value { location: DebugLocation, variable: Md, expression: Md, at: Md },
    /// `#dbg_declare`: the variable lives at this address.
    Declare { location: DebugLocation, variable: Md, expression: Md, at: Md },
    /// `#dbg_declare_value`: the variable has this value throughout its scope.
    DeclareValue { location: DebugLocation, variable: Md, expression: Md, at: Md },
    /// `#dbg_assign`: the variable was assigned this value, by the stores that carry `id`.
    Assign {
        location: DebugLocation,
        variable: Md,
        expression: Md,
        id: Md,
        address: DebugLocation,
        address_expression: Md,
        at: Md,
    },
    /// `#dbg_label`
    Label { label: Md, at: Md },
}
