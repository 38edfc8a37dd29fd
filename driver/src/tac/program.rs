//! The module's side of lowering: global arrays, the functions' signatures, and the listing as a function.

use memopt_ir::build::{FunctionEffects, Spans};
use memopt_ir::{Global, MemoryEffects, MemoryKind, ModRef, Module, SideTable, Type};
use memopt_passes::RunOptions;
use rustc_hash::FxHashMap;

use super::outline::{Outline, Usage};
use super::syntax::{Action, Body, Kind, Name, Param, Program};
use super::{Mistake, body};

/// `print` and the code generator call these, and must reach the C library's.
const RESERVED: [&str; 4] = ["printf", "memset", "memcpy", "memmove"];

/// The names that every function can see.
#[derive(Default)]
pub struct Globals<'s> {
    pub arrays: FxHashMap<&'s str, Global>,
    pub functions: FxHashMap<&'s str, Global>,
    /// `printf` and its format, if the program prints.
    pub printer: Option<(Global, Global)>,
}

pub fn lower(program: &Program, module: &mut Module) -> Result<SideTable<Global, Spans>, Mistake> {
    let globals = declare_all(program, module)?;
    let (mut spans, mut has_slots) = (SideTable::new(), false);
    let mut define = |module: &mut Module, function, params: &[Param], body: &Body, outline: &Outline| {
        has_slots |= outline.needs_slots();
        let built = module.try_define(function, |builder| body::lower(builder, &globals, params, body, outline));
        built.map(|built| _ = spans.insert(function, built))
    };
    for func in &program.functions {
        define(module, globals.functions[func.name.text], &func.params, &func.body, &Outline::new(&func.body)?)?;
    }
    if let Some(first) = program.listing.statements.first() {
        let outline = Outline::new(&program.listing)?;
        let params = find_listing_params(program, &globals, &outline)?;
        let is_main = params.is_empty() && module.ctx.find_global(b"main").is_none();
        let name = Name { text: if is_main { "main" } else { "listing" }, offset: first.span.start };
        let function = declare(module, name, &params)?;
        define(module, function, &params, &program.listing, &outline)?;
    }
    // A program with a `main` is complete. Nothing else calls into it, and its names must not displace the C library's.
    if let Some(main) = module.function("main").map(|func| func.global()) {
        let others = globals.arrays.values().chain(globals.functions.values()).filter(|&&global| global != main);
        others.for_each(|&global| module.make_internal(global));
    }
    if has_slots {
        promote_slots(module)?;
    }
    Ok(spans)
}

fn declare_all<'s>(program: &Program<'s>, module: &mut Module) -> Result<Globals<'s>, Mistake> {
    let mut globals = Globals::default();
    for array in &program.arrays {
        check_is_free(module, array.name)?;
        let zeros = module.ctx.zero(module.ctx.array_type(Type::I64, array.length));
        globals.arrays.insert(array.name.text, module.add_variable(array.name.text, zeros)?);
    }
    for func in &program.functions {
        globals.functions.insert(func.name.text, declare(module, func.name, &func.params)?);
    }
    let bodies = program.functions.iter().map(|func| &func.body).chain([&program.listing]);
    if bodies.flat_map(|body| &body.statements).any(|statement| matches!(statement.action, Action::Print(_))) {
        let printf = module.declare("printf", module.ctx.variadic_signature(Type::I32, &[Type::PTR]))?;
        // With this one format it reads only the format, and so never stands between a store and a load of an array.
        let memory = MemoryEffects::only(MemoryKind::Argument, ModRef::REF)
            .with(MemoryKind::Inaccessible, ModRef::BOTH)
            .with(MemoryKind::Errno, ModRef::MOD);
        module.describe(printf, &FunctionEffects::touches(memory).may_not_return())?;
        globals.printer = Some((printf, module.add_string("%lld\n")));
    }
    Ok(globals)
}

fn declare(module: &mut Module, name: Name, params: &[Param]) -> Result<Global, Mistake> {
    check_is_free(module, name)?;
    if let ("main", [first, ..]) = (name.text, params) {
        return Err(Mistake::at(first.name.offset, "'main' takes no parameters"));
    }
    let params: Vec<Type> = params.iter().map(|param| body::type_of(param.kind)).collect();
    let result = if name.text == "main" { Type::I32 } else { Type::I64 };
    Ok(module.declare(name.text, module.ctx.signature(result, &params))?)
}

fn check_is_free(module: &Module, Name { text, offset }: Name) -> Result<(), Mistake> {
    if RESERVED.contains(&text) {
        Err(Mistake::at(offset, format!("the name '{text}' belongs to the C library")))
    } else if module.ctx.find_global(text.as_bytes()).is_some() {
        Err(Mistake::at(offset, format!("there is already a function or an array called '{text}'")))
    } else {
        Ok(())
    }
}

/// The names that the listing never assigns, and those whose first value it may use.
///
/// SSA construction answers the second question: the listing is built once with every candidate as a parameter.
fn find_listing_params<'s>(
    program: &Program<'s>,
    globals: &Globals,
    outline: &Outline<'s>,
) -> Result<Vec<Param<'s>>, Mistake> {
    let is_candidate =
        |usage: &&Usage| (usage.is_indexed || usage.crosses_blocks) && !globals.arrays.contains_key(usage.first.text);
    let as_param = |usage: &Usage<'s>| Param {
        name: usage.first,
        kind: if usage.is_indexed { Kind::Array } else { Kind::Number },
    };
    let mut params: Vec<Param> = outline.names.values().filter(is_candidate).map(as_param).collect();
    let is_assigned = |param: &Param| outline.names[param.name.text].is_assigned();
    if params.iter().any(is_assigned) {
        let mut trial = Module::default();
        let globals = declare_all(program, &mut trial)?;
        let function = declare(&mut trial, Name { text: "trial listing", offset: 0 }, &params)?;
        trial.try_define(function, |builder| body::lower(builder, &globals, &params, &program.listing, outline))?;
        if outline.needs_slots() {
            promote_slots(&mut trial)?;
        }
        let func = &trial.functions[0];
        let mut args = func.args();
        params.retain(|param| args.next().is_some_and(|arg| func.is_used(arg)) || !is_assigned(param));
    }
    Ok(params)
}

fn promote_slots(module: &mut Module) -> Result<(), Mistake> {
    let pipeline = "mem2reg".parse().expect("mem2reg is a pass");
    let outcome = memopt_passes::run(module, &pipeline, &RunOptions::default(), None);
    outcome.map(drop).map_err(|fault| Mistake::at(0, fault.to_string()))
}
