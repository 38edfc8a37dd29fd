//! The library as a host uses it: pipelines, threads, its own passes and its runtime.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread;

use memopt::ir::build::FunctionEffects;
use memopt::ir::{Const, Cursor, Op, Type};
use memopt::passes::Unit;
use memopt::{Error, HostPass, Optimizer, Pass, Pipeline};

fn optimized(optimizer: &Optimizer, pipeline: &str, text: &str) -> Result<String, Error> {
    let mut module = memopt::parse(text)?;
    optimizer.run(&mut module, &optimizer.pipeline(pipeline)?)?;
    Ok(memopt::print(&module))
}

#[test]
fn every_pass_value_spells_a_pipeline() {
    use Pass::*;
    let passes = [
        O1,
        O2,
        Adce,
        ConstTables,
        Dce,
        Dse,
        EarlyCse,
        FunctionAttrs,
        Gvn,
        HeapToStack,
        InstSimplify,
        Lcssa,
        Licm,
        LoopSimplify,
        Mem2Reg,
        MemcpyOpt,
        PointsTo,
        SimplifyCfg,
        Sroa,
        Verify,
    ];
    let spellings: HashSet<String> =
        passes.iter().map(|pass| Pipeline::from_iter([pass.clone()]).to_string()).collect();
    assert_eq!(spellings.len(), passes.len());
    let mine = HostPass::module("mine", |_| Ok(()));
    assert_eq!(Pipeline::from_iter([Sroa, Gvn, Host(mine.clone())]).to_string(), "function(sroa,gvn),mine");
    let refusal = |text| Optimizer::new().with_pass(mine.clone()).pipeline(text).unwrap_err().to_string();
    assert_eq!(refusal("mien"), "unknown pass name 'mien'; the nearest is 'mine'");
    assert_eq!(refusal("mine<fast>"), "the pass 'mine' takes no parameters");
}

#[test]
fn work_stays_on_the_hosts_thread_or_leaves_it_with_the_same_result() {
    let function =
        |n| format!("define i32 @f{n}(ptr %p) {{ store i32 {n}, ptr %p  %v = load i32, ptr %p  ret i32 %v }}\n");
    let text: String = (0..5000).map(function).collect();
    let run = || {
        let seen = Arc::new(Mutex::new(HashSet::new()));
        let log = Arc::clone(&seen);
        let note = HostPass::function("note", move |_| {
            log.lock().unwrap().insert(thread::current().id());
            Ok(())
        });
        let printed = optimized(&Optimizer::new().with_pass(note), "default<O2>,note", &text).unwrap();
        (printed, *seen.lock().unwrap() == HashSet::from([thread::current().id()]))
    };
    let (confined, is_on_caller) = memopt::on_this_thread(run);
    assert!(is_on_caller && !confined.contains("load"));
    assert!(run() == (confined.clone(), false));
    thread::scope(|scope| {
        let others = [(); 3].map(|()| scope.spawn(|| memopt::on_this_thread(run)));
        assert!(others.into_iter().all(|other| other.join().unwrap() == (confined.clone(), true)));
    });
}

#[test]
fn a_host_pass_that_fails_panics_or_breaks_the_ir_is_an_error() {
    let breaks = |unit: &mut Unit| {
        let (func, _) = unit.edit_freely();
        func.erase(func.terminator(func.entry()));
        Ok(())
    };
    let breaks_module = |unit: &mut memopt::passes::ModuleUnit| {
        let func = &mut unit.module.functions[0];
        func.push_operand(func.terminator(func.entry()), Const::TRUE.into());
        Ok(())
    };
    for (pass, expected) in [
        (HostPass::function("p", |_| Err("no".into())), "pass 'p' failed on function 'f': no"),
        (HostPass::function("p", |_| panic!("oh")), "pass 'p' failed on function 'f': oh"),
        (HostPass::function("p", breaks), "pass 'p' failed on function 'f': a block is empty"),
        (HostPass::module("p", |_| panic!("oh")), "pass 'p' failed: oh"),
        (HostPass::module("p", breaks_module), "pass 'p' failed: this is not the type that the function returns"),
    ] {
        let error = optimized(&Optimizer::new().with_pass(pass), "p,gvn", "define void @f() { ret void }").unwrap_err();
        assert!(matches!(error, Error::Run(_)));
        assert_eq!(error.to_string(), expected);
    }
}

#[test]
fn what_was_known_of_the_module_does_not_outlive_a_host_pass() {
    let text = "@count = internal global i8 0
        define internal void @callee() { ret void }
        define i8 @caller() { store i8 1, ptr @count  call void @callee()  %v = load i8, ptr @count  ret i8 %v }";
    let instrument = HostPass::function("instrument", |unit| {
        let (ctx, (func, _)) = (unit.ctx, unit.edit_freely());
        let count = ctx.find_global(b"count").ok_or("no counter")?;
        Ok(Cursor::at_entry(ctx, func).build(|b| _ = b.store(ctx.zero(Type::I8).into(), b.address(count)))?)
    });
    let optimizer = Optimizer::new().with_pass(instrument);
    assert!(!optimized(&optimizer, "require<points-to>,gvn", text).unwrap().contains("load"));
    assert!(optimized(&optimizer, "require<points-to>,instrument,gvn", text).unwrap().contains("load"));
}

#[test]
fn a_host_pass_tidies_the_flow_that_it_has_changed() {
    let never = HostPass::function("never", |unit| {
        let (func, _) = unit.edit_freely();
        for branch in func.all_insts().filter(|&inst| func.op(inst) == Op::CondBr).collect::<Vec<_>>() {
            func.set_operand(branch, 0, Const::FALSE.into());
        }
        unit.tidy_flow();
        Ok(())
    });
    let text = "define i8 @f(i1 %c) { br i1 %c, label %a, label %b  a: ret i8 1  b: ret i8 2 }";
    let printed = optimized(&Optimizer::new().with_pass(never), "never", text).unwrap();
    assert!(!printed.contains("br ") && !printed.contains("ret i8 1") && printed.contains("ret i8 2"), "{printed}");
}

#[test]
fn descriptions_of_the_runtime_are_used_and_no_more_is_assumed() {
    let text = "declare ptr @new(i64)
        declare void @peek(ptr)
        declare void @anything()
        define i8 @f() {
          %p = call ptr @new(i64 1)
          store i8 1, ptr %p
          call void @peek(ptr %p)
          call void @anything()
          %v = load i8, ptr %p
          ret i8 %v
        }";
    let keeps_load = |new, peek| {
        let optimizer = Optimizer::new().with_runtime_function("new", new).with_runtime_function("peek", peek);
        optimized(&optimizer, "default<O2>", text).map(|printed| printed.contains("load"))
    };
    let (allocator, reads) = (FunctionEffects::allocator, FunctionEffects::reads_arguments);
    assert!(!keeps_load(allocator(0), reads()).unwrap());
    assert!(!keeps_load(allocator(0), FunctionEffects::private_state()).unwrap());
    assert!(keeps_load(allocator(0), FunctionEffects::private_state().may_keep_pointers()).unwrap());
    assert!(keeps_load(FunctionEffects::private_state(), reads()).unwrap());
    assert!(matches!(keeps_load(allocator(1), reads()), Err(Error::Build(_))));
}

#[test]
fn a_store_before_a_call_that_may_not_return_stays() {
    let text = "declare void @check()
        define void @f(ptr %p) { store i8 1, ptr %p  call void @check()  store i8 2, ptr %p  ret void }";
    let stores = |effects| {
        optimized(&Optimizer::new().with_runtime_function("check", effects), "dse", text)
            .unwrap()
            .matches("store")
            .count()
    };
    assert_eq!([stores(FunctionEffects::pure()), stores(FunctionEffects::pure().may_not_return())], [1, 2]);
}
