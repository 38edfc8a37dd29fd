//! The names of globals, as the IR has them and as their authors wrote them.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use memopt_ir::{Context, Global};

/// The demangler's own limit refuses some instances of the standard library's templates.
const MAX_NESTING: u32 = 192;
/// How many shorter forms of a symbol are tried when the whole cannot be read.
const MAX_TRIES: usize = 16;

/// A global's name as the IR has it.
pub(crate) fn symbol_name(ctx: &Context, global: Global) -> String {
    String::from_utf8_lossy(ctx.symbol(ctx.global(global).name)).into_owned()
}

/// A global's name as its author wrote it, without a C++ function's parameters.
pub(crate) fn demangled_name(ctx: &Context, global: Global) -> String {
    without_parameters(&symbol_name(ctx, global))
}

pub(super) fn without_parameters(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_params())
}

/// The name as a profiler prints it, which tells overloads apart.
pub(crate) fn full_name(ctx: &Context, global: Global) -> String {
    demangle(&symbol_name(ctx, global), DemangleOptions::new())
}

fn demangle(symbol: &str, options: DemangleOptions) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    // Without its prefix, a C name such as `f` would be taken for the mangled name of a type.
    if !symbol.starts_with("_Z") {
        return symbol.into();
    }
    let read = |symbol: &str, options: DemangleOptions| {
        let parsed = Symbol::new_with_options(symbol.as_bytes(), &ParseOptions::default().recursion_limit(MAX_NESTING));
        parsed.ok()?.demangle_with_options(&options.no_return_type().recursion_limit(MAX_NESTING)).ok()
    };
    // The demangler knows neither a `requires` clause, which ends a symbol and starts with `Q`, nor the declarations of
    // template parameters, which start with `Tn` or `Tk`. The name is then read up to the arguments that hold them.
    let unconstrained = || symbol.match_indices('Q').take(MAX_TRIES).find_map(|(end, _)| read(&symbol[..end], options));
    let shortened = || {
        let unknown = ["Tn", "Tk", "Tp", "Q"].iter().filter_map(|mark| symbol.rfind(mark)).max()?;
        let ends = symbol[..unknown].rmatch_indices('I').take(4 * MAX_TRIES).map(|(end, _)| &symbol[..end]);
        let mut closed = ends.flat_map(|start| [format!("{start}E"), start.to_owned()]);
        closed.find_map(|start| read(&start, options.no_params())).map(|name| name + "<...>")
    };
    read(symbol, options).or_else(unconstrained).or_else(shortened).unwrap_or_else(|| symbol.into())
}

/// `name` with `<...>` for each list of template arguments. A Rust name may start with `<Type as Trait>`, which stays.
pub(crate) fn without_template_arguments(name: &str) -> String {
    let (mut short, mut depth, mut last) = (String::new(), 0, ' ');
    for next in name.chars() {
        let is_operator = depth == 0 && short.trim_end_matches('<').ends_with("operator");
        match next {
            '<' if depth > 0
                || (last.is_alphanumeric() || "_] ".contains(last)) && !is_operator && !short.is_empty() =>
            {
                depth += 1
            }
            '>' if depth > 0 && last != '-' => {
                depth -= 1;
                short.push_str(if depth == 0 { "<...>" } else { "" });
            }
            _ if depth == 0 => short.push(next),
            _ => {}
        }
        last = next;
    }
    if depth == 0 { short } else { name.into() }
}
