//! `bundle PROFILE BUILD_DIR`, run in the repository's root, builds the bundle for the server in `BUILD_DIR`. The
//! profile is `wasm` or `wasm-quick`.

use std::{
    env, fs,
    io::Write,
    num::NonZero,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use brotli::enc::BrotliEncoderParams;
use carteiro_bundle::{SCRIPT, WASM, folder, version};
use flate2::{Compression, write::GzEncoder};
use walrus::{Module, passes::gc};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
const OPTIMISED: &str = "wasm";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [profile, build_dir] = arguments.as_slice() else { bail!("usage: bundle PROFILE BUILD_DIR") };
    let folder = folder(Path::new(build_dir), &version(Path::new("."))?);
    fs::create_dir_all(build_dir)?;
    // Held until this program ends, so that a second one waits.
    let lock = fs::File::create(Path::new(build_dir).join("bundle.lock"))?;
    lock.lock()?;
    // An optimised bundle does for a quick one too.
    if [profile, OPTIMISED].iter().any(|marker| folder.join(marker).exists()) {
        return Ok(());
    }

    let mut bindgen = Bindgen::new();
    // Cargo could strip these too, but would take with them the list of features that wasm-bindgen reads.
    bindgen.remove_name_section(true).remove_producers_section(true);
    let mut output =
        bindgen.input_path(compile(profile)?).web(true)?.omit_default_module_path(true).generate_output()?;
    remove_lazy_hydration(output.wasm_mut());
    // The script starts itself, so that pages need none of their own. The wasm's address differs only in its ending.
    let script =
        format!("{}\n__wbg_init({{ module_or_path: import.meta.url.replace(/js$/, 'wasm') }});\n", output.js());

    // The server may be running. It must find all of the files or none, so the folder gets its name last.
    let (all_versions, unfinished) =
        (folder.parent().context("no parent folder")?, folder.with_extension("unfinished"));
    if all_versions.exists() {
        fs::remove_dir_all(all_versions)?;
    }
    fs::create_dir_all(&unfinished)?;
    for (name, bytes) in [(SCRIPT, script.into_bytes()), (WASM, output.wasm_mut().emit_wasm())] {
        let (brotli_quality, gzipped) =
            if profile == OPTIMISED { (11, small_gzip(&bytes)?) } else { (1, quick_gzip(&bytes)?) };
        fs::write(unfinished.join(format!("{name}.br")), brotli(&bytes, brotli_quality)?)?;
        fs::write(unfinished.join(format!("{name}.gz")), gzipped)?;
        fs::write(unfinished.join(name), bytes)?;
    }
    fs::write(unfinished.join(profile), "")?;
    Ok(fs::rename(unfinished, folder)?)
}

/// It uses the target folder that this program was built in, which is not the server's: that may be locked.
fn compile(profile: &str) -> Result<PathBuf> {
    let program = env::current_exe()?;
    let target_dir = program.ancestors().nth(3).context("this program is not in a target folder")?;
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "carteiro-frontend", "--profile", profile, "--target", TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        .status()?;
    ensure!(status.success(), "the wasm did not build; it needs Rust's {TARGET} target, which ./x installs");
    Ok(target_dir.join(TARGET).join(profile).join("carteiro_frontend.wasm"))
}

/// Leptos compiles each view a second time for `hydrate_lazy`, which Settings does not call. The linker keeps that
/// code, since every `AnyView` has a pointer to it, and it is over a tenth of the wasm.
fn remove_lazy_hydration(module: &mut Module) {
    let is_unused = |name: &String| name.contains("IntoAny>::into_any::hydrate_async");
    for function in module.funcs.iter_mut().filter(|function| function.name.as_ref().is_some_and(is_unused)) {
        let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
        body.instrs_mut().clear();
        body.unreachable();
    }
    gc::run(module);
}

fn brotli(mut bytes: &[u8], quality: i32) -> Result<Vec<u8>> {
    let mut compressed = Vec::new();
    brotli::BrotliCompress(&mut bytes, &mut compressed, &BrotliEncoderParams { quality, ..Default::default() })?;
    Ok(compressed)
}

/// A few percent smaller than the best level of an ordinary encoder.
fn small_gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let (mut compressed, options) =
        (Vec::new(), zopfli::Options { iteration_count: NonZero::<u64>::MIN, ..Default::default() });
    zopfli::compress(options, zopfli::Format::Gzip, bytes, &mut compressed)?;
    Ok(compressed)
}

fn quick_gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
