//! Building functions, for a front end.
//!
//! [`Module::define`](crate::Module::define) lends a [`Builder`] for a whole body, and
//! [`Cursor::build`](crate::Cursor::build) lends one for a fragment in the middle of a finished function. A fragment is
//! any Rust function of a builder, so fragments are reused and composed by calling them.
//!
//! The front end reads and writes [`Variable`]s and never makes a phi. What it gets is pruned and minimal SSA, in
//! irreducible control flow too, without the blocks that nothing reaches.
//!
//! No method of a builder fails. The first misuse is kept, and returned as a [`BuildError`] when the builder is given
//! back; an operation that is refused gives `poison`.
//!
//! Cost: a variable is looked for in each block at most once. Once that has cost too much, the remaining reads are resolved
//! together at the end, in `n log n` and one analysis of the whole function's graph.

mod blocks;
mod effects;
mod error;
mod exit;
mod finish;
mod fragment;
mod instructions;
mod module;
mod structured;

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};

use self::blocks::BlockState;
pub use self::effects::FunctionEffects;
pub use self::error::{BuildError, Misuse};
pub use self::fragment::Rewrite;
use self::structured::Nesting;
use crate::print::type_text;
use crate::ssa::SsaBuilder;
pub use crate::ssa::Variable;
use crate::{Block, Context, Function, Inst, Md, Op, SideTable, Type, Value, ValueKind};

/// For each instruction of one function, the bytes of the front end's source that it was built for.
pub type Spans = SideTable<Inst, Range<usize>>;

/// Adds typed instructions, blocks and variables to one function. See the [module](self) for the rules.
pub struct Builder<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    ssa: SsaBuilder,
    variables: PrimaryMap<Variable, (Box<str>, Type)>,
    /// The block that building starts in.
    root: Block,
    /// For a fragment, the instruction of `root` that it goes before.
    anchor: Option<Inst>,
    /// The block being filled; `None` after a terminator.
    current: Option<Block>,
    is_root_terminated: bool,
    /// The blocks made here, whose indices start at `first_block`.
    blocks: Vec<BlockState>,
    first_block: usize,
    last_placed: Block,
    last_alloca: Option<Inst>,
    nesting: Nesting,
    location: Option<Md>,
    span: Option<Range<usize>>,
    spans: Spans,
    error: Option<BuildError>,
}

impl<'a> Builder<'a> {
    fn new(ctx: &'a Context, func: &'a mut Function, root: Block, anchor: Option<Inst>) -> Self {
        Self {
            ctx,
            ssa: SsaBuilder::with_budget(),
            variables: PrimaryMap::new(),
            root,
            anchor,
            current: Some(root),
            is_root_terminated: false,
            blocks: Vec::new(),
            first_block: func.block_capacity(),
            last_placed: root,
            last_alloca: None,
            nesting: Nesting::default(),
            location: anchor.and_then(|anchor| func.location(anchor)),
            span: None,
            spans: Spans::new(),
            error: None,
            func,
        }
    }

    /// The module's tables, for types and constants.
    pub fn ctx(&self) -> &'a Context {
        self.ctx
    }

    /// The function, as far as it has been built.
    pub fn func(&self) -> &Function {
        self.func
    }

    /// Says which bytes of the source the next instructions, and any error about them, belong to.
    pub fn set_span(&mut self, span: Range<usize>) {
        self.span = Some(span);
    }

    /// Sets the `!dbg` location of the next instructions.
    pub fn set_location(&mut self, location: Option<Md>) {
        self.location = location;
    }

    /// The parameter at `position`, from 0.
    pub fn param(&mut self, position: usize) -> Value {
        let count = self.func.args().len();
        match self.func.args().nth(position) {
            Some(arg) => arg.into(),
            None => self.refuse(Misuse::UnknownEntity, format!("there is no parameter {position} among {count}")),
        }
    }

    /// Names an instruction or a parameter, for whoever reads the text. Names need not be unique.
    pub fn set_name(&mut self, value: Value, name: &str) {
        let value = self.operand(value);
        if self.func.type_of(self.ctx, value) != Type::VOID {
            self.func.set_name(value, name.as_bytes());
        }
    }

    /// The type of `value`.
    pub fn type_of(&mut self, value: Value) -> Type {
        let value = self.operand(value);
        self.func.type_of(self.ctx, value)
    }

    /// A new variable, which has the type of `initial` and holds it from here on.
    pub fn variable(&mut self, name: &str, initial: Value) -> Variable {
        let ty = self.type_of(initial);
        let variable = self.declare_variable(name, ty);
        self.write(variable, initial);
        variable
    }

    /// A new variable, which is `undef` until it is written.
    pub fn declare_variable(&mut self, name: &str, ty: Type) -> Variable {
        if self.ctx.layout(ty).is_none() {
            self.refuse(Misuse::WrongType, format!("variable '{name}' cannot have type {}", self.show(&[ty])));
        }
        let variable = self.ssa.declare(ty);
        self.variables.push((name.into(), ty));
        // Every search ends here, and so never leaves a fragment for the blocks around it.
        self.ssa.write(variable, self.root, self.ctx.undef(ty).into());
        variable
    }

    /// Assigns to `variable`.
    pub fn write(&mut self, variable: Variable, value: Value) {
        let value = self.operand(value);
        let Some(ty) = self.variable_type(variable) else { return };
        let given = self.func.type_of(self.ctx, value);
        if given != ty {
            let (name, ty, given) = (&self.variables[variable].0, self.show(&[ty]), self.show(&[given]));
            self.refuse(Misuse::WrongType, format!("variable '{name}' has type {ty}, and cannot be given {given}"));
        } else if let Some(block) = self.current {
            self.ssa.write(variable, block, value);
            self.name_after(value, variable);
        }
    }

    /// What `variable` holds here.
    pub fn read(&mut self, variable: Variable) -> Value {
        let Some(ty) = self.variable_type(variable) else { return self.ctx.poison(Type::I1).into() };
        let Some(block) = self.current else { return self.ctx.poison(ty).into() };
        let value = self.ssa.read(self.ctx, self.func, variable, block);
        if matches!(self.func.def(value), Some((_, Op::Phi))) {
            self.name_after(value, variable);
        }
        value
    }

    fn variable_type(&mut self, variable: Variable) -> Option<Type> {
        let ty = self.variables.get(variable).map(|entry| entry.1);
        if ty.is_none() {
            self.refuse(Misuse::UnknownEntity, format!("{variable} belongs to another builder"));
        }
        ty
    }

    fn name_after(&mut self, value: Value, variable: Variable) {
        if value.as_inst().is_some() && self.func.name(value).is_empty() {
            self.func.set_name(value, self.variables[variable].0.as_bytes());
        }
    }

    /// What stands for a value that the front end has kept: a phi may have been replaced since.
    fn operand(&mut self, value: Value) -> Value {
        let exists = match value.kind() {
            ValueKind::Inst(inst) => inst.index() < self.func.inst_capacity(),
            ValueKind::Arg(arg) => arg.index() < self.func.args().len(),
            ValueKind::Block(block) => block.index() < self.func.block_capacity(),
            ValueKind::Const(_) => true,
        };
        if exists {
            self.func.resolve(value)
        } else {
            self.refuse(Misuse::UnknownEntity, format!("{value:?} belongs to another function"))
        }
    }

    fn show(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| type_text(self.ctx, ty)).collect::<Vec<_>>().join(", ")
    }

    /// Keeps the first misuse, and gives a value to carry on with.
    #[cold]
    fn refuse(&mut self, misuse: Misuse, problem: String) -> Value {
        if self.error.is_none() {
            let error = BuildError::in_function(self.ctx, self.func.global(), misuse, &problem);
            self.error = Some(BuildError { span: self.span.clone(), ..error });
        }
        self.ctx.poison(Type::I1).into()
    }
}
