//! The module's own records: its target, its comdats and its globals.

use std::io;

use rustc_hash::FxHashMap;

use super::numbering::{Numbering, OrderedSet, place, variable_attrs};
use super::{attributes, unsupported};
use crate::bitcode::format::codes::ModuleCode;
use crate::bitcode::format::fields::{
    CODE_MODELS, COMDAT_KINDS, DLL_STORAGES, LINKAGES, SANITIZERS, TLS_MODELS, UNNAMED_ADDRS, VISIBILITIES,
    encode_align, number_in, optional_number_in, variable,
};
use crate::bitcode::stream::Writer;
use crate::{
    Comdat, Const, Context, FunctionDecl, Global, GlobalData, GlobalKind, Module, Symbol, UnnamedAddr, Variable,
};

/// The module's globals in the order they are written: variables, functions, aliases and ifuncs.
pub(super) fn in_order(ctx: &Context) -> Vec<Global> {
    let mut globals = ctx.globals_in_order();
    globals.sort_by_key(|&global| match ctx.global(global).kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Function(_) => 1,
        GlobalKind::Alias(_) => 2,
        GlobalKind::IFunc(_) => 3,
    });
    globals
}

/// Refuses what text can say of a global, and bitcode cannot.
pub(super) fn check(ctx: &Context, global: Global) -> io::Result<()> {
    let data = ctx.global(global);
    match &data.kind {
        GlobalKind::Variable(variable) => attributes::check(ctx, variable_attrs(ctx, variable.attrs)),
        GlobalKind::Function(decl) => attributes::check(ctx, decl.attrs),
        GlobalKind::IFunc(_)
            if data.is_thread_local() || data.dll_storage.is_some() || data.unnamed_addr != UnnamedAddr::None =>
        {
            let name = ctx.symbol(data.name).escape_ascii();
            unsupported(format!("'thread_local', 'unnamed_addr' or a DLL storage class on the ifunc '@{name}'"))
        }
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => Ok(()),
    }
}

/// Returns the string table.
pub(super) fn write(w: &mut Writer, module: &Module, globals: &[Global], numbering: &Numbering) -> Vec<u8> {
    let ctx = &module.ctx;
    for (code, text) in [
        (ModuleCode::Triple, ctx.triple()),
        (ModuleCode::DataLayout, module.data_layout_text.as_bytes()),
        (ModuleCode::Assembly, &module.assembly),
        (ModuleCode::SourceFilename, &module.source_filename),
    ] {
        w.text(text).record(code);
    }
    let all = || globals.iter().map(|&global| ctx.global(global));
    let mut writer = GlobalWriter {
        w,
        ctx,
        numbering,
        sections: all().map(|data| data.section).filter(|&section| section != Symbol::EMPTY).collect(),
        collectors: all().filter_map(|data| data.function()?.gc).collect(),
        comdats: all().filter_map(|data| data.comdat).collect(),
        strings: Vec::new(),
        string_offsets: FxHashMap::default(),
    };
    writer.tables();
    all().for_each(|data| writer.global(data));
    writer.strings
}

struct GlobalWriter<'a, 'w> {
    w: &'a mut Writer<'w>,
    ctx: &'a Context,
    numbering: &'a Numbering,
    sections: OrderedSet<Symbol>,
    collectors: OrderedSet<Symbol>,
    comdats: OrderedSet<Comdat>,
    strings: Vec<u8>,
    /// A comdat usually has the name of a global, and the two share its bytes.
    string_offsets: FxHashMap<Symbol, usize>,
}

/// One more than the place of `item`, or 0 for none.
fn optional_place<T: std::hash::Hash + Eq>(set: &OrderedSet<T>, item: Option<T>) -> u64 {
    item.map_or(0, |item| 1 + place(set, item))
}

impl GlobalWriter<'_, '_> {
    fn tables(&mut self) {
        for (code, names) in [(ModuleCode::SectionName, &self.sections), (ModuleCode::GcName, &self.collectors)] {
            names.iter().for_each(|&name| self.w.text(self.ctx.symbol(name)).record(code));
        }
        for index in 0..self.comdats.len() {
            let Comdat { name, kind } = self.comdats[index];
            self.name(name);
            self.w.push(optional_number_in(COMDAT_KINDS, Some(kind))).record(ModuleCode::Comdat);
        }
    }

    /// Adds the name's offset in the string table, and its length.
    fn name(&mut self, name: Symbol) {
        let bytes = self.ctx.symbol(name);
        let offset = *self.string_offsets.entry(name).or_insert_with(|| {
            self.strings.extend_from_slice(bytes);
            self.strings.len() - bytes.len()
        });
        self.w.push(offset as u64).push(bytes.len() as u64);
    }

    fn optional_constant(&self, constant: Option<Const>) -> u64 {
        constant.map_or(0, |constant| 1 + self.numbering.values.number(constant))
    }

    fn section(&self, data: &GlobalData) -> u64 {
        optional_place(&self.sections, (data.section != Symbol::EMPTY).then_some(data.section))
    }

    fn global(&mut self, data: &GlobalData) {
        self.name(data.name);
        self.w.push(self.numbering.ty(data.value_type));
        match &data.kind {
            GlobalKind::Variable(variable) => self.variable(data, variable),
            GlobalKind::Function(decl) => self.function(data, decl),
            GlobalKind::Alias(target) => self.alias(ModuleCode::Alias, data, *target),
            GlobalKind::IFunc(resolver) => self.alias(ModuleCode::IFunc, data, *resolver),
        }
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) {
        let constness = if variable.is_constant { variable::CONSTANT } else { 0 };
        self.w.extend([
            u64::from(data.address_space) << variable::ADDRESS_SPACE_SHIFT | variable::EXPLICIT_TYPE | constness,
            self.optional_constant(variable.initializer),
            number_in(LINKAGES, Some(data.linkage)),
            data.align.map_or(0, encode_align),
            self.section(data),
            number_in(VISIBILITIES, data.visibility),
            optional_number_in(TLS_MODELS, data.thread_local),
            number_in(UNNAMED_ADDRS, data.unnamed_addr),
            variable.externally_initialized.into(),
            optional_number_in(DLL_STORAGES, data.dll_storage),
            optional_place(&self.comdats, data.comdat),
            self.numbering.attr_list(variable_attrs(self.ctx, variable.attrs)),
            data.dso_local.into(),
        ]);
        self.name(data.partition);
        let sanitizers: u64 = variable.sanitizers.iter().map(|&sanitizer| 1 << number_in(SANITIZERS, sanitizer)).sum();
        let code_model = optional_number_in(CODE_MODELS, variable.code_model.map(|model| self.ctx.symbol(model)));
        self.w.push(sanitizers).push(code_model).record(ModuleCode::Variable);
    }

    fn function(&mut self, data: &GlobalData, decl: &FunctionDecl) {
        self.w.extend([
            decl.calling_convention.into(),
            (!decl.is_defined).into(),
            number_in(LINKAGES, Some(data.linkage)),
            self.numbering.attr_list(decl.attrs),
            data.align.map_or(0, encode_align),
            self.section(data),
            number_in(VISIBILITIES, data.visibility),
            optional_place(&self.collectors, decl.gc),
            number_in(UNNAMED_ADDRS, data.unnamed_addr),
            self.optional_constant(decl.prologue),
            optional_number_in(DLL_STORAGES, data.dll_storage),
            optional_place(&self.comdats, data.comdat),
            self.optional_constant(decl.prefix),
            self.optional_constant(decl.personality),
            data.dso_local.into(),
            data.address_space.into(),
        ]);
        self.name(data.partition);
        self.w.record(ModuleCode::Function);
    }

    fn alias(&mut self, code: ModuleCode, data: &GlobalData, target: Const) {
        self.w.push(data.address_space).push(self.numbering.values.number(target));
        self.w.push(number_in(LINKAGES, Some(data.linkage))).push(number_in(VISIBILITIES, data.visibility));
        if code == ModuleCode::Alias {
            self.w.push(optional_number_in(DLL_STORAGES, data.dll_storage));
            self.w.push(optional_number_in(TLS_MODELS, data.thread_local));
            self.w.push(number_in(UNNAMED_ADDRS, data.unnamed_addr));
        }
        self.w.push(data.dso_local);
        self.name(data.partition);
        self.w.record(code);
    }
}
