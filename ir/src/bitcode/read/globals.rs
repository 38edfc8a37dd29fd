//! Global variables, functions, aliases, ifuncs and comdats. They are the module's first values.

use rustc_hash::FxHashSet;

use super::constants::{ValueEntry, constant_at};
use super::limits::Allowance;
use super::outline::Outline;
use super::types::ADDRESS_SPACE_BITS;
use super::{Definition, Tables};
use crate::bitcode::error::{Result, fail};
use crate::bitcode::format::codes::{BlockId, ModuleCode};
use crate::bitcode::format::fields::{
    CODE_MODELS, COMDAT_KINDS, DLL_STORAGES, LINKAGES, SANITIZERS, TLS_MODELS, UNNAMED_ADDRS, VISIBILITIES,
    decode_align, variable,
};
use crate::bitcode::stream::Record;
use crate::parse::upgrade::{self, CallUpgrade};
use crate::{
    Align, AttrList, AttrSet, Comdat, Const, Context, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Md,
    MdKind, Symbol, Type, Variable, Visibility,
};

/// How many fields LLVM 22 gives a variable. A plain one is written without the last twelve, which are then zero.
const VARIABLE_FIELDS: usize = 20;

/// A function whose calls need more than its address.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    /// An intrinsic that is declared with this older type. Its address is that of the current declaration.
    Upgraded(Type, CallUpgrade),
    /// `llvm.dbg.*`, which debug records have replaced. It has no address.
    DebugIntrinsic,
}

/// A global as its record has it. The constants that it names come later in the file, so they are numbers for now.
struct Declared {
    data: GlobalData,
    /// A variable's initializer; an alias's or ifunc's target; a function's prologue, prefix and personality.
    operands: [Option<u64>; 3],
    offset: usize,
}

/// A global that is in the context, and still lacks its constants.
struct Added {
    global: Global,
    operands: [Option<u64>; 3],
    offset: usize,
}

pub(super) struct Globals {
    added: Vec<Added>,
    /// The functions that have bodies, in the order of those.
    defined: Vec<Global>,
}

impl Globals {
    /// Adds the globals to the context and to the table of values.
    pub fn declare(
        ctx: &mut Context,
        outline: &Outline,
        strings: &[u8],
        tables: &mut Tables,
        allowance: &mut Allowance,
    ) -> Result<Self> {
        let (sections, collectors, comdats, comdat_names) = Default::default();
        let reader = RecordReader { ctx, tables, strings, allowance, sections, collectors, comdats, comdat_names };
        let mut declared: Vec<(u32, Declared)> = (0..).zip(reader.read(outline)?).collect();
        tables.values = vec![ValueEntry::UNUSABLE; declared.len()];
        // The order of the text, so that a module has the same indices whichever form it is read from.
        declared.sort_by_key(|(_, declared)| match declared.data.kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias(_) => 1,
            GlobalKind::IFunc(_) => 2,
            GlobalKind::Function(_) => 3,
        });
        let (mut globals, mut upgraded) = (Self { added: Vec::new(), defined: Vec::new() }, Vec::new());
        for (number, Declared { mut data, operands, offset }) in declared {
            let name = ctx.symbol(data.name);
            if name.starts_with(b"llvm.") && data.function().is_some_and(|decl| !decl.is_defined) {
                if name.starts_with(b"llvm.dbg.") {
                    tables.callees.insert(number, Callee::DebugIntrinsic);
                    continue;
                }
                if let Ok(current) = upgrade::intrinsic(ctx, name, data.value_type)
                    && (current.name != name || current.signature != data.value_type)
                {
                    upgraded.push((number, data.value_type, current));
                    continue;
                }
                upgrade::take_attrs_from_table(ctx, &mut data);
            }
            if !name.is_empty() && ctx.find_global(name).is_some() {
                return fail(offset, format!("redefinition of '@{}'", name.escape_ascii()));
            }
            let is_defined = data.function().is_some_and(|decl| decl.is_defined);
            let global = ctx.add_global(data);
            tables.values[number as usize] = ValueEntry::constant(ctx, ctx.global_address(global));
            globals.added.push(Added { global, operands, offset });
            globals.defined.extend(is_defined.then_some(global));
        }
        for (number, old_type, current) in upgraded {
            let global = match ctx.find_global(&current.name) {
                Some(global) => global,
                None => ctx.add_global(ctx.intrinsic_declaration(&current.name, current.signature)),
            };
            tables.values[number as usize] = ValueEntry::constant(ctx, ctx.global_address(global));
            tables.callees.extend(current.upgrade.map(|upgrade| (number, Callee::Upgraded(old_type, upgrade))));
        }
        Ok(globals)
    }

    /// Fills in the constants that the records named.
    pub fn set_operands(&self, ctx: &mut Context, values: &[ValueEntry]) -> Result<()> {
        for &Added { global, operands, offset } in &self.added {
            let [first, second, third] =
                operands.map(|number| number.map(|number| constant_at(values, number, offset)));
            let (first, second, third) = (first.transpose()?, second.transpose()?, third.transpose()?);
            let address_space = first.and_then(|target| ctx.address_space(ctx.constant(target).ty));
            let data = ctx.global_mut(global);
            match (&mut data.kind, first) {
                (GlobalKind::Variable(variable), _) => variable.initializer = first,
                (GlobalKind::Function(decl), _) => {
                    (decl.prologue, decl.prefix, decl.personality) = (first, second, third)
                }
                (GlobalKind::Alias(target) | GlobalKind::IFunc(target), Some(first))
                    if address_space == Some(data.address_space) =>
                {
                    *target = first
                }
                _ => return fail(offset, "an alias or ifunc stands for a pointer into its own address space"),
            }
        }
        Ok(())
    }

    pub fn pair_with_bodies<'a>(&self, outline: &Outline<'a>) -> Result<Vec<Definition<'a>>> {
        let (wanted, found) = (self.defined.len(), outline.blocks(BlockId::Function).count());
        if wanted != found {
            return fail(outline.offset, format!("this module defines {wanted} functions, but has {found} bodies"));
        }
        let pairs = self.defined.iter().zip(outline.blocks(BlockId::Function));
        Ok(pairs.map(|(&global, extent)| Definition { global, extent }).collect())
    }

    /// Passes a module flag on to the globals, once the metadata has been read.
    pub fn set_interposition(&self, ctx: &mut Context) {
        if ctx.has_semantic_interposition() {
            self.added.iter().for_each(|added| ctx.global_mut(added.global).semantic_interposition = true);
        }
    }
}

/// Adds to the attachments of `global`, among which a kind may repeat.
pub(super) fn attach(ctx: &mut Context, global: Global, entries: Vec<(MdKind, Md)>) {
    if !entries.is_empty() {
        let mut all = [ctx.attachments(ctx.global(global).metadata), &entries].concat();
        all.sort_by_key(|entry| entry.0);
        ctx.global_mut(global).metadata = ctx.intern_attachments(&all);
    }
}

struct RecordReader<'a> {
    ctx: &'a Context,
    tables: &'a Tables,
    strings: &'a [u8],
    allowance: &'a mut Allowance,
    sections: Vec<Symbol>,
    collectors: Vec<Symbol>,
    comdats: Vec<Comdat>,
    comdat_names: FxHashSet<Symbol>,
}

impl RecordReader<'_> {
    fn read(mut self, outline: &Outline) -> Result<Vec<Declared>> {
        let mut globals = Vec::new();
        for (code, mut record) in outline.records() {
            let record = &mut record;
            match code {
                ModuleCode::SectionName => self.sections.push(self.ctx.intern_symbol(&record.text()?)),
                ModuleCode::GcName => self.collectors.push(self.ctx.intern_symbol(&record.text()?)),
                ModuleCode::Comdat => self.comdat(record)?,
                ModuleCode::Variable => globals.push(self.variable(record)?),
                ModuleCode::Function => globals.push(self.function(record)?),
                ModuleCode::Alias | ModuleCode::IFunc => globals.push(self.alias(code, record)?),
                // The outline has read the target. The offset and the hash describe this very file.
                _ => continue,
            }
            record.finish()?;
        }
        Ok(globals)
    }

    /// An offset into the string table, and a length.
    fn name(&mut self, record: &mut Record) -> Result<Symbol> {
        let (start, length) = (record.u32()? as usize, record.u32()? as usize);
        let Some(name) = self.strings.get(start..).and_then(|rest| rest.get(..length)) else {
            return record.fail("this name is outside the string table");
        };
        self.allowance.spend(length, record)?;
        if name.contains(&0) { record.fail("a name cannot hold a null byte") } else { Ok(self.ctx.intern_symbol(name)) }
    }

    fn comdat(&mut self, record: &mut Record) -> Result<()> {
        let name = self.name(record)?;
        if !self.comdat_names.insert(name) {
            return record.fail("two comdats have the same name");
        }
        match record.pick_optional(COMDAT_KINDS, "kind of comdat")? {
            Some(kind) => self.comdats.push(Comdat { name, kind }),
            None => return record.unknown("kind of comdat", 0),
        }
        Ok(())
    }

    /// The name and the type, on an otherwise blank global.
    fn head(&mut self, record: &mut Record) -> Result<GlobalData> {
        let (name, ty) = (self.name(record)?, record.pick(&self.tables.types, "type")?);
        if ty == Type::VOID {
            return record.fail("a global cannot have type 'void'");
        }
        Ok(GlobalData::new(name, ty, GlobalKind::Variable(Variable::default())))
    }

    fn variable(&mut self, record: &mut Record) -> Result<Declared> {
        let mut padded = [0; VARIABLE_FIELDS];
        let given = record.take(record.fields.len().min(VARIABLE_FIELDS) as u64)?;
        padded[..given.len()].copy_from_slice(given);
        let record = &mut Record { fields: &padded, ..*record };

        let (mut data, mut variable) = (self.head(record)?, Variable::default());
        let packed = u64::from(record.bits(variable::ADDRESS_SPACE_SHIFT + ADDRESS_SPACE_BITS)?);
        if packed & variable::EXPLICIT_TYPE == 0 {
            return record.fail("typed pointers are not supported in bitcode");
        }
        variable.is_constant = packed & variable::CONSTANT != 0;
        data.address_space = (packed >> variable::ADDRESS_SPACE_SHIFT) as u32;
        let initializer = record.u64()?.checked_sub(1);
        data.linkage = linkage(record)?;
        data.align = align(record)?;
        data.section = record.pick_optional(&self.sections, "section")?.unwrap_or(Symbol::EMPTY);
        data.visibility = record.pick(VISIBILITIES, "visibility")?;
        data.thread_local = record.pick_optional(TLS_MODELS, "thread-local model")?;
        data.unnamed_addr = record.pick(UNNAMED_ADDRS, "kind of 'unnamed_addr'")?;
        variable.externally_initialized = record.bool()?;
        data.dll_storage = record.pick_optional(DLL_STORAGES, "DLL storage class")?;
        data.comdat = record.pick_optional(&self.comdats, "comdat")?;
        let attrs = self.ctx.attr_list(self.attr_list(record)?);
        if attrs.result != AttrSet::EMPTY || !attrs.params.is_empty() {
            return record.fail("a variable has no result or parameters to have attributes");
        }
        variable.attrs = attrs.function;
        data.dso_local = record.bool()?;
        data.partition = self.name(record)?;
        let sanitizers = record.bits(SANITIZERS.len() as u32)?;
        let present = SANITIZERS.iter().enumerate().filter(|&(bit, _)| sanitizers >> bit & 1 != 0);
        variable.sanitizers = present.map(|(_, &sanitizer)| sanitizer).collect();
        variable.code_model = record.pick_optional(CODE_MODELS, "code model")?.map(|name| self.ctx.intern_symbol(name));
        data.kind = GlobalKind::Variable(variable);
        finish(data, [initializer, None, None], record)
    }

    fn function(&mut self, record: &mut Record) -> Result<Declared> {
        let (mut data, mut decl) = (self.head(record)?, FunctionDecl::default());
        let Some(signature) = self.ctx.function_type(data.value_type) else {
            return record.fail("a function must have a function type");
        };
        self.allowance.spend(signature.params.len(), record)?;
        decl.calling_convention = record.bits(10)?;
        decl.is_defined = !record.bool()?;
        data.linkage = linkage(record)?;
        decl.attrs = self.attr_list(record)?;
        if self.ctx.attr_list(decl.attrs).params.len() > signature.params.len() {
            return record.fail("this function has attributes for more parameters than it takes");
        }
        data.align = align(record)?;
        data.section = record.pick_optional(&self.sections, "section")?.unwrap_or(Symbol::EMPTY);
        data.visibility = record.pick(VISIBILITIES, "visibility")?;
        decl.gc = record.pick_optional(&self.collectors, "garbage collector")?;
        data.unnamed_addr = record.pick(UNNAMED_ADDRS, "kind of 'unnamed_addr'")?;
        let prologue = record.u64()?.checked_sub(1);
        data.dll_storage = record.pick_optional(DLL_STORAGES, "DLL storage class")?;
        data.comdat = record.pick_optional(&self.comdats, "comdat")?;
        let (prefix, personality) = (record.u64()?.checked_sub(1), record.u64()?.checked_sub(1));
        data.dso_local = record.bool()?;
        data.address_space = record.bits(ADDRESS_SPACE_BITS)?;
        data.partition = self.name(record)?;
        data.kind = GlobalKind::Function(decl);
        finish(data, [prologue, prefix, personality], record)
    }

    fn alias(&mut self, code: ModuleCode, record: &mut Record) -> Result<Declared> {
        let mut data = self.head(record)?;
        data.address_space = record.bits(ADDRESS_SPACE_BITS)?;
        let target = record.u64()?;
        data.linkage = linkage(record)?;
        data.visibility = record.pick(VISIBILITIES, "visibility")?;
        // `set_operands` puts the target in the place of `false`.
        data.kind = GlobalKind::IFunc(Const::FALSE);
        if code == ModuleCode::Alias {
            data.kind = GlobalKind::Alias(Const::FALSE);
            data.dll_storage = record.pick_optional(DLL_STORAGES, "DLL storage class")?;
            data.thread_local = record.pick_optional(TLS_MODELS, "thread-local model")?;
            data.unnamed_addr = record.pick(UNNAMED_ADDRS, "kind of 'unnamed_addr'")?;
        }
        data.dso_local = record.bool()?;
        data.partition = self.name(record)?;
        finish(data, [Some(target), None, None], record)
    }

    fn attr_list(&self, record: &mut Record) -> Result<AttrList> {
        Ok(record.pick_optional(&self.tables.attr_lists, "list of attributes")?.unwrap_or_default())
    }
}

fn linkage(record: &mut Record) -> Result<Linkage> {
    record.pick(LINKAGES, "linkage")?.map_or_else(|| record.fail("this linkage is no longer supported"), Ok)
}

fn align(record: &mut Record) -> Result<Option<Align>> {
    match record.u64()? {
        0 => Ok(None),
        field => decode_align(field).map_or_else(|| record.unknown("alignment", field), |align| Ok(Some(align))),
    }
}

fn finish(mut data: GlobalData, operands: [Option<u64>; 3], record: &Record) -> Result<Declared> {
    if data.linkage.is_local() && (data.visibility != Visibility::Default || data.dll_storage.is_some()) {
        return record.fail("a global with local linkage has no visibility or DLL storage class");
    }
    data.dso_local |= data.is_implicitly_dso_local();
    Ok(Declared { data, operands, offset: record.offset })
}
