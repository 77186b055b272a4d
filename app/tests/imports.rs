#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{fs, path::Path};

fn source_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap_or_default(),
    }
}

#[test]
fn each_module_imports_only_those_that_are_declared_above_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = source_of(&folder.join("lib"));
    let declared =
        root.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    let modules: Vec<_> = declared.collect();
    assert!(modules.len() > 10);
    for (index, module) in modules.iter().enumerate() {
        let source = source_of(&folder.join(module));
        let named: Vec<_> = source.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':').collect();
        for later in &modules[index + 1..] {
            let is_path = |word: &&&str| word.trim_start_matches("crate::").starts_with(&format!("{later}::"));
            assert_eq!(named.iter().find(is_path), None, "{module} imports {later}");
        }
    }
}
