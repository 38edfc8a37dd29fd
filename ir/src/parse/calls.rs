//! `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{BodyParser, Parsed};
use super::upgrade::{self, CallUpgrade};
use crate::core::attributes::AttrPlace;
use crate::parse::lexer::{Ident, Result, fail};
use crate::{
    AttrListData, AttrSet, CallSig, CallSigData, Const, ConstKind, Flags, InlineAsm, Op, Symbol, TailKind, Type, Value,
};

/// All that the text says of a call, its values aside.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
struct CallShape {
    /// The result's type, or the whole function type.
    stated_type: Option<Type>,
    tail: Option<TailKind>,
    calling_convention: u32,
    result_attrs: AttrSet,
    function_attrs: AttrSet,
    args: SmallVec<[(Type, AttrSet); 6]>,
    bundles: Vec<(Symbol, u32)>,
}

/// What one thread has already worked out about calls.
#[derive(Default)]
pub(super) struct CallCaches {
    /// The description of a call, and the type of its result.
    sigs: FxHashMap<CallShape, (CallSig, Type)>,
    intrinsics: FxHashMap<(Vec<u8>, Type), (Const, Option<CallUpgrade>)>,
}

impl<'a> BodyParser<'a> {
    /// `None` if the call was to a debug intrinsic, and became a record.
    pub fn call(&mut self, tail: Option<TailKind>) -> Result<Option<Parsed>> {
        let flags = self.parser.flags(&crate::print::keywords::FAST_MATH_FLAGS, Flags::FAST);
        let (shape, pointer) = self.call_head(tail)?;
        if self.parser.cur.at_text("@llvm.dbg.") {
            return self.debug_record().map(|()| None);
        }
        let (sig, ty) = self.call_rest(shape, pointer)?;
        Ok(Some(Parsed { op: Op::Call(sig), ty, flags }))
    }

    pub fn invoke(&mut self) -> Result<Parsed> {
        let (sig, ty) = self.call_with_target()?;
        self.parser.cur.expect_keyword("unwind")?;
        self.label()?;
        Ok(Parsed { op: Op::Invoke(sig), ty, flags: Flags::NONE })
    }

    #[doc(hidden)]
    pub fn call_branch(&mut self) -> Result<Parsed> {
        let (sig, ty) = self.call_with_target()?;
        self.list(*b"[]", Self::label)?;
        Ok(Parsed { op: Op::CallBr(sig), ty, flags: Flags::NONE })
    }

    fn call_with_target(&mut self) -> Result<(CallSig, Type)> {
        let (shape, pointer) = self.call_head(None)?;
        let call = self.call_rest(shape, pointer)?;
        self.parser.cur.expect_keyword("to")?;
        self.label().map(|()| call)
    }

    /// Parses up to the callee, and returns its type too.
    #[inline]
    fn call_head(&mut self, tail: Option<TailKind>) -> Result<(CallShape, Type)> {
        let parser = &mut self.parser;
        let mut shape = CallShape { tail, ..CallShape::default() };
        let mut address_space = parser.ctx.data_layout().program_address_space();
        if !parser.cur.at_text("void ") {
            shape.calling_convention = parser.calling_convention()?;
            shape.result_attrs = parser.value_attrs(AttrPlace::Result)?;
            address_space = parser.address_space()?.unwrap_or(address_space);
        }
        shape.stated_type = Some(parser.result_type()?);
        Ok((shape, parser.ctx.pointer_type(address_space)))
    }

    /// Parses from the callee to the end of the bundles, and returns the type of the result too.
    #[inline]
    fn call_rest(&mut self, mut shape: CallShape, pointer: Type) -> Result<(CallSig, Type)> {
        let start = self.parser.cur.position();
        let undeclared = self.callee(pointer)?;
        self.list(*b"()", |body| {
            // A `musttail` call passes its caller's variadic arguments on.
            if shape.tail == Some(TailKind::MustTail) && body.parser.cur.eat_text("...") {
                return if body.parser.cur.peek() == b')' { Ok(()) } else { body.parser.cur.expected("')'") };
            }
            let ty = body.parser.param_type()?;
            let attrs =
                if ty == Type::METADATA { AttrSet::EMPTY } else { body.parser.value_attrs(AttrPlace::Param)? };
            shape.args.push((ty, attrs));
            body.operand(ty)
        })?;
        shape.function_attrs = self.parser.function_attrs()?;
        if self.parser.cur.peek() == b'[' {
            self.bundles(&mut shape)?;
        }
        let (sig, ty) = match self.calls.sigs.get(&shape) {
            Some(&known) => known,
            None => self.new_call_sig(shape, start)?,
        };
        if let Some(name) = undeclared {
            self.resolve_intrinsic(&name, self.parser.ctx.call_sig(sig).signature, start)?;
        }
        Ok((sig, ty))
    }

    /// Parses the callee. If it is an intrinsic with no usable declaration, leaves a gap and returns its name.
    #[inline]
    fn callee(&mut self, pointer: Type) -> Result<Option<Cow<'a, [u8]>>> {
        let start = self.parser.cur.position();
        if self.parser.cur.peek() == b'@' {
            let name = self.parser.cur.ident()?;
            match (self.parser.scope.globals.get(&name), name) {
                (Some(&global), _) => {
                    let address = self.parser.address_of(global, pointer, start)?;
                    self.push_operand(address.into(), pointer);
                }
                (None, Ident::Name(name)) if name.starts_with(b"llvm.") => {
                    self.push_operand(Value::PENDING, pointer);
                    return Ok(Some(name));
                }
                (None, name) => return fail(start, format!("use of undefined value '@{name}'")),
            }
        } else if self.parser.cur.eat_keyword("asm") {
            let asm = self.inline_asm()?;
            self.push_operand(
                self.parser.ctx.intern_const(pointer, ConstKind::InlineAsm(Box::new(asm))).into(),
                pointer,
            );
        } else {
            self.operand(pointer)?;
        }
        Ok(None)
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effect, align_stack, intel_dialect, unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|keyword| self.parser.cur.eat_keyword(keyword));
        let text = self.parser.symbol()?;
        self.parser.cur.expect(b',')?;
        Ok(InlineAsm { text, constraints: self.parser.symbol()?, side_effect, align_stack, intel_dialect, unwind })
    }

    fn bundles(&mut self, shape: &mut CallShape) -> Result<()> {
        let start = self.parser.cur.position();
        self.list(*b"[]", |body| {
            let (tag, first) = (body.parser.symbol()?, body.operands.len());
            body.list(*b"()", Self::argument)?;
            shape.bundles.push((tag, (body.operands.len() - first) as u32));
            Ok(())
        })?;
        if shape.bundles.is_empty() { fail(start, "a list of operand bundles cannot be empty") } else { Ok(()) }
    }

    #[inline(never)]
    fn new_call_sig(&mut self, shape: CallShape, start: usize) -> Result<(CallSig, Type)> {
        let ctx = self.parser.ctx;
        let stated = shape.stated_type.expect("the head was parsed");
        let (types, params): (Vec<Type>, Vec<AttrSet>) = shape.args.iter().copied().unzip();
        let (signature, result) = match ctx.function_type(stated) {
            Some(signature) => (stated, signature.result),
            None => (self.parser.signature(stated, &types, false, start)?, stated),
        };
        let sig = ctx.intern_call_sig(CallSigData {
            signature,
            attrs: ctx.intern_attr_list(AttrListData {
                function: shape.function_attrs,
                result: shape.result_attrs,
                params,
            }),
            calling_convention: shape.calling_convention,
            tail: shape.tail,
            arg_count: types.len() as u32,
            bundles: shape.bundles.clone().into(),
        });
        self.calls.sigs.insert(shape, (sig, result));
        Ok((sig, result))
    }

    /// Fills in the callee of a call to an intrinsic that is not declared, or is declared in an older form.
    fn resolve_intrinsic(&mut self, name: &[u8], signature: Type, start: usize) -> Result<()> {
        let (ctx, key) = (self.parser.ctx, (name.to_vec(), signature));
        let (address, upgrade) = match self.calls.intrinsics.get(&key) {
            Some(&known) => known,
            None => {
                let current = upgrade::intrinsic(ctx, name, signature).or_else(|message| fail(start, message))?;
                let global = ctx
                    .global_or_insert(&current.name, |_| ctx.intrinsic_declaration(&current.name, current.signature));
                *self.calls.intrinsics.entry(key).or_insert((ctx.global_address(global), current.upgrade))
            }
        };
        self.operands[0] = address.into();
        let call = self.next_inst();
        self.upgrades.extend(upgrade.map(|upgrade| (call, upgrade)));
        Ok(())
    }
}
