//! The constraints of a module as tab-separated relations, which Soufflé and other Datalog engines read.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use memopt_ir::text::{FunctionPrinter, type_text};
use memopt_ir::{Module, Value};

use super::builder::{self, Order};
use super::constraints::{Extent, Shift, Site};
use super::datalog::{Relations, Slot};
use crate::ModuleFacts;

fn table<T>(rows: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    rows.into_iter().map(|row| line(row) + "\n").collect()
}

/// The input of the points-to analysis: the name of each relation, and its rows with a tab between the columns.
pub fn points_to_relations(module: &Module, facts: &ModuleFacts) -> Vec<(&'static str, String)> {
    let (ctx, (builder, bodies)) = (&module.ctx, builder::build(module, facts, Order::Dropped));
    let (constraints, objects) = (&builder.constraints, &builder.constraints.objects);
    let input = Relations::new(constraints);
    let global_name = |global| ctx.global_name(global).escape_debug().to_string();
    let (mut values, mut sites) = (String::new(), String::from("0\toutside\t-\t-\n"));
    for (object, data) in &objects.data {
        if let Site::Global(global) = data.site {
            _ = writeln!(sites, "{}\tglobal\t-\t{}", object.index(), global_name(global));
        }
    }
    for (func, group) in module.functions.iter().zip(&constraints.groups) {
        let (printer, function) = (FunctionPrinter::new(ctx, func), global_name(func.global()));
        for value in func.args().map(Value::from).chain(func.all_insts().map(Value::from)) {
            if let Some(node) = bodies[func.global()].node(value) {
                _ = writeln!(values, "{}\t{function}\t{}", node.index(), printer.operand(value));
            }
        }
        for object in group.objects.clone() {
            let (kind, value) = match objects.data[EntityRef::new(object)].site {
                Site::Stack(_, value) => ("stack", value),
                Site::Heap(_, value) => ("heap", value),
                Site::Global(_) | Site::Outside => continue,
            };
            _ = writeln!(sites, "{object}\t{kind}\t{function}\t{}", printer.operand(value));
        }
    }
    let slot = |slot: Slot| slot.map_or(-1, |position| position as i64);
    let shift = |shift| if let Shift::Cells(by) = shift { format!("1\t{by}") } else { "0\t0".to_owned() };
    let extent = |at: Extent| format!("{}\t{}", at.first, at.last);
    let cells =
        objects.data.keys().flat_map(|object| objects.all_cells(object).enumerate().map(move |cell| (object, cell)));
    let functions = objects.data.iter().filter_map(|(object, data)| Some((object, data.signature.as_ref()?.ty)));
    vec![
        ("address_of", table(input.address_of, |(to, object)| format!("{}\t{}", to.index(), object.index()))),
        ("copy", table(input.copy, |(to, from, by)| format!("{}\t{}\t{}", to.index(), from.index(), shift(by)))),
        ("load", table(input.load, |(to, pointer, at)| format!("{}\t{}\t{}", to.index(), pointer.index(), extent(at)))),
        (
            "store",
            table(input.store, |(pointer, at, from)| format!("{}\t{}\t{}", pointer.index(), extent(at), from.index())),
        ),
        ("call", table(input.call, |(site, callee, ty)| format!("{site}\t{}\t{}", callee.index(), type_text(ctx, ty)))),
        ("actual", table(input.actual, |(site, at, node)| format!("{site}\t{}\t{}", slot(at), node.index()))),
        ("function", table(functions, |(object, ty)| format!("{}\t{}", object.index(), type_text(ctx, ty)))),
        (
            "formal",
            table(input.formal, |(object, at, node)| format!("{}\t{}\t{}", object.index(), slot(at), node.index())),
        ),
        ("cell", table(cells, |(object, (nth, node))| format!("{}\t{nth}\t{}", object.index(), node.index()))),
        ("object", sites),
        ("value", values),
    ]
}
