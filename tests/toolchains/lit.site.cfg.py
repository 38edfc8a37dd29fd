# The C API and the plugin, which `tests/run` builds beside `opt` first. The rest is as in lit-tests.

from pathlib import Path

config = globals()["config"]
lit_config = globals()["lit_config"]

HERE = Path(__file__).resolve().parent
lit_config.load_config(config, str(HERE.parents[1] / "lit-tests/lit.cfg.py"))
built = Path(lit_config.params.get("opt", HERE.parents[1] / "target/release/opt")).resolve().parent

config.name = "toolchains"
config.test_source_root = str(HERE)
config.environment["PKG_CONFIG_PATH"] = str(built / "prefix/lib/pkgconfig")
config.environment["LD_LIBRARY_PATH"] = str(built / "prefix/lib")
config.substitutions.append(("%{plugin}", str(built / "libmemopt_plugin.so")))
config.substitutions.append(("%{example}", str(HERE.parents[1] / "driver/capi/example.c")))
