//! The printer. Its text is LLVM's, byte for byte.
//!
//! After one numbering of the module, functions and metadata are printed in parallel, in pieces that are written as
//! soon as all before them are. The whole text is never in memory.

mod attributes;
mod body;
mod constants;
mod globals;
pub(crate) mod keywords;
pub(crate) mod locals;
mod metadata;
pub(crate) mod names;
mod numbering;
pub(crate) mod numbers;
mod sequencer;
mod spellings;
mod writer;

use std::cell::OnceCell;
use std::io;

use cranelift_entity::SecondaryMap;

use self::body::BodyWriter;
use self::locals::Locals;
use self::numbering::Numbering;
use self::sequencer::Sequencer;
use self::spellings::Spellings;
use self::writer::Writer;
use crate::support::parallel::{batches, map_with};
use crate::{Block, ConstKind, Context, Function, Global, GlobalKind, Inst, Md, Module, Symbol, Type, Value};

/// The instructions, or nodes, that a thread takes at a time: about 200 KB of text.
const BATCH_INSTS: usize = 4096;
/// Room for nearly any body, so that a large one is not copied as it grows.
const BYTES_PER_INST: usize = 64;
/// A body with more instructions is written out in parts, of about so many bytes.
const HUGE_INSTS: usize = 1 << 15;
const PART_BYTES: usize = 256 << 10;

/// The module's globals in the order they are printed: variables, aliases, ifuncs and functions.
fn globals_by_kind(ctx: &Context) -> Vec<Global> {
    let mut globals = ctx.globals_in_order();
    globals.sort_by_key(|&global| match ctx.global(global).kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::IFunc(_) => 2,
        GlobalKind::Function(_) => 3,
    });
    globals
}

/// Numbers the module as if it had only these bodies.
fn number(ctx: &Context, globals: &[Global], bodies: &[&Function]) -> Numbering {
    let mut numbering = Numbering::new(ctx, globals, bodies);
    let (unnumbered, mut locals) = (Numbering::default(), Locals::default());
    let mut w = Writer::new(ctx, &unnumbered);
    for func in bodies {
        let labels = func.addressed_blocks().filter(|&(block, _)| func.is_placed(block));
        for (position, (block, label)) in labels.enumerate() {
            if position == 0 {
                locals.number(func);
            }
            BodyWriter { w: &mut w, func, locals: &locals, spellings: &Spellings::default() }.value(block.into());
            numbering.block_labels.insert((func.global(), label), std::mem::take(&mut w.out));
        }
    }
    numbering
}

/// The metadata nodes that the module's text would list. The others are as good as absent.
pub(crate) fn nodes_in_use(module: &Module) -> Vec<Md> {
    let bodies: Vec<&Function> = module.functions.iter().collect();
    Numbering::new(&module.ctx, &globals_by_kind(&module.ctx), &bodies).nodes
}

/// A part of the module's text that one thread prints.
enum Piece<'a> {
    Preamble,
    Functions(&'a [(Global, Option<&'a Function>)]),
    /// The attribute groups and the named metadata.
    Tables,
    Nodes(&'a [Md]),
}

/// Writes the text of `module`, using the threads of the current rayon pool. `out` needs no buffer.
pub fn print_module(module: &Module, out: impl io::Write + Send) -> io::Result<()> {
    let ctx = &module.ctx;
    let globals = globals_by_kind(ctx);
    let mut bodies: SecondaryMap<Global, Option<&Function>> = SecondaryMap::new();
    for func in &module.functions {
        bodies[func.global()] = Some(func);
    }
    let functions = globals.iter().filter(|&&global| ctx.global(global).function().is_some());
    let functions: Vec<_> = functions.map(|&global| (global, bodies[global])).collect();
    let numbering = number(ctx, &globals, &functions.iter().filter_map(|entry| entry.1).collect::<Vec<_>>());

    let mut pieces = vec![Piece::Preamble];
    let weight = |entry: &(Global, Option<&Function>)| 4 + entry.1.map_or(0, Function::inst_capacity);
    pieces.extend(batches(&functions, BATCH_INSTS, weight).into_iter().map(Piece::Functions));
    pieces.push(Piece::Tables);
    pieces.extend(numbering.nodes.chunks(BATCH_INSTS / 2).map(Piece::Nodes));

    let sequencer = Sequencer::new(out);
    let new_state = || (Writer::new(ctx, &numbering), Locals::default(), Spellings::default());
    map_with(&pieces, new_state, |(w, locals, spellings), index, piece| {
        match *piece {
            Piece::Preamble => w.preamble(module, &globals),
            Piece::Functions(functions) => {
                let write_part = |text: &mut Vec<u8>| sequencer.submit_part(index, text);
                functions.iter().for_each(|&entry| function(w, locals, spellings, entry, write_part))
            }
            Piece::Tables => tables(w),
            Piece::Nodes(nodes) => _ = w.join(nodes.iter().copied(), "", Writer::node_definition),
        }
        w.out = sequencer.submit(index, std::mem::take(&mut w.out));
    });
    sequencer.finish()
}

fn function(
    w: &mut Writer,
    locals: &mut Locals,
    spellings: &mut Spellings,
    (global, body): (Global, Option<&Function>),
    write_part: impl Fn(&mut Vec<u8>),
) {
    w.text("\n");
    let Some(func) = body else {
        w.function_header(global, |_, _| {}).text("\n");
        return;
    };
    locals.number(func);
    if func.inst_capacity() <= HUGE_INSTS {
        spellings.fill(w, func, locals);
        w.out.reserve(BYTES_PER_INST * func.inst_capacity());
        return BodyWriter { w, func, locals, spellings }.function(None);
    }
    let mut next_part = w.out.len() + PART_BYTES;
    let mut write_when_full = |_, text: &mut Vec<u8>| {
        if text.len() >= next_part {
            write_part(text);
            next_part = text.len() + PART_BYTES;
        }
    };
    // The spellings of so many values would not stay in the cache.
    BodyWriter { w, func, locals, spellings: &Spellings::default() }.function(Some(&mut write_when_full));
}

fn tables(w: &mut Writer) {
    w.section(w.numbering.attr_groups.iter().copied(), Writer::attr_group);
    w.section(&w.ctx.metadata.named, |w, (name, nodes)| {
        w.metadata_name(name).text(" = !{").join(nodes.iter().copied(), ", ", Writer::md).text("}\n")
    });
    w.text_if(!w.numbering.nodes.is_empty(), "\n");
}

/// Where [`FunctionPrinter::function_with`] offers to add lines.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Place {
    /// After a block's label.
    BlockStart(Block),
    /// Before an instruction, after its debug records.
    Before(Inst),
}

type Annotate<'a> = &'a mut dyn FnMut(Place, &mut Vec<u8>);

/// Prints one function, or parts of it, with the numbers that its values have at this moment.
///
/// As in LLVM, metadata and attribute groups are numbered as if the module had no other body. The first call that
/// needs those numbers costs a walk over the module's globals; [`FunctionPrinter::operand`] seldom does.
pub struct FunctionPrinter<'a> {
    ctx: &'a Context,
    func: &'a Function,
    locals: Locals,
    numbering: OnceCell<Numbering>,
}

impl<'a> FunctionPrinter<'a> {
    /// Numbers the values of `func`, in linear time.
    pub fn new(ctx: &'a Context, func: &'a Function) -> Self {
        let mut locals = Locals::default();
        locals.number(func);
        Self { ctx, func, locals, numbering: OnceCell::new() }
    }

    /// The whole definition, from its `; Function Attrs` comment to the newline after its `}`.
    pub fn function(&self) -> String {
        self.print(self.numbering(), |body| body.function(None))
    }

    /// Like [`FunctionPrinter::function`]. At each place, `annotate` may append whole lines to the text.
    pub fn function_with(&self, mut annotate: impl FnMut(Place, &mut Vec<u8>)) -> String {
        self.print(self.numbering(), |body| body.function(Some(&mut annotate)))
    }

    /// One instruction, indented by two spaces, with no newline: `  %3 = load i32, ptr %p, align 4`.
    pub fn inst(&self, inst: Inst) -> String {
        self.print(self.numbering(), |body| _ = body.inst(inst))
    }

    /// One instruction for a message: on one line, with no metadata or attribute group. It may have been erased.
    pub fn summary(&self, inst: Inst) -> String {
        let text = self.print(&Numbering::default(), |body| _ = body.bare_inst(inst));
        text.lines().map(str::trim_start).collect::<Vec<_>>().join(" ").replace("%<badref> = ", "")
    }

    /// A value or a block as an operand, without its type: `%3`, `@g`, `null`.
    pub fn operand(&self, value: impl Into<Value>) -> String {
        let (value, unnumbered) = (value.into(), Numbering::default());
        let needs_numbers = match self.ctx.const_kind(value) {
            Some(ConstKind::Global(global)) => self.ctx.global(*global).name == Symbol::EMPTY,
            None | Some(ConstKind::Int(_) | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison) => false,
            Some(_) => true,
        };
        self.print(if needs_numbers { self.numbering() } else { &unnumbered }, |body| _ = body.value(value))
    }

    /// A value with its type: `ptr %3`.
    #[doc(hidden)]
    pub fn typed_operand(&self, value: impl Into<Value>) -> String {
        let value = value.into();
        format!("{} {}", type_text(self.ctx, self.func.type_of(self.ctx, value)), self.operand(value))
    }

    fn numbering(&self) -> &Numbering {
        self.numbering.get_or_init(|| number(self.ctx, &globals_by_kind(self.ctx), &[self.func]))
    }

    fn print(&self, numbering: &Numbering, print: impl FnOnce(&mut BodyWriter)) -> String {
        let mut w = Writer::new(self.ctx, numbering);
        print(&mut BodyWriter { w: &mut w, func: self.func, locals: &self.locals, spellings: &Spellings::default() });
        String::from_utf8_lossy(&w.out).into_owned()
    }
}

/// The text of a type.
pub fn type_text(ctx: &Context, ty: Type) -> String {
    String::from_utf8_lossy(&Writer::new(ctx, &Numbering::default()).ty(ty).out).into_owned()
}
