//! Checks that the server's modules import in one direction.

use std::path::{Path, PathBuf};

/// A module may import only those after it.
const LAYERS: [&str; 11] =
    ["cli", "app", "config", "metrics", "ws", "http", "cluster", "services", "error", "store", "platform"];
/// These reach the database only through services.
const LAYERS_WITHOUT_STORE: [&str; 3] = ["metrics", "ws", "http"];

fn list_source_files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| list_source_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

/// Returns the first segment of each path that starts at the crate's root. `depth` is the file's module depth.
fn list_imported_layers(source: &str, depth: usize) -> Vec<&str> {
    let is_identifier = |letter: char| letter.is_alphanumeric() || letter == '_';
    // In a test module `super` is the file itself.
    let source = source.split("#[cfg(test)]").next().unwrap();
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut layers = Vec::new();
    for line in lines {
        for prefix in ["crate::".to_owned(), "super::".repeat(depth)] {
            for path in line.split(&prefix).skip(1) {
                let items = path.strip_prefix('{').map_or(vec![path], |group| group.split(',').collect());
                layers.extend(
                    items
                        .iter()
                        .map(|item| item.trim().split(|letter| !is_identifier(letter)).next().unwrap()),
                );
            }
        }
    }
    layers
}

fn is_import_allowed(importer: &str, imported: &str) -> bool {
    let find_index = |name| {
        LAYERS.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name:?} is not in LAYERS"))
    };
    find_index(importer) <= find_index(imported)
        && !(imported == "store" && LAYERS_WITHOUT_STORE.contains(&importer))
}

#[test]
fn no_module_imports_a_higher_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut violations, mut import_count) = (Vec::new(), 0);
    for file in list_source_files(&root) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let segments: Vec<_> = module
            .iter()
            .map(|segment| segment.to_str().unwrap())
            .filter(|&segment| segment != "mod")
            .collect();
        if ["lib", "main"].contains(&segments[0]) {
            continue;
        }
        for imported in list_imported_layers(&std::fs::read_to_string(&file).unwrap(), segments.len()) {
            import_count += 1;
            if !is_import_allowed(segments[0], imported) {
                violations.push(format!("{} imports {imported}", module.display()));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
    assert!(import_count > 100, "only {import_count} imports were found");
}

#[test]
fn backward_imports_are_detected_in_every_form() {
    let source = "use crate::http::Forwarder;\nuse crate::{app, ws::OpenSockets};\nfn run() { super::super::cli::run() }";
    let imported = list_imported_layers(source, 2);
    assert_eq!(imported, ["http", "app", "ws", "cli"]);
    assert!(imported.iter().all(|layer| !is_import_allowed("services", layer)));
    assert!(!is_import_allowed("http", "store"));
}
