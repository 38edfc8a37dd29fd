//! Global variables, aliases, ifuncs, comdats and the headers of functions.

use super::parser::Parser;
use crate::core::attributes::AttrPlace;
use crate::parse::lexer::{Ident, Result, fail};
use crate::print::keywords::LINKAGES;
use crate::{
    AttrKind, AttrListData, Comdat, ComdatKind, Context, DllStorage, FunctionDecl, GlobalData, GlobalKind, Linkage,
    Sanitizer, Symbol, TlsModel, Type, UnnamedAddr, Variable, Visibility,
};

/// What parsing a function's body needs from its header.
pub(super) struct BodyStart {
    /// Where each argument's name is, if it has one.
    pub arg_names: Vec<Option<usize>>,
    /// Where the `{` is.
    pub brace: usize,
}

fn symbol_of(ctx: &Context, name: &Ident) -> Symbol {
    match name {
        Ident::Name(name) => ctx.intern_symbol(name),
        Ident::Number(_) => Symbol::EMPTY,
    }
}

impl<'a> Parser<'a> {
    /// `$name = comdat any`
    pub fn comdat_definition(&mut self) -> Result<Comdat> {
        let name = self.ctx.intern_symbol(&self.cur.name()?);
        self.cur.expect(b'=')?;
        self.cur.expect_keyword("comdat")?;
        Ok(Comdat { name, kind: self.cur.expect_word("a selection kind, such as 'any'", ComdatKind::from_keyword)? })
    }

    /// Any global, up to its end or to the start of its body.
    pub fn global_definition(&mut self) -> Result<(GlobalData, Option<BodyStart>)> {
        if self.cur.peek() != b'@' {
            return self.function_header();
        }
        let name = symbol_of(self.ctx, &self.cur.ident()?);
        self.cur.expect(b'=')?;
        let is_declaration = self.cur.at_keyword("external") || self.cur.at_keyword("extern_weak");
        let mut data = self.global_prefix()?;
        data.name = name;
        if self.cur.eat_keyword("thread_local") {
            let model = |parser: &mut Self| parser.cur.expect_word("a thread-local model", TlsModel::from_keyword);
            let model = (self.cur.peek() == b'(').then(|| self.in_parens(model)).transpose()?;
            data.thread_local = model.or(Some(TlsModel::GeneralDynamic));
        }
        data.unnamed_addr = self.unnamed_addr();
        if self.cur.at_keyword("alias") || self.cur.at_keyword("ifunc") {
            self.alias(&mut data)?;
        } else {
            self.variable(&mut data, is_declaration)?;
        }
        Ok((data, None))
    }

    /// The linkage and the keywords after it, on an otherwise blank global.
    fn global_prefix(&mut self) -> Result<GlobalData> {
        let start = self.cur.position();
        let mut data = GlobalData::new(Symbol::EMPTY, Type::VOID, GlobalKind::Variable(Variable::default()));
        data.linkage = self.cur.eat_word(|word| LINKAGES.value(word)).unwrap_or(Linkage::External);
        data.dso_local = !self.cur.eat_keyword("dso_preemptable") && self.cur.eat_keyword("dso_local");
        data.visibility = self.cur.eat_word(Visibility::from_keyword).unwrap_or(Visibility::Default);
        data.dll_storage = self.cur.eat_word(DllStorage::from_keyword);
        if data.linkage.is_local() && (data.visibility != Visibility::Default || data.dll_storage.is_some()) {
            return fail(start, "a global with local linkage has no visibility or DLL storage class");
        }
        data.dso_local |= data.is_implicitly_dso_local();
        Ok(data)
    }

    fn unnamed_addr(&mut self) -> UnnamedAddr {
        match () {
            () if self.cur.eat_keyword("unnamed_addr") => UnnamedAddr::Global,
            () if self.cur.eat_keyword("local_unnamed_addr") => UnnamedAddr::Local,
            () => UnnamedAddr::None,
        }
    }

    fn variable(&mut self, data: &mut GlobalData, is_declaration: bool) -> Result<()> {
        data.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.cur.eat_keyword("externally_initialized");
        let is_constant = self.cur.eat_keyword("constant");
        if !is_constant && !self.cur.eat_keyword("global") {
            return self.cur.expected("'global' or 'constant'");
        }
        data.value_type = self.ty()?;
        let initializer = (!is_declaration).then(|| self.constant(data.value_type)).transpose()?;
        let mut variable = Variable { initializer, is_constant, externally_initialized, ..Variable::default() };
        let mut attachments = Vec::new();
        while self.cur.eat(b',') {
            if self.cur.peek() == b'!' {
                attachments.push(self.attachment()?);
            } else if let Some(sanitizer) = self.cur.eat_word(Sanitizer::from_keyword) {
                variable.sanitizers.push(sanitizer);
            } else if self.cur.eat_keyword("code_model") {
                let start = self.cur.position();
                let model = self.symbol()?;
                if !matches!(self.ctx.symbol(model), b"tiny" | b"small" | b"kernel" | b"medium" | b"large") {
                    return fail(start, "unknown code model");
                }
                variable.code_model = Some(model);
            } else if !self.placement(data)? {
                return self.cur.expected("a property of a global variable");
            }
        }
        variable.sanitizers.sort();
        variable.sanitizers.dedup();
        variable.attrs = self.function_attrs()?;
        (data.metadata, data.kind) = (self.global_attachments(attachments), GlobalKind::Variable(variable));
        Ok(())
    }

    /// A section, a partition, a comdat or an alignment, if one is next.
    fn placement(&mut self, data: &mut GlobalData) -> Result<bool> {
        let start = self.cur.position();
        if self.cur.eat_keyword("section") {
            data.section = self.symbol()?;
        } else if self.cur.eat_keyword("partition") {
            data.partition = self.symbol()?;
        } else if self.cur.eat_keyword("align") {
            data.align = Some(self.align()?);
        } else if self.cur.eat_keyword("comdat") {
            let name = match self.cur.peek() {
                b'(' => self.in_parens(|parser| match parser.cur.peek() {
                    b'$' => parser.cur.name(),
                    _ => parser.cur.expected("a comdat's name"),
                })?,
                _ => self.ctx.symbol(data.name).into(),
            };
            data.comdat = self.scope.comdats.get(&*name).copied();
            if data.comdat.is_none() {
                return fail(start, format!("use of undefined comdat '${}'", String::from_utf8_lossy(&name)));
            }
        }
        Ok(self.cur.position() > start)
    }

    fn alias(&mut self, data: &mut GlobalData) -> Result<()> {
        let is_alias = self.cur.word() == b"alias";
        data.value_type = self.ty()?;
        self.cur.expect(b',')?;
        let start = self.cur.position();
        // These expressions show their type, so it is not written before them.
        let target = match self.cur.peek_word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => {
                let word = self.cur.word();
                self.expression(word, start)?
            }
            _ => self.typed_constant()?,
        };
        let Some(address_space) = self.ctx.address_space(self.ctx.constant(target).ty) else {
            return fail(start, "an alias or ifunc stands for a pointer");
        };
        let mut attachments = Vec::new();
        while self.cur.eat(b',') {
            if !is_alias && self.cur.peek() == b'!' {
                attachments.push(self.attachment()?);
            } else {
                self.cur.expect_keyword("partition")?;
                data.partition = self.symbol()?;
            }
        }
        (data.address_space, data.metadata) = (address_space, self.global_attachments(attachments));
        data.kind = if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        Ok(())
    }

    fn function_header(&mut self) -> Result<(GlobalData, Option<BodyStart>)> {
        let is_defined = self.cur.word() == b"define";
        let mut attachments = Vec::new();
        while !is_defined && self.cur.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        let (mut data, mut decl, arg_names) = self.function_signature()?;
        data.unnamed_addr = self.unnamed_addr();
        data.address_space = self.address_space()?.unwrap_or(self.ctx.data_layout().program_address_space());
        let attrs = self.function_attrs()?;
        data.align = self.ctx.attrs(attrs).align();
        let function = self.ctx.filter_attrs(attrs, |attr| attr.kind() != Some(AttrKind::Alignment));
        decl.attrs = self.ctx.intern_attr_list(AttrListData { function, ..self.ctx.attr_list(decl.attrs).clone() });
        while self.placement(&mut data)? {}
        decl.gc = self.cur.eat_keyword("gc").then(|| self.symbol()).transpose()?;
        for (keyword, slot) in
            [("prefix", &mut decl.prefix), ("prologue", &mut decl.prologue), ("personality", &mut decl.personality)]
        {
            *slot = self.cur.eat_keyword(keyword).then(|| self.typed_constant()).transpose()?;
        }
        while is_defined && self.cur.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        decl.is_defined = is_defined;
        (data.metadata, data.kind) = (self.global_attachments(attachments), GlobalKind::Function(decl));
        Ok((data, is_defined.then(|| BodyStart { arg_names, brace: self.cur.position() })))
    }

    /// The name and type of the declaration at the cursor. It can be read before any metadata is.
    #[doc(hidden)]
    pub fn declared_signature(&mut self) -> Result<(Symbol, Type)> {
        self.cur.expect_keyword("declare")?;
        while self.cur.at_metadata_name() {
            self.cur.metadata_name();
            self.cur.expect(b'!')?;
            if self.cur.eat(b'{') { self.cur.expect(b'}')? } else { self.cur.u32().map(drop)? }
        }
        self.function_signature().map(|(data, ..)| (data.name, data.value_type))
    }

    /// A function's header from its linkage to the end of its parameters, and where their names are.
    fn function_signature(&mut self) -> Result<(GlobalData, FunctionDecl, Vec<Option<usize>>)> {
        let mut data = self.global_prefix()?;
        let calling_convention = self.calling_convention()?;
        let mut attrs = AttrListData { result: self.value_attrs(AttrPlace::Result)?, ..AttrListData::default() };
        let result_start = self.cur.position();
        let result = self.result_type()?;
        if self.cur.peek() != b'@' {
            return self.cur.expected("a function's name");
        }
        data.name = symbol_of(self.ctx, &self.cur.ident()?);
        let (mut params, mut arg_names, mut variadic) = (Vec::new(), Vec::new(), false);
        self.list(*b"()", |parser| {
            if variadic {
                return parser.cur.expected("')' after '...'");
            }
            variadic = parser.cur.eat_text("...");
            if !variadic {
                params.push(parser.param_type()?);
                attrs.params.push(parser.value_attrs(AttrPlace::Param)?);
                let start = parser.cur.position();
                arg_names.push((parser.cur.peek() == b'%').then(|| parser.cur.ident()).transpose()?.map(|_| start));
            }
            Ok(())
        })?;
        data.value_type = self.signature(result, &params, variadic, result_start)?;
        let decl =
            FunctionDecl { attrs: self.ctx.intern_attr_list(attrs), calling_convention, ..FunctionDecl::default() };
        Ok((data, decl, arg_names))
    }
}
