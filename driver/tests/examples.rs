//! Runs the programs of `examples/`, which `cargo test` builds unless it is told to run only some tests.

mod support;

use std::path::Path;
use std::process::Command;

use support::{execute, pipe, stdout_of};

fn example(name: &str, args: &[&str]) -> Command {
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_opt")).with_file_name("examples").join(name));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

/// What `orbit.txt` computes.
fn orbit() -> String {
    let (mut position, mut velocity, mut output) = ([1000i64, 0], [0, 200], String::new());
    for round in 1..=8 {
        for axis in [0, 1].repeat(5) {
            velocity[axis] -= position[axis] / 16;
            position[axis] += velocity[axis];
        }
        if round % 2 == 1 {
            output += &format!("{}\n", position[0].abs() + position[1].abs());
        }
    }
    output + "9\n"
}

#[test]
fn the_structured_language_runs_and_its_loop_leaves_memory() {
    let compile = |pipeline| stdout_of(&mut example("structured", &["examples/structured/orbit.txt", pipeline]), "");
    let (built, optimized) = (compile("verify"), compile("default<O2>"));
    assert_eq!([execute(&built), execute(&optimized)], [orbit(), orbit()]);
    let loop_loads = |text: &str| {
        let (_, advance) = text.split_once("@advance(").unwrap();
        advance.split("\n\n").find(|block| block.starts_with("loop.body")).unwrap().matches(" load ").count()
    };
    assert_eq!([loop_loads(&built), loop_loads(&optimized)], [8, 0]);
}

#[test]
fn the_structured_language_places_the_builders_errors() {
    let source = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&source, "fn main() {\n  break;\n}").unwrap();
    let output = pipe(example("structured", &[]).arg(source.path()), "");
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.ends_with(b":2:3: in function 'main': 'break_loop' is outside any loop\n"), "{output:?}");
}

#[test]
fn a_custom_pass_asks_the_walker() {
    let input = "declare void @gc_barrier(ptr)
        define void @f(ptr noalias %cleared, ptr %exposed, ptr %other) {
          store ptr null, ptr %cleared
          store ptr null, ptr %exposed
          store ptr %other, ptr %other
          call void @gc_barrier(ptr %exposed)
          call void @gc_barrier(ptr %cleared)
          ret void
        }";
    let args =
        ["-passes=dse,drop-barriers,gvn", "-verify-memoryssa", "-pass-remarks=drop", "-print-after=drop-barriers"];
    let output = pipe(&mut example("custom_pass", &args), input);
    let [text, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(text.contains("@gc_barrier(ptr %exposed)") && !text.contains("@gc_barrier(ptr %cleared)"), "{text}{said}");
    assert!(said.contains("barriers dropped") && said.contains("define void @f"), "{said}");
    let counted = pipe(&mut example("custom_pass", &["-passes=drop-barriers", "-stats"]), input);
    assert!(String::from_utf8_lossy(&counted.stderr).contains("1 drop-barriers - barriers dropped"), "{counted:?}");
    assert!(stdout_of(&mut example("custom_pass", &["-print-passes"]), "").contains("drop-barriers"));
}

#[test]
fn a_custom_pass_inserts_branches_and_its_failure_is_not_ours() {
    let run = |body: &str| pipe(&mut example("custom_pass", &["-passes=check-division,default<O2>"]), body);
    let calls_abort = |divisor: &str| {
        let output = run(&format!("define i8 @f(i8 %n) {{ %q = sdiv i8 7, {divisor}  ret i8 %q }}"));
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().contains("call void @abort()")
    };
    assert_eq!([calls_abort("%n"), calls_abort("3")], [true, false]);
    let output = run("@abort = global i8 0");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(output.stderr, b"opt: error: pass 'check-division' failed: the module already has another 'abort'\n");
}

#[test]
fn a_custom_alias_analysis_is_in_the_chain_unless_left_out() {
    let keeps_load = |space: u32, chain: &str| {
        let input = format!(
            "define i8 @f(ptr %p, ptr addrspace({space}) %q) {{
               store i8 1, ptr %p  store i8 2, ptr addrspace({space}) %q  %v = load i8, ptr %p  ret i8 %v
             }}"
        );
        stdout_of(&mut example("custom_alias", &["-O2", "-aa-pipeline", chain]), &input).contains("load")
    };
    assert!(!keeps_load(1, "default") && !keeps_load(1, "basic-aa,heap-aa"));
    assert!(keeps_load(2, "default") && keeps_load(1, "basic-aa"));
}
