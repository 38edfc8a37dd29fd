//! `print<points-to>`, `print<escape>` and `print<shape>`.

use std::cell::OnceCell;
use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Global, Module, Op, Type, Value};
use memopt_memssa::{EscapeAnalysis, EscapeLevel, Pointee, Shape, Site, Solver, View};
use rustc_hash::FxHashMap;

use crate::pass::Action;
use crate::{ModuleUnit, PassInfo};

pub(crate) static PASS: PassInfo =
    PassInfo::new("print<points-to>", "Prints what each pointer may point to", Action::Module(print_sets));
pub(crate) static ESCAPE_PASS: PassInfo = PassInfo::new(
    "print<escape>",
    "Prints how far each stack slot and allocation is known",
    Action::Module(print_escapes),
);

pub(crate) static SHAPE_PASS: PassInfo = PassInfo::new(
    "print<shape>",
    "Prints the shape of the structure that each pointer leads to",
    Action::Module(print_shapes),
);

/// A larger set fills several lines, so it is spelled out once and named.
const MAX_REPEATED_POINTEES: usize = 16;

/// Names objects as `@global`, or as `@function:%value` after the value that makes them.
struct Namer<'a> {
    module: &'a Module,
    places: SecondaryMap<Global, usize>,
    printers: Vec<OnceCell<FunctionPrinter<'a>>>,
}

impl<'a> Namer<'a> {
    fn new(module: &'a Module) -> Self {
        let mut places = SecondaryMap::new();
        module.functions.iter().enumerate().for_each(|(place, func)| places[func.global()] = place);
        Self { module, places, printers: module.functions.iter().map(|_| OnceCell::new()).collect() }
    }

    fn operand(&self, function: Global, value: Value) -> String {
        let place = self.places[function];
        self.printers[place]
            .get_or_init(|| FunctionPrinter::new(&self.module.ctx, &self.module.functions[place]))
            .operand(value)
    }

    fn site(&self, site: Site) -> String {
        let global = |global| self.operand(global, self.module.ctx.global_address(global).into());
        match site {
            Site::Global(named) => global(named),
            Site::Stack(function, value) | Site::Heap(function, value) => {
                format!("{}:{}", global(function), self.operand(function, value))
            }
            _ => "outside".to_owned(),
        }
    }

    fn pointee(&self, pointee: &Pointee) -> String {
        self.site(pointee.site) + &pointee.offset.map(|offset| format!("{offset:+}")).unwrap_or_default()
    }
}

fn reachable_insts<'a>(view: &'a View) -> impl Iterator<Item = memopt_ir::Inst> + 'a {
    view.func.all_insts().filter(|&inst| view.flow.cfg.is_reachable(view.func.block_of(inst)))
}

fn print_sets(unit: &mut ModuleUnit) {
    crate::analysis::require::any_points_to(unit);
    let (sets, namer) = (unit.facts.points_to().expect("they have just been computed"), Namer::new(unit.module));
    let mut text = format!("Points-to sets by {}\n", sets.solver().name());
    let is_defined =
        |site: &Site| !matches!(*site, Site::Global(global) if unit.module.ctx.global(global).is_declaration());
    if !unit.module.functions.is_empty() {
        _ = writeln!(
            text,
            "Escaped: {{{}}}",
            sets.escaped().filter(is_defined).map(|site| namer.site(site)).collect::<Vec<_>>().join(", ")
        );
    }
    let mut large_sets = FxHashMap::default();
    super::for_each_function(unit.module, unit.facts, |name, view, printer| {
        _ = writeln!(text, "Function: {name}");
        let values = view.func.args().map(Value::from).chain(reachable_insts(view).map(Value::from));
        for pointer in values.filter(|&value| view.func.type_of(view.ctx, value) == Type::PTR) {
            let Some((key, size)) = sets.set_key(view, pointer) else { continue };
            let pointer_name = printer.operand(pointer);
            if let Some(number) = large_sets.get(&key) {
                _ = writeln!(text, "  {pointer_name} -> set{number}");
                continue;
            }
            let pointees = sets.pointees(view, pointer).unwrap_or_default();
            let names: Vec<String> = pointees.iter().map(|pointee| namer.pointee(pointee)).collect();
            let mut label = String::new();
            if size > MAX_REPEATED_POINTEES {
                label = format!("set{} = ", large_sets.len());
                large_sets.insert(key, large_sets.len());
            }
            _ = writeln!(text, "  {pointer_name} -> {label}{{{}}}", names.join(", "));
        }
    });
    drop(namer);
    unit.print(&text);
}

fn print_escapes(unit: &mut ModuleUnit) {
    crate::analysis::require::any_points_to(unit);
    let mut text = String::new();
    super::for_each_function(unit.module, unit.facts, |name, view, printer| {
        _ = writeln!(text, "Escape analysis for function: {name}");
        let escapes = EscapeAnalysis::new(*view);
        let is_site = |&inst: &memopt_ir::Inst| {
            matches!(view.func.op(inst), Op::Alloca { .. }) || view.effects().allocation(inst).is_some()
        };
        for site in reachable_insts(view).filter(is_site) {
            let level = match escapes.level(site) {
                EscapeLevel::None => "does not escape",
                EscapeLevel::Caller => "escapes to the caller",
                EscapeLevel::Global => "escapes globally",
            };
            _ = writeln!(text, "  {}: {level}", printer.operand(site));
        }
    });
    unit.print(&text);
}

fn print_shapes(unit: &mut ModuleUnit) {
    if !unit.facts.has_solved(Solver::Shape) {
        crate::analysis::require::solve(unit, Solver::Shape);
    }
    let mut text = String::new();
    super::for_each_function(unit.module, unit.facts, |name, view, printer| {
        _ = writeln!(text, "Shapes for function: {name}");
        let values = view.func.args().map(Value::from).chain(reachable_insts(view).map(Value::from));
        let is_base =
            |&value: &Value| view.func.type_of(view.ctx, value) == Type::PTR && view.address(value).base == value;
        for pointer in values.filter(is_base) {
            let shape = match unit.facts.snapshots().find_map(|sets| sets.shape(view, pointer)) {
                Some(Shape::Null) => "null",
                Some(Shape::Acyclic) => "acyclic and unshared",
                Some(Shape::MaybeCyclic) => "unshared, may be cyclic",
                Some(Shape::MaybeShared) => "may be shared or cyclic",
                _ => "unknown",
            };
            _ = writeln!(text, "  {}: {shape}", printer.operand(pointer));
        }
    });
    unit.print(&text);
}
