//! Builds what browsers download, and writes `assets.rs`, which embeds it in the binary under hashed names.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
const INPUTS: [&str; 8] =
    ["app", "frontend", "crates/model", "crates/language", "locales", "style", "Cargo.toml", "Cargo.lock"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new("..");
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    let mut bindgen = Bindgen::new();
    bindgen.input_path(build_wasm(root, &out)?).web(true)?.omit_default_module_path(true).generate(&out)?;
    let mut source = String::new();
    let mut embed = |name: &str, extension: &str, content_type: &str, bytes: &[u8]| {
        let path = format!("/assets/carteiro-{}.{extension}", hex::encode(&Sha256::digest(bytes)[..8]));
        source += &format!("static {name}: Asset = Asset {{ path: {path:?}, content_type: {content_type:?},");
        for (field, bytes) in [("plain", bytes.to_vec()), ("brotli", brotli(bytes)?), ("gzip", gzip(bytes)?)] {
            let file = out.join(format!("{name}.{field}"));
            fs::write(&file, bytes)?;
            source += &format!(" {field}: include_bytes!({file:?}),");
        }
        source += " };\n";
        anyhow::Ok(path)
    };
    let wasm = embed("WASM", "wasm", "application/wasm", &fs::read(out.join("carteiro_frontend_bg.wasm"))?)?;
    let script = fs::read_to_string(out.join("carteiro_frontend.js"))?;
    // The script starts itself, so that pages need none of their own.
    let script = format!("{script}\n__wbg_init({{ module_or_path: {wasm:?} }});\n");
    embed("SCRIPT", "js", "text/javascript; charset=utf-8", script.as_bytes())?;
    embed("STYLE", "css", "text/css; charset=utf-8", &styles(&root.join("style"))?)?;
    embed("ICON", "svg", "image/svg+xml", &fs::read(root.join("style/icon.svg"))?)?;
    Ok(fs::write(out.join("assets.rs"), source)?)
}

fn build_wasm(root: &Path, out: &Path) -> Result<PathBuf> {
    // A folder of its own, since the outer build has locked the usual one. Debug and release builds share it.
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is not inside a target folder")?.join("browser");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "carteiro-frontend", "--profile", "wasm", "--target", TARGET])
        .arg("--target-dir")
        .arg(&target_dir)
        .current_dir(root)
        // These carry the outer build's flags, and clippy.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the browser's half did not build; it needs Rust's {TARGET} target, which ./x installs");
    Ok(target_dir.join(TARGET).join("wasm/carteiro_frontend.wasm"))
}

/// Every stylesheet as one. Their cascade layers give the order.
fn styles(folder: &Path) -> Result<Vec<u8>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    files.sort();
    Ok(files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?.concat())
}

fn brotli(mut bytes: &[u8]) -> Result<Vec<u8>> {
    let mut compressed = Vec::new();
    brotli::BrotliCompress(&mut bytes, &mut compressed, &Default::default())?;
    Ok(compressed)
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
