//! What comes before the bodies: the target, types, comdats and globals, and the headers of functions.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::writer::Writer;
use crate::core::intrinsics::{Generic, is_target_specific};
use crate::print::keywords::LINKAGES;
use crate::{
    Comdat, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Module, Symbol, TlsModel, UnnamedAddr, Variable,
    Visibility,
};

impl Writer<'_> {
    /// Everything before the first function. `globals` are in their printed order.
    #[doc(hidden)]
    pub fn preamble(&mut self, module: &Module, globals: &[Global]) {
        let (ctx, numbering) = (self.ctx, self.numbering);
        if !module.id.is_empty() && !module.id.contains(['\n', '\r']) {
            self.text("; ModuleID = '").text(&module.id).text("'\n");
        }
        for (keyword, text) in [
            ("source_filename", &module.source_filename[..]),
            ("target datalayout", module.data_layout_text.as_bytes()),
            ("target triple", ctx.triple()),
        ] {
            if !text.is_empty() {
                self.text(keyword).text(" = ").quoted(text).text("\n");
            }
        }
        let assembly = module.assembly.split_inclusive(|&byte| byte == b'\n');
        self.section(assembly, |out, line| {
            out.text("module asm ").quoted(line.strip_suffix(b"\n").unwrap_or(line)).text("\n")
        });
        self.section(numbering.numbered_types.iter().chain(&numbering.named_types), |out, &ty| {
            let body = ctx.struct_body(ty);
            out.ty(ty).text(" = type ").maybe(body, Self::struct_body).text_if(body.is_none(), "opaque").text("\n")
        });
        let (functions, others): (Vec<_>, Vec<_>) =
            globals.iter().map(|&global| ctx.global(global)).partition(|data| data.function().is_some());
        let comdats: IndexSet<Comdat, FxBuildHasher> =
            functions.iter().chain(&others).filter_map(|data| data.comdat).collect();
        for comdat in comdats {
            self.text("\n$").name(ctx.symbol(comdat.name)).text(" = comdat ").text(comdat.kind.keyword()).text("\n");
        }
        let kind = |global: &Global| std::mem::discriminant(&ctx.global(*global).kind);
        for group in globals[..others.len()].chunk_by(|a, b| kind(a) == kind(b)) {
            self.section(group.iter().copied(), Self::global);
        }
    }

    /// Prints the items after a blank line, if there are any.
    pub fn section<T>(&mut self, items: impl IntoIterator<Item = T>, print: impl FnMut(&mut Self, T) -> &mut Self) {
        let mut items = items.into_iter().peekable();
        self.text_if(items.peek().is_some(), "\n").join(items, "", print);
    }

    /// The linkage and the keywords after it, each after a space.
    fn linkage(&mut self, data: &GlobalData) -> &mut Self {
        let linkage = (data.linkage != Linkage::External).then(|| LINKAGES.keyword(data.linkage));
        let keywords = [
            linkage.or((data.variable().is_some() && data.is_declaration()).then_some("external")),
            (data.dso_local && !data.is_implicitly_dso_local()).then_some("dso_local"),
            (data.visibility != Visibility::Default).then(|| data.visibility.keyword()),
            data.dll_storage.map(|storage| storage.keyword()),
        ];
        self.join(keywords.into_iter().flatten(), "", |out, keyword| out.text(" ").text(keyword))
    }

    fn unnamed_addr(&mut self, data: &GlobalData) -> &mut Self {
        self.text(match data.unnamed_addr {
            UnnamedAddr::None => "",
            UnnamedAddr::Local => " local_unnamed_addr",
            UnnamedAddr::Global => " unnamed_addr",
        })
    }

    fn section_and_partition(&mut self, data: &GlobalData, separator: &str) -> &mut Self {
        let parts = [("section ", data.section), ("partition ", data.partition)];
        let stated = parts.into_iter().filter(|part| part.1 != Symbol::EMPTY);
        self.join(stated, "", |out, (keyword, name)| out.text(separator).text(keyword).string(name))
    }

    fn comdat_and_align(&mut self, data: &GlobalData, separator: &str) -> &mut Self {
        if let Some(comdat) = data.comdat {
            self.text(separator).text("comdat");
            if comdat.name != data.name {
                self.text("($").symbol_name(comdat.name).text(")");
            }
        }
        self.maybe(data.align, |out, align| out.text(separator).text("align ").number(align.bytes()))
    }

    /// A variable, an alias or an ifunc.
    fn global(&mut self, global: Global) -> &mut Self {
        let data = self.ctx.global(global);
        self.global_name(global).text(" =").linkage(data);
        self.maybe(data.thread_local, |out, model| match model {
            TlsModel::GeneralDynamic => out.text(" thread_local"),
            _ => out.text(" thread_local(").text(model.keyword()).text(")"),
        });
        self.unnamed_addr(data);
        let (keyword, target) = match &data.kind {
            GlobalKind::Variable(variable) => return self.variable(data, variable),
            GlobalKind::Alias(target) => (" alias ", *target),
            GlobalKind::IFunc(resolver) => (" ifunc ", *resolver),
            GlobalKind::Function(_) => unreachable!("functions are printed with their bodies"),
        };
        self.text(keyword).ty(data.value_type).text(", ");
        match self.ctx.constant(target).kind {
            crate::ConstKind::Expr(_) => self.constant(target),
            _ => self.typed_constant(target),
        };
        self.section_and_partition(data, ", ").attachments(data.metadata, ", ").text("\n")
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) -> &mut Self {
        if data.address_space != 0 {
            self.text(" ").address_space(data.address_space);
        }
        self.text_if(variable.externally_initialized, " externally_initialized");
        self.text(if variable.is_constant { " constant " } else { " global " }).ty(data.value_type);
        self.maybe(variable.initializer, |out, value| out.text(" ").constant(value)).section_and_partition(data, ", ");
        self.maybe(variable.code_model, |out, model| out.text(", code_model ").string(model));
        self.join(&variable.sanitizers, "", |out, sanitizer| out.text(", ").text(sanitizer.keyword()));
        self.comdat_and_align(data, ", ").attachments(data.metadata, ", ").attr_group_number(variable.attrs).text("\n")
    }

    /// A function's header, without the end of its line. `print_arg` adds what follows each parameter's attributes.
    #[doc(hidden)]
    pub fn function_header(&mut self, global: Global, mut print_arg: impl FnMut(&mut Self, usize)) -> &mut Self {
        let ctx = self.ctx;
        let data = ctx.global(global);
        let (Some(decl), Some(signature)) = (data.function(), ctx.function_type(data.value_type)) else {
            unreachable!("the global is a function")
        };
        let attrs = ctx.attr_list(decl.attrs);
        self.header_comments(data, decl);
        match decl.is_defined {
            true => self.text("define"),
            false => self.text("declare").attachments(data.metadata, " "),
        };
        self.linkage(data).calling_convention(decl.calling_convention).value_attrs(attrs.result);
        self.text(" ").ty(signature.result).text(" ").global_name(global).text("(");
        for (position, &ty) in signature.params.iter().enumerate() {
            print_arg(self.text_if(position > 0, ", ").ty(ty).value_attrs(attrs.param(position)), position);
        }
        self.ellipsis(signature.variadic, signature.params.len()).text(")").unnamed_addr(data);
        if data.address_space != 0 || ctx.data_layout().program_address_space() != 0 {
            self.text(" ").address_space(data.address_space);
        }
        self.attr_group_number(attrs.function).section_and_partition(data, " ").comdat_and_align(data, " ");
        self.maybe(decl.gc, |out, gc| out.text(" gc ").string(gc));
        for (keyword, value) in
            [(" prefix ", decl.prefix), (" prologue ", decl.prologue), (" personality ", decl.personality)]
        {
            self.maybe(value, |out, value| out.text(keyword).typed_constant(value));
        }
        if decl.is_defined { self.attachments(data.metadata, " ") } else { self }
    }

    fn header_comments(&mut self, data: &GlobalData, decl: &FunctionDecl) {
        let (ctx, name) = (self.ctx, self.ctx.symbol(data.name));
        let mut keyworded = ctx
            .attrs(ctx.attr_list(decl.attrs).function)
            .attrs()
            .iter()
            .filter(|attr| attr.kind().is_some())
            .peekable();
        if keyworded.peek().is_some() {
            self.text("; Function Attrs: ").join(keyworded, " ", Self::attr).text("\n");
        }
        if name.starts_with(b"llvm.") && !is_target_specific(name) && Generic::find(name).is_none() {
            self.text("; Unknown intrinsic\n");
        }
    }
}
