//! Writes `assets.rs`, which lists the files that browsers download, under names that change with their content.
//!
//! An optimised build embeds them all. A quick build reads the bundle from the target folder at each request, so that
//! `./x up` can start the server first and build the bundle afterwards.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use carteiro_bundle::{SCRIPT, SOURCES, WASM};
use sha2::{Digest, Sha256};

fn main() -> Result<()> {
    let (root, out) = (Path::new(".."), PathBuf::from(env::var("OUT_DIR")?));
    for source in SOURCES.into_iter().chain(["style"]) {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let build_dir = out.ancestors().nth(3).context("OUT_DIR is not inside a target folder")?;
    let is_optimised = env::var("PROFILE")? == "release";
    // Before the bundle is built, as the tool does it, since the sources can change meanwhile.
    let version = carteiro_bundle::version(root)?;
    // `./x` sets it, and builds the bundle itself. It changes nothing in the binary, so Cargo is not told to watch it.
    if is_optimised || env::var_os("CARTEIRO_BUNDLE_LATER").is_none() {
        build_bundle(root, build_dir, if is_optimised { "wasm" } else { "wasm-quick" })?;
    }

    let mut source = String::new();
    let folder = carteiro_bundle::folder(build_dir, &version);
    // The two profiles make different files from the same sources.
    let version = if is_optimised { version } else { version + "-quick" };
    for (name, file, extension, content_type) in
        [("SCRIPT", SCRIPT, "js", "text/javascript; charset=utf-8"), ("WASM", WASM, "wasm", "application/wasm")]
    {
        let [plain, brotli, gzip] = ["", ".br", ".gz"].map(|ending| {
            let file = folder.join(format!("{file}{ending}"));
            if is_optimised { embedded(&file) } else { format!("Content::File({file:?})") }
        });
        let compressed = format!(r#"("br", {brotli}), ("gzip", {gzip})"#);
        source += &asset(name, &format!("{version}.{extension}"), content_type, &plain, &compressed);
    }
    for (name, extension, content_type, bytes) in [
        ("STYLE", "css", "text/css; charset=utf-8", styles(&root.join("style"))?),
        ("ICON", "svg", "image/svg+xml", fs::read(root.join("style/icon.svg"))?),
    ] {
        let (file, hash) = (out.join(name), hex::encode(&Sha256::digest(&bytes)[..8]));
        fs::write(&file, bytes)?;
        source += &asset(name, &format!("{hash}.{extension}"), content_type, &embedded(&file), "");
    }
    Ok(fs::write(out.join("assets.rs"), source)?)
}

fn embedded(file: &Path) -> String {
    format!("Content::Embedded(include_bytes!({file:?}))")
}

fn asset(name: &str, ending: &str, content_type: &str, plain: &str, compressed: &str) -> String {
    format!(
        "static {name}: Asset = Asset {{ path: \"/assets/carteiro-{ending}\", content_type: {content_type:?}, \
         plain: {plain}, compressed: &[{compressed}] }};\n"
    )
}

fn build_bundle(root: &Path, build_dir: &Path, profile: &str) -> Result<()> {
    let status = Command::new(env::var("CARGO")?)
        .args(["run", "--locked", "--package", "carteiro-bundle", "--example", "bundle", "--target-dir"])
        // A folder of its own, since the outer build has locked the usual one.
        .arg(build_dir.with_file_name("browser"))
        .args(["--", profile])
        .arg(build_dir)
        .current_dir(root)
        // These carry the outer build's flags, and clippy.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the bundle for browsers did not build");
    Ok(())
}

/// Every stylesheet as one. Their cascade layers give the order.
fn styles(folder: &Path) -> Result<Vec<u8>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    files.sort();
    Ok(files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?.concat())
}
