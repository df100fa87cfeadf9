//! The rules of docs/architecture.md that can be checked on the source text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The top-level modules, from the top. A module may import only those after it.
const LAYERS: &[&str] = &[
    "frontend",
    "commands",
    "output",
    "service",
    "page",
    "http",
    "llm",
    "recording",
    "store",
    "cdp",
    "debug_log",
    "draft",
    "attribution",
    "verdict",
    "pair",
    "assertion",
    "snapshot",
    "scenario",
    "anchor",
    "geometry",
    "url",
    "document",
    "selector",
    "html",
    "pixels",
    "yaml",
    "error",
    "json",
    "sort",
    "text",
    "util",
];
const FIRST_PURE_LAYER: &str = "draft";

/// A path from the crate root, such as `["store", "format", "baseline"]`.
type ModulePath = Vec<String>;

/// Returns the code of each module under `directory`, without its comments and unit tests.
fn read_modules(directory: &Path, parent: &[String]) -> BTreeMap<ModulePath, String> {
    let mut modules = BTreeMap::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = if ["mod", "lib"].contains(&name) { parent.to_vec() } else { [parent, &[name.into()]].concat() };
        if path.is_dir() {
            modules.extend(read_modules(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && !["build", "main", "tests"].contains(&name)
        {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines: Vec<&str> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            modules.insert(module, lines.join("\n"));
        }
    }
    modules
}

fn read_crate() -> BTreeMap<ModulePath, String> {
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[])
}

/// Returns each `a::b` path in `code`, with `a::{b, c}` expanded.
fn list_paths(code: &str) -> Vec<ModulePath> {
    let is_name_character = |character: char| character.is_alphanumeric() || character == '_';
    let (mut paths, mut prefixes, mut path) = (Vec::new(), Vec::<ModulePath>::new(), ModulePath::new());
    let mut rest = code;
    while let Some(character) = rest.chars().next() {
        let name_length = rest.find(|character| !is_name_character(character)).unwrap_or(rest.len());
        if name_length == 0 {
            if character == '}' {
                prefixes.pop();
            }
            path = prefixes.last().cloned().unwrap_or_default();
            rest = &rest[character.len_utf8()..];
            continue;
        }
        path.push(rest[..name_length].to_owned());
        rest = &rest[name_length..];
        if let Some(after_separator) = rest.strip_prefix("::") {
            rest = after_separator;
            prefixes.extend(rest.starts_with('{').then(|| path.clone()));
        } else if path.len() > 1 {
            paths.push(path.clone());
        }
    }
    paths
}

/// Returns the module that defines the item which `importer` names as `path`, following re-exports.
fn resolve_path(modules: &BTreeMap<ModulePath, String>, importer: &[String], path: &[String]) -> Option<ModulePath> {
    let super_count = path.iter().take_while(|segment| *segment == "super").count();
    let absolute = match path[0].as_str() {
        "crate" => path[1..].to_vec(),
        "super" => [&importer[..importer.len() - super_count], &path[super_count..]].concat(),
        _ if modules.contains_key(&[importer, &path[..1]].concat()) => [importer, path].concat(),
        _ => return None,
    };
    let length = (0..=absolute.len()).rfind(|length| modules.contains_key(&absolute[..*length]))?;
    let (module, item) = (&absolute[..length], absolute.get(length));
    let exports = list_paths(&split_exports(&modules[module]).0);
    match exports.iter().find(|export| export.last() == item) {
        Some(export) => resolve_path(modules, module, export),
        None => Some(module.to_vec()),
    }
}

/// Separates the `pub use` statements of `code` from its other statements.
fn split_exports(code: &str) -> (String, String) {
    let is_export = |statement: &&str| {
        let words: Vec<&str> = statement.split_whitespace().take(2).collect();
        matches!(words[..], [visibility, "use"] if visibility.starts_with("pub"))
    };
    code.split_inclusive(';').partition(is_export)
}

/// Returns each pair of an importing and an imported module. A re-export is not an import.
fn list_imports() -> BTreeSet<(ModulePath, ModulePath)> {
    let modules = read_crate();
    let mut imports = BTreeSet::new();
    for (importer, code) in &modules {
        let imported = list_paths(&split_exports(code).1).into_iter();
        imports.extend(imported.filter_map(|path| Some((importer.clone(), resolve_path(&modules, importer, &path)?))));
    }
    imports
}

fn get_layer_index(module: &[String]) -> Option<usize> {
    LAYERS.iter().position(|layer| module.first().is_some_and(|name| name == layer))
}

#[test]
fn imports_point_downward() {
    let declared: BTreeSet<String> = read_crate().into_keys().filter_map(|module| module.into_iter().next()).collect();
    assert_eq!(declared, LAYERS.iter().map(|layer| layer.to_string()).collect());
    let upward_imports: Vec<String> = list_imports()
        .iter()
        .filter(|(importer, imported)| get_layer_index(imported) < get_layer_index(importer))
        .map(|(importer, imported)| format!("{} imports {}", importer.join("::"), imported.join("::")))
        .collect();
    assert!(upward_imports.is_empty(), "{}", upward_imports.join("\n"));
}

/// Returns the edges of `graph` that lie on a cycle.
fn find_cyclic_edges(graph: &BTreeSet<(String, String)>) -> Vec<String> {
    let has_path = |start: &String, goal: &String| {
        let (mut pending, mut visited) = (vec![start], BTreeSet::new());
        while let Some(node) = pending.pop() {
            pending.extend(graph.iter().filter(|(from, to)| from == node && visited.insert(to)).map(|(_, to)| to));
        }
        visited.contains(goal)
    };
    graph.iter().filter(|(from, to)| has_path(to, from)).map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn files_in_a_directory_form_no_cycle() {
    // An import is an edge between two entries of the innermost directory that contains both modules.
    let to_edge = |(importer, imported): (ModulePath, ModulePath)| {
        let depth = importer.iter().zip(&imported).take_while(|(left, right)| left == right).count();
        let to_entry = |module: &[String]| {
            format!("{}/{}", module[..depth].join("/"), module.get(depth).map_or("mod.rs", String::as_str))
        };
        (importer != imported).then(|| (to_entry(&importer), to_entry(&imported)))
    };
    let cyclic_edges = find_cyclic_edges(&list_imports().into_iter().filter_map(to_edge).collect());
    assert!(cyclic_edges.is_empty(), "these imports form cycles:\n{}", cyclic_edges.join("\n"));
}

#[test]
fn cycle_search_reports_only_the_edges_on_a_cycle() {
    let edges = [("a", "b"), ("b", "c"), ("c", "b"), ("c", "d")].map(|(from, to)| (from.into(), to.into()));
    assert_eq!(find_cyclic_edges(&edges.into()), ["b -> c", "c -> b"]);
    let paths = list_paths("use super::{a::{self, B}, c}; fn f() { crate::d::e(); }");
    let paths: Vec<String> = paths.iter().map(|path| path.join("::")).collect();
    assert_eq!(paths, ["super::a::self", "super::a::B", "super::c", "crate::d::e"]);
}

#[test]
fn pure_layers_use_no_files_sockets_clock_or_environment() {
    let first_pure_index = get_layer_index(&[FIRST_PURE_LAYER.into()]);
    let forbidden =
        ["process::", "stdout", "stdin", "println!", "ureq", "tungstenite", "fs::", "net::", "time::", "env::"];
    for (module, code) in read_crate().iter().filter(|(module, _)| get_layer_index(module) >= first_pure_index) {
        assert_eq!(forbidden.iter().find(|name| code.contains(*name)), None, "in {}", module.join("::"));
    }
}

#[test]
fn check_does_not_import_drafts_or_the_model() {
    let is_in =
        |module: &[String], prefixes: &[&str]| prefixes.iter().any(|prefix| module.join("::").starts_with(prefix));
    for (importer, imported) in list_imports() {
        let is_verdict_path =
            is_in(&importer, &["service::check", "service::pair_locator", "page", "store", "verdict"]);
        assert!(
            !(is_verdict_path && is_in(&imported, &["draft", "llm", "service::annotate"])),
            "{importer:?} imports {imported:?}"
        );
    }
}

#[test]
fn runtime_crates_are_the_permitted_six() {
    let manifest = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).unwrap();
    let section = manifest.split("[dependencies]\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let crates: Vec<&str> = section.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(crates, ["lexopt", "png", "serde_json", "sha2", "tungstenite", "ureq"]);
}
