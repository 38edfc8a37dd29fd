//! Adding globals and bodies to a module.

use std::borrow::Cow;

use super::{BuildError, Builder, Misuse, Spans};
use crate::verify::{self, Subject};
use crate::{
    Const, Context, DataLayout, Function, FunctionDecl, FunctionType, Global, GlobalData, GlobalKind, Linkage, Module,
    StructBody, Symbol, Type, TypeKind, UnnamedAddr, Variable,
};

impl Context {
    /// The type of a function with exactly these parameters.
    pub fn signature(&self, result: Type, params: &[Type]) -> Type {
        self.intern_type(TypeKind::Function(FunctionType { result, params: params.into(), variadic: false }))
    }

    /// The type of a function that, like `printf`, takes more arguments after these.
    pub fn variadic_signature(&self, result: Type, params: &[Type]) -> Type {
        self.intern_type(TypeKind::Function(FunctionType { result, params: params.into(), variadic: true }))
    }

    /// The struct with these fields, padded as the target pads them.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(TypeKind::Struct(StructBody { fields: fields.into(), packed: false }))
    }

    /// The name of `global`, for a person to read.
    pub fn global_name(&self, global: Global) -> Cow<'_, str> {
        String::from_utf8_lossy(self.symbol(self.global(global).name))
    }
}

impl Default for Module {
    /// An empty module that names no target, and so has LLVM's default data layout.
    fn default() -> Self {
        Self::new(Context::new(DataLayout::default()))
    }
}

impl Module {
    /// An empty module for a target such as `x86_64-unknown-linux-gnu`, with the data layout that it implies.
    pub fn for_target(triple: &str) -> Result<Self, BuildError> {
        let unknown = || format!("the data layout of the target '{triple}' is not known");
        let layout = DataLayout::for_triple(triple).ok_or_else(|| BuildError::new(Misuse::UnknownEntity, unknown()))?;
        let mut module = Self::with_data_layout(layout)?;
        module.ctx.set_triple(triple.as_bytes());
        Ok(module)
    }

    /// An empty module with this `target datalayout`.
    pub fn with_data_layout(layout: &str) -> Result<Self, BuildError> {
        let parsed = DataLayout::parse(layout).map_err(|problem| BuildError::new(Misuse::InvalidIr, problem))?;
        Ok(Self { data_layout_text: layout.into(), ..Self::new(Context::new(parsed)) })
    }

    /// The body of the function called `name`.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let global = self.ctx.find_global(name.as_bytes())?;
        self.functions.iter().find(|func| func.global() == global)
    }

    /// Declares a function with external linkage, whose type comes from [`Context::signature`]. Declaring it again
    /// with the same type gives the same function.
    pub fn declare(&mut self, name: &str, signature: Type) -> Result<Global, BuildError> {
        if self.ctx.function_type(signature).is_none() {
            return Err(BuildError::new(Misuse::WrongType, format!("the type of '{name}' is not a function type")));
        }
        match self.ctx.find_global(name.as_bytes()) {
            Some(global) if self.ctx.global(global).value_type == signature => Ok(global),
            None if name.starts_with("llvm.") => Ok(self.ctx.declare_intrinsic(name, signature)),
            _ => self.add(name, signature, GlobalKind::Function(FunctionDecl::default())),
        }
    }

    /// Adds a global variable with external linkage.
    pub fn add_variable(&mut self, name: &str, initial: Const) -> Result<Global, BuildError> {
        let variable = Variable { initializer: Some(initial), ..Variable::default() };
        self.add(name, self.ctx.constant(initial).ty, GlobalKind::Variable(variable))
    }

    /// Adds a private constant that holds `text` and a final zero byte.
    pub fn add_string(&mut self, text: &str) -> Global {
        let ty = self.ctx.array_type(Type::I8, text.len() as u64 + 1);
        let initializer = Some(self.ctx.bytes(ty, text.bytes().chain([0]).collect()));
        let kind = GlobalKind::Variable(Variable { initializer, is_constant: true, ..Variable::default() });
        let global = self.add("", ty, kind).expect("a numbered global takes no name");
        let data = self.ctx.global_mut(global);
        (data.linkage, data.unnamed_addr, data.dso_local) = (Linkage::Private, UnnamedAddr::Global, true);
        global
    }

    /// Hides a global, which this module must define, from all others. That tells the optimizer more about it.
    pub fn make_internal(&mut self, global: Global) {
        let data = self.ctx.global_mut(global);
        (data.linkage, data.dso_local) = (Linkage::Internal, true);
    }

    fn add(&mut self, name: &str, ty: Type, kind: GlobalKind) -> Result<Global, BuildError> {
        let symbol = self.ctx.intern_symbol(name.as_bytes());
        if symbol != Symbol::EMPTY && self.ctx.find_global(name.as_bytes()).is_some() {
            return Err(BuildError::new(Misuse::Redefinition, format!("the module already has another '{name}'")));
        }
        let (mut data, layout) = (GlobalData::new(symbol, ty, kind), self.ctx.data_layout());
        data.address_space =
            if data.function().is_some() { layout.program_address_space() } else { layout.globals_address_space() };
        Ok(self.ctx.add_global(data))
    }

    /// Gives a declared function the body that `build` makes, and verifies it. After an error it is still only declared.
    ///
    /// The builder starts in the entry block, which is sealed.
    pub fn define(&mut self, function: Global, build: impl FnOnce(&mut Builder)) -> Result<Spans, BuildError> {
        self.try_define(function, |builder| {
            build(builder);
            Ok(())
        })
    }

    /// Like [`Module::define`], for a front end that finds errors of its own while it builds.
    pub fn try_define<E: From<BuildError>>(
        &mut self,
        function: Global,
        build: impl FnOnce(&mut Builder) -> Result<(), E>,
    ) -> Result<Spans, E> {
        let (ctx, data) = (&self.ctx, self.ctx.global(function));
        let signature = ctx.function_type(data.value_type).filter(|_| data.is_declaration());
        let problem = "only a function that has no body yet can be defined";
        let signature =
            signature.ok_or_else(|| BuildError::in_function(ctx, function, Misuse::Redefinition, problem))?;
        let mut func = Function::new(function, &signature.params);
        let entry = func.create_block();
        func.append_block(entry);
        func.set_name(entry, b"entry");
        let mut builder = Builder::new(ctx, &mut func, entry, None);
        build(&mut builder)?;
        let (spans, _) = builder.finish(None)?;
        if let Err(fault) = verify::verify_function(ctx, &func) {
            let error = BuildError::in_function(ctx, function, Misuse::InvalidIr, &fault.describe(ctx, &func));
            let span = if let Subject::Inst(_, inst) = fault.subject { spans.get(inst).cloned() } else { None };
            return Err(BuildError { span, ..error }.into());
        }
        if let GlobalKind::Function(decl) = &mut self.ctx.global_mut(function).kind {
            decl.is_defined = true;
        }
        self.functions.push(func);
        Ok(spans)
    }
}
