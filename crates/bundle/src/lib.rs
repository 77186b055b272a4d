//! The *bundle* is the wasm and the script that browsers download. The `bundle` example builds it, and the server's
//! build script refers to it. This is what the two must agree on.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

/// What the bundle is made from, within the repository.
pub const SOURCES: [&str; 8] =
    ["app", "frontend", "crates/bundle", "crates/language", "crates/model", "locales", "Cargo.toml", "Cargo.lock"];

pub const SCRIPT: &str = "carteiro.js";
pub const WASM: &str = "carteiro.wasm";

/// A hash of the sources. It is known before the bundle has been built, so the server does not have to wait for that.
pub fn version(root: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    // Editors keep their temporary files under such names.
    let is_source = |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let walk = |source| WalkDir::new(root.join(source)).sort_by_file_name().into_iter().filter_entry(is_source);
    for entry in SOURCES.into_iter().flat_map(walk) {
        let entry = entry?;
        if entry.file_type().is_file() {
            hash.update(fs::read(entry.path())?);
        }
    }
    Ok(hex::encode(&hash.finalize()[..8]))
}

/// Where the files are for the server in `build_dir`, which is such as `target/debug`. Beside each is its `.br` and
/// its `.gz`.
pub fn folder(build_dir: &Path, version: &str) -> PathBuf {
    build_dir.join("bundle").join(version)
}
