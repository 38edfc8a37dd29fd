//! The committed header is the one that `cbindgen` makes. `lit-tests/toolchains` builds and runs the example.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("capi/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/capi/mod.rs")).generate();
    let (mut made, header) = (Vec::new(), folder.join("capi/memopt.h"));
    bindings.unwrap().write(&mut made);
    if std::env::var_os("BLESS").is_some() {
        fs::write(&header, &made).unwrap();
    }
    assert!(made == fs::read(header).unwrap(), "run `BLESS=1 cargo test -p memopt --test capi`");
}
