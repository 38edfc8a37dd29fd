//! Debug information: that each reference is to the right kind of node, and each location to its own function.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::body::BodyChecker;
use super::{Check, Subject, VerifyError};
use crate::core::metadata::{Node, expression};
use crate::support::parallel::map_with;
use crate::{Context, DebugLocation, DebugRecord, GlobalData, GlobalKind, Inst, Md, MdKind, Module, NodeKind, Op};

/// The positions of a `DILocation`'s fields. Every instruction has one, so they are not looked up by name.
const SCOPE: usize = 2;
const INLINED_AT: usize = 3;
/// The bit of `spFlags` that marks a definition.
const DEFINITION: u32 = 1 << 3;

fn is_type(kind: NodeKind) -> bool {
    use NodeKind::*;
    matches!(
        kind,
        BasicType | DerivedType | CompositeType | SubroutineType | StringType | FixedPointType | SubrangeType
    )
}

fn is_local_scope(kind: NodeKind) -> bool {
    matches!(kind, NodeKind::Subprogram | NodeKind::LexicalBlock | NodeKind::LexicalBlockFile)
}

fn is_scope(kind: NodeKind) -> bool {
    use NodeKind::*;
    is_local_scope(kind) || is_type(kind) || matches!(kind, File | CompileUnit | Namespace | Module | CommonBlock)
}

/// Checks each node by itself. As in LLVM, one that nothing uses may be as wrong as it likes.
pub(super) fn check_nodes(module: &Module) -> Result<(), VerifyError> {
    let ctx = &module.ctx;
    let units: FxHashSet<Md> = ctx.named_metadata("llvm.dbg.cu").iter().copied().collect();
    let check = |md: Md| {
        let verdict = ctx.md_node(md).map_or(Ok(()), |node| check_node(ctx, md, node, &units));
        verdict.map_err(|rule| VerifyError::in_debug_info(Subject::Node(md), rule))
    };
    if let Some(&other) =
        ctx.named_metadata("llvm.dbg.cu").iter().find(|&&unit| ctx.md_node_kind(unit) != Some(NodeKind::CompileUnit))
    {
        return Err(VerifyError::in_debug_info(Subject::Node(other), "'!llvm.dbg.cu' lists only compile units"));
    }
    let is_valid = |_: &mut (), _, batch: &Range<usize>| batch.clone().all(|index| check(Md::node(index)).is_ok());
    if map_with(&ctx.md_node_batches(), || (), is_valid).contains(&false) {
        crate::print::nodes_in_use(module).into_iter().try_for_each(check)
    } else {
        Ok(())
    }
}

/// What a field may refer to.
struct Rule {
    position: usize,
    may_be_null: bool,
    /// By kind of node.
    accepts: Vec<bool>,
}

impl Rule {
    fn of(kind: NodeKind, position: usize) -> Option<Self> {
        use NodeKind::*;
        let (may_be_null, accepts): (bool, fn(NodeKind) -> bool) = match (kind, kind.fields()[position].name) {
            (Location | LocalVariable | LexicalBlock | LexicalBlockFile | Label, "scope") => (false, is_local_scope),
            (GlobalVariableExpression, "var") => (false, |kind| kind == GlobalVariable),
            (_, "file") => (kind != CompileUnit, |kind| kind == File),
            (_, "inlinedAt") => (true, |kind| kind == Location),
            (_, "scope") => (true, is_scope),
            (Subprogram, "type") => (true, |kind| kind == SubroutineType),
            (Subprogram, "declaration") => (true, |kind| kind == Subprogram),
            (_, "type" | "baseType" | "containingType" | "vtableHolder") => (true, is_type),
            (_, "unit") => (true, |kind| kind == CompileUnit),
            (_, "expr") => (true, |kind| kind == Expression),
            (_, "elements" | "templateParams" | "retainedNodes" | "thrownTypes" | "types")
            | (_, "enums" | "retainedTypes" | "globals" | "imports" | "macros" | "nodes") => {
                (true, |kind| kind == Tuple)
            }
            _ => return None,
        };
        Some(Self { position, may_be_null, accepts: NodeKind::ALL.iter().copied().map(accepts).collect() })
    }
}

/// By kind of node.
static RULES: LazyLock<Vec<Vec<Rule>>> = LazyLock::new(|| {
    let rules_of = |&kind: &NodeKind| kind.node_fields().iter().filter_map(|&at| Rule::of(kind, at)).collect();
    NodeKind::ALL.iter().map(rules_of).collect()
});

fn check_node(ctx: &Context, md: Md, node: &Node, units: &FxHashSet<Md>) -> Check {
    use NodeKind::*;
    for rule in &RULES[node.kind as usize] {
        let is_accepted = |md| ctx.md_node_kind(md).is_some_and(|kind| rule.accepts[kind as usize]);
        ensure!(
            Md::from_word(node.word(rule.position)).map_or(rule.may_be_null, is_accepted),
            "the '{}' of this '!{}' is the wrong kind of metadata",
            node.kind.fields()[rule.position].name,
            node.kind.keyword()
        );
    }
    match node.kind {
        Subprogram => {
            let is_definition = node.field("spFlags") & DEFINITION != 0;
            ensure!(
                is_definition == node.md("unit").is_some(),
                "a subprogram has a 'unit' exactly if it is a definition"
            );
        }
        SubroutineType => {
            let mut types = node.md("types").and_then(|list| ctx.md_tuple(list)).into_iter().flatten().flatten();
            ensure!(types.all(|ty| ctx.md_node_kind(ty).is_some_and(is_type)), "a '!DISubroutineType' lists types");
        }
        File => {
            // The digits of MD5, SHA-1 and SHA-256.
            let digits = [32, 40, 64].get((node.field("checksumkind") as usize).wrapping_sub(1));
            let fits = |sum: &[u8]| Some(&sum.len()) == digits && sum.iter().all(u8::is_ascii_hexdigit);
            let sum = node.md("checksum").and_then(|sum| ctx.md_string(sum));
            ensure!(sum.is_none_or(fits), "this checksum does not suit its kind");
        }
        CompileUnit => ensure!(units.contains(&md), "this compile unit is not listed in '!llvm.dbg.cu'"),
        GlobalVariableExpression => {
            node.md("expr").map_or(Ok(()), |expression| check_expression(ctx, expression, node.md("var")))?
        }
        _ => {}
    }
    Ok(())
}

/// `subprograms` are those of the definitions checked so far.
pub(super) fn check_global(ctx: &Context, data: &GlobalData, subprograms: &mut FxHashSet<Md>) -> Check {
    for (position, &(_, md)) in ctx.attachments(data.metadata).iter().filter(|entry| entry.0 == MdKind::DBG).enumerate()
    {
        let kind = ctx.md_node_kind(md);
        let GlobalKind::Function(decl) = &data.kind else {
            ensure!(
                kind == Some(NodeKind::GlobalVariableExpression),
                "a variable's '!dbg' is a '!DIGlobalVariableExpression'"
            );
            continue;
        };
        ensure!(kind == Some(NodeKind::Subprogram) && position == 0, "a function's '!dbg' is one '!DISubprogram'");
        ensure!(
            ctx.md_is_distinct(md) == decl.is_defined,
            "a function's subprogram is distinct exactly if it is defined"
        );
        ensure!(!decl.is_defined || subprograms.insert(md), "two functions have the same subprogram");
    }
    Ok(())
}

/// Checks an expression, and that the fragment it selects is a proper part of `variable`.
fn check_expression(ctx: &Context, md: Md, variable: Option<Md>) -> Check {
    let elements: SmallVec<[u64; 8]> = ctx.md_expression(md).ok_or("expected a '!DIExpression'")?.collect();
    ensure!(expression::is_valid(&elements), "this '!DIExpression' is invalid");
    if let Some((expression::FRAGMENT, &[offset, bits])) = expression::operations(&elements).last()
        && let Some(size) = variable.and_then(|variable| variable_bits(ctx, variable))
    {
        ensure!(
            offset.saturating_add(bits) <= size && bits != size,
            "a fragment must be a proper part of its variable"
        );
    }
    Ok(())
}

/// The size of the first type that states one, going through typedefs and qualifiers.
fn variable_bits(ctx: &Context, variable: Md) -> Option<u64> {
    let base = |&ty: &Md| ctx.md_field(ty, "baseType").filter(|_| ctx.md_node_kind(ty) == Some(NodeKind::DerivedType));
    let types = std::iter::successors(ctx.md_field(variable, "type"), base).take(crate::support::limits::NESTING);
    types.filter_map(|ty| ctx.md_int_field(ty, "size")).find(|&size| size != 0)
}

impl BodyChecker<'_> {
    /// Checks the location and the records of `inst`. `last` is the location that was checked last.
    #[inline]
    pub fn debug_info(&mut self, inst: Inst, last: &mut Option<Md>) -> Check {
        match self.func.location(inst) {
            Some(location) if last.replace(location) != Some(location) => _ = self.location(location)?,
            None if self.subprogram.is_some() => self.call_without_location(inst)?,
            _ => {}
        }
        if self.func.has_records() {
            let func = self.func;
            ensure!(
                !matches!(func.op(inst), Op::Phi) || func.records(inst).next().is_none(),
                "a debug record cannot come before a phi"
            );
            func.records(inst).try_for_each(|record| self.record(record))?;
        }
        Ok(())
    }

    /// If such a call were inlined, its instructions could not say where.
    fn call_without_location(&self, inst: Inst) -> Check {
        let ctx = self.ctx;
        let callee = self.func.as_call(ctx, inst).and_then(|call| call.target).map(|target| ctx.global(target));
        let has_subprogram =
            |data: &GlobalData| ctx.attachments(data.metadata).first().is_some_and(|entry| entry.0 == MdKind::DBG);
        let is_inlinable =
            callee.is_some_and(|data| !data.is_declaration() && !data.is_interposable() && has_subprogram(data));
        ensure!(!is_inlinable, "a call between functions that have debug info needs a '!dbg' location");
        Ok(())
    }

    /// Checks that `location` is in this function, and returns its scope.
    #[inline]
    fn location(&mut self, location: Md) -> Check<Md> {
        let node = self
            .ctx
            .md_node(location)
            .filter(|node| node.kind == NodeKind::Location)
            .ok_or("'!dbg' must be a '!DILocation'")?;
        let scope = Md::from_word(node.word(SCOPE)).ok_or("a location needs a scope")?;
        let outermost = self.subprogram_of(Md::from_word(node.word(INLINED_AT)).unwrap_or(scope))?;
        ensure!(
            self.subprogram.is_none_or(|own| own == outermost),
            "this location is in another function's subprogram"
        );
        Ok(scope)
    }

    /// The subprogram that a scope is in, or that a location was inlined into in the end.
    #[inline]
    fn subprogram_of(&mut self, start: Md) -> Check<Md> {
        let (mut path, mut current) = (SmallVec::<[Md; 8]>::new(), start);
        let found = loop {
            if let Some(&known) = self.memo.subprograms.get(&current) {
                break known;
            }
            path.push(current);
            let outer = match self.ctx.md_node(current) {
                Some(node) if node.kind == NodeKind::Subprogram => break current,
                Some(node) if node.kind == NodeKind::Location => {
                    Md::from_word(node.word(INLINED_AT)).or(Md::from_word(node.word(SCOPE)))
                }
                node => node.and_then(|node| node.md("scope")),
            };
            current =
                outer.filter(|_| path.len() <= self.ctx.md_node_count()).ok_or("this scope is in no subprogram")?;
        };
        self.memo.subprograms.extend(path.into_iter().map(|md| (md, found)));
        Ok(found)
    }

    fn record(&mut self, record: &DebugRecord) -> Check {
        let ctx = self.ctx;
        let (described, kind, at) = match record {
            DebugRecord::Label { label, at } => (*label, NodeKind::Label, *at),
            DebugRecord::Value { location, variable, expression, at }
            | DebugRecord::Declare { location, variable, expression, at }
            | DebugRecord::DeclareValue { location, variable, expression, at }
            | DebugRecord::Assign { location, variable, expression, at, .. } => {
                let is_value = !matches!(location, DebugLocation::Node(node) if ctx.md_tuple(*node).is_none_or(|list| list.len() > 0));
                ensure!(is_value, "a debug record describes a value, a '!DIArgList' or '!{}'");
                check_expression(ctx, *expression, Some(*variable))?;
                (*variable, NodeKind::LocalVariable, *at)
            }
        };
        if let DebugRecord::Assign { id, address_expression, .. } = record {
            ensure!(ctx.md_node_kind(*id) == Some(NodeKind::AssignId), "'#dbg_assign' needs a '!DIAssignID'");
            check_expression(ctx, *address_expression, None)?;
        }
        let own_scope = ctx.md_node(described).filter(|node| node.kind == kind).and_then(|node| node.md("scope"));
        let own_scope = own_scope.ok_or("a debug record describes a '!DILocalVariable' or a '!DILabel'")?;
        let scope = self.location(at)?;
        ensure!(
            self.subprogram_of(own_scope)? == self.subprogram_of(scope)?,
            "a debug record's variable and location are in different subprograms"
        );
        Ok(())
    }
}
