//! The files under `overlay/`, embedded in the binary, and the bundler that links their modules into a classic script.
//!
//! A page cannot import from the binary. The bundler puts each ES module in its own block, after the modules that it
//! imports, and replaces its `import` and `export` statements with reads and writes of a table. It supports only
//! `import { a } from './b.js'`, `export { a } from './b.js'`, and `export` before `const`, `function` or `class`.

use std::sync::LazyLock;

use super::embedded_file::EmbeddedFile;
use crate::anchor::features::hash_fnv;

macro_rules! embed_files {
    ($($path:literal),* $(,)?) => {{
        static FILES: [EmbeddedFile; [$($path),*].len()] =
            [$(EmbeddedFile::new($path, include_bytes!(concat!(env!("OUT_DIR"), "/overlay/", $path)))),*];
        &FILES
    }};
}

/// The order does not matter.
pub(super) static EMBEDDED_FILES: &[EmbeddedFile] = embed_files![
    "attribution/arrangement.js",
    "attribution/candidate.js",
    "attribution/component.js",
    "attribution/content.js",
    "attribution/distances.js",
    "attribution/index.js",
    "attribution/shorthands.js",
    "attribution/sizes.js",
    "attribution/spacing.js",
    "attribution/visibility.js",
    "bridge/bridge.js",
    "bridge/replay.js",
    "bridge/source_offsets.js",
    "bridge/steps.js",
    "bridge/style_sheets.js",
    "bridge/synthetic_input.js",
    "bridge/view_state.js",
    "inventory/boxes.js",
    "inventory/colors.js",
    "inventory/containment.js",
    "inventory/controls.js",
    "inventory/covers.js",
    "inventory/edges.js",
    "inventory/elements.js",
    "inventory/finding.js",
    "inventory/icons.js",
    "inventory/images.js",
    "inventory/index.js",
    "inventory/items.js",
    "inventory/legibility.js",
    "inventory/paint_order.js",
    "inventory/relations.js",
    "inventory/shapes.js",
    "inventory/source_markup.js",
    "inventory/surfaces.js",
    "inventory/surroundings.js",
    "isolation/allowances.js",
    "isolation/browser_ui.js",
    "isolation/cache_storage.js",
    "isolation/cookies.js",
    "isolation/guard.js",
    "isolation/index.js",
    "isolation/indexed_db.js",
    "isolation/messaging.js",
    "isolation/navigation.js",
    "isolation/operations.js",
    "isolation/preference_rules.js",
    "isolation/preferences.js",
    "isolation/requests.js",
    "isolation/storage_view.js",
    "isolation/web_storage.js",
    "picker/card.js",
    "picker/card_placement.js",
    "picker/carried_state.js",
    "picker/commands.js",
    "picker/composer.js",
    "picker/controls.js",
    "picker/dom.js",
    "picker/frame_targets.js",
    "picker/highlights.js",
    "picker/hit_test.js",
    "picker/index.js",
    "picker/input.js",
    "picker/listener_order.js",
    "picker/messages.js",
    "picker/overlay.js",
    "picker/note_list.js",
    "picker/picker.css",
    "picker/pin_details.js",
    "picker/pin_messages.js",
    "picker/pin_panel.css",
    "picker/pin_panel.js",
    "picker/pins.js",
    "picker/scenario_fields.js",
    "picker/toolbar.js",
    "picker/visible_area.js",
    "preview/activity.js",
    "preview/api_client.js",
    "preview/comparison.js",
    "preview/frame.js",
    "preview/index.html",
    "preview/main.js",
    "preview/messages.js",
    "preview/notes.js",
    "preview/preview.css",
    "preview/unsaved_note.js",
    "preview/versions.js",
    "preview/viewport.html",
    "preview/viewport.js",
    "preview/widgets.js",
    "probe/actions.js",
    "probe/appearance.js",
    "probe/clipping.js",
    "probe/compared_styles.js",
    "probe/content.js",
    "probe/decoration.js",
    "probe/dom.js",
    "probe/dynamic_content.js",
    "probe/features.js",
    "probe/image_hash.js",
    "probe/index.js",
    "probe/element_description.js",
    "probe/element_groups.js",
    "probe/layout_context.js",
    "probe/lease.js",
    "probe/lines.js",
    "probe/markup.js",
    "probe/matches.js",
    "probe/neighbors.js",
    "probe/overflow.js",
    "probe/page_state.js",
    "probe/paint.js",
    "probe/provenance.js",
    "probe/render_context.js",
    "probe/resources.js",
    "probe/row_keys.js",
    "probe/scroll.js",
    "probe/scrollbars.js",
    "probe/selector.js",
    "probe/shadow_hosts.js",
    "probe/signature.js",
    "probe/source_hashes.js",
    "probe/stabilize.js",
    "probe/staleness.js",
    "probe/style.js",
    "probe/style_carriers.js",
    "probe/style_effect.js",
    "probe/text.js",
    "probe/text_contrast.js",
    "probe/text_metrics.js",
    "probe/user_state.js",
    "probe/visibility.js",
    "recorder/causes.js",
    "recorder/frames.js",
    "recorder/hover_hold.js",
    "recorder/inputs.js",
    "recorder/page_history.js",
    "recorder/recorded_page.js",
    "recorder/recorder.js",
    "recorder/reduction.js",
    "recorder/scanner.js",
];

/// The modules whose exports the binary calls in the isolated world.
pub(super) const PROBE_ENTRY_MODULES: [&str; 4] =
    ["probe/index.js", "inventory/index.js", "attribution/index.js", "picker/index.js"];
const BRIDGE_ENTRY_MODULE: &str = "bridge/bridge.js";
const ISOLATION_ENTRY_MODULE: &str = "isolation/index.js";

/// Returns the embedded file at `path`, relative to `overlay/`.
pub fn get_embedded_file(path: &str) -> Option<&'static str> {
    EMBEDDED_FILES.iter().find(|file| file.path == path).map(EmbeddedFile::get_text)
}

/// The isolated world's name. A world outlives the connection, so the name includes a hash of the sources. Every check
/// needs it, so it is computed without bundling.
pub static WORLD_NAME: LazyLock<String> = LazyLock::new(|| {
    let files = EMBEDDED_FILES.iter().filter(|file| !file.path.starts_with("preview/"));
    let chunks = files.flat_map(|file| file.compressed.as_chunks().0).map(|chunk| u32::from_le_bytes(*chunk));
    format!("nodepact-{:08x}", hash_fnv(chunks))
});

/// The result of [`CALL_FUNCTION`] in a world where the script from [`build_install_script`] has not run.
pub const NOT_INSTALLED: &str = "absent";

/// Calls a function of the probe or the picker. JSON text is transferred much faster than CDP's structured values.
pub const CALL_FUNCTION: &str = "async function (name, args) {
  const call = globalThis[Symbol.for('nodepact')]?.[name];
  return call ? JSON.stringify((await call(...JSON.parse(args))) ?? null) : 'absent';
}";

/// Like [`CALL_FUNCTION`], for a function that takes or returns a DOM node.
pub const CALL_RAW_FUNCTION: &str =
    "function (name, argument) { return globalThis[Symbol.for('nodepact')][name](argument); }";

/// Returns the source of the only export of the file at `path`, which runs in the main world of the user's tab.
pub fn get_main_world_function(path: &str) -> &'static str {
    let source = get_embedded_file(path).unwrap_or_default();
    source.split_once("\nexport ").map_or("", |(_, function)| function)
}

/// Returns the script that installs the probe and the picker in an isolated world.
pub fn build_install_script() -> String {
    let bundle = bundle_modules(&get_embedded_file, &PROBE_ENTRY_MODULES).expect("a unit test bundles the same files");
    format!("globalThis[Symbol.for('nodepact')] ??= {bundle}, 0")
}

/// Returns the script that runs first in a previewed document.
pub fn build_bridge_script() -> String {
    bundle_modules(&get_embedded_file, &[BRIDGE_ENTRY_MODULE]).expect("a unit test bundles the same files") + ";\n"
}

/// Returns an expression that evaluates to the exports of the script that keeps a replay from writing.
pub fn build_isolation_script() -> String {
    bundle_modules(&get_embedded_file, &[ISOLATION_ENTRY_MODULE]).expect("a unit test bundles the same files")
}

/// Returns an expression that runs `entry_paths` and their imports, and evaluates to the exports of `entry_paths`.
fn bundle_modules(get_source: SourceLookup, entry_paths: &[&str]) -> Result<String, String> {
    let mut linker = Linker { get_source, importers: Vec::new(), modules: Vec::new() };
    for path in entry_paths {
        linker.load_module(path)?;
    }
    let mut script = String::from("(function () {\n'use strict';\nconst $exports = {};\n");
    script.extend(linker.modules.iter().map(Module::format_block));
    let entry_exports: Vec<String> = entry_paths.iter().map(|path| format!("...$exports['{path}']")).collect();
    Ok(script + &format!("return {{ {} }};\n}})()", entry_exports.join(", ")))
}

pub(super) struct Module<'s> {
    path: String,
    /// Includes the re-exports.
    pub imports: Vec<Import<'s>>,
    pub exports: Vec<&'s str>,
    /// The source without its `import` statements and `export` keywords.
    pub body: String,
}

pub(super) struct Import<'s> {
    /// Relative to `overlay/`.
    pub path: String,
    pub names: Vec<&'s str>,
    /// Whether the statement is `export { a } from`, which binds no name in the module.
    is_reexport: bool,
}

/// Returns the source of the file at a path relative to `overlay/`.
type SourceLookup<'s> = &'s dyn Fn(&str) -> Option<&'static str>;

struct Linker<'s> {
    get_source: SourceLookup<'s>,
    /// The paths of the modules that are being loaded, the entry module first.
    importers: Vec<String>,
    /// The loaded modules, each after its imports.
    modules: Vec<Module<'s>>,
}

impl Linker<'_> {
    /// Loads `path` and its imports, and returns its index in `modules`.
    fn load_module(&mut self, path: &str) -> Result<usize, String> {
        if let Some(index) = self.modules.iter().position(|module| module.path == path) {
            return Ok(index);
        }
        let is_cycle = self.importers.iter().any(|importer| importer == path);
        self.importers.push(path.to_owned());
        if is_cycle {
            return Err(format!("import cycle: {}", self.importers.join(" -> ")));
        }
        let source = (self.get_source)(path)
            .ok_or_else(|| format!("a module is not in EMBEDDED_FILES: {}", self.importers.join(" -> ")))?;
        let module = Module::parse_source(path, source)?;
        for import in &module.imports {
            let index = self.load_module(&import.path)?;
            if let Some(name) = import.names.iter().find(|name| !self.modules[index].exports.contains(name)) {
                return Err(format!("{path} imports `{name}`, which {} does not export", import.path));
            }
        }
        self.importers.pop();
        self.modules.push(module);
        Ok(self.modules.len() - 1)
    }
}

impl<'s> Module<'s> {
    /// `source` must be formatted by Prettier, so that each top-level statement starts a line.
    pub fn parse_source(path: &str, source: &'s str) -> Result<Module<'s>, String> {
        let (mut imports, mut exports, mut body) = (Vec::new(), Vec::new(), String::with_capacity(source.len()));
        let mut rest = source;
        while let Some(line) = rest.split_inclusive('\n').next() {
            let make_error = || format!("{path}: unsupported statement `{}`", line.trim_end());
            if line.starts_with("import ") || line.starts_with("export {") {
                let (statement, remainder) = rest.split_once(';').ok_or_else(make_error)?;
                let import = parse_import(path, statement).ok_or_else(make_error)?;
                exports.extend(import.names.iter().filter(|_| import.is_reexport));
                imports.push(import);
                rest = remainder;
                continue;
            }
            let declaration = line.strip_prefix("export ");
            if let Some(declaration) = declaration {
                exports.push(parse_declared_name(declaration).ok_or_else(make_error)?);
            }
            body += declaration.unwrap_or(line);
            rest = &rest[line.len()..];
        }
        body.push('\n');
        Ok(Module { path: path.to_owned(), imports, exports, body })
    }

    /// Returns a block statement that runs this module and stores its exports in `$exports`.
    fn format_block(&self) -> String {
        let (reexports, imports): (Vec<&Import>, Vec<&Import>) =
            self.imports.iter().partition(|import| import.is_reexport);
        let format_import =
            |import: &&Import| format!("const {{ {} }} = $exports['{}'];\n", import.names.join(", "), import.path);
        let format_export = |name: &&str| match reexports.iter().find(|import| import.names.contains(name)) {
            Some(import) => format!("{name}: $exports['{}'].{name}", import.path),
            None => name.to_string(),
        };
        let imports: String = imports.iter().map(format_import).collect();
        let exports: Vec<String> = self.exports.iter().map(format_export).collect();
        format!("{{\n{imports}{}$exports['{}'] = {{ {} }};\n}}\n", self.body, self.path, exports.join(", "))
    }
}

/// Parses `import { a, b } from './c.js'`, or the same with `export`, in the module at `importer_path`.
fn parse_import<'s>(importer_path: &str, statement: &'s str) -> Option<Import<'s>> {
    let list = statement.strip_prefix("import {").or(statement.strip_prefix("export {"))?;
    let (list, specifier) = list.strip_suffix('\'')?.split_once("} from '")?;
    let names: Vec<&str> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    // Every module is exactly one directory below `overlay/`.
    let path = match specifier.strip_prefix("../") {
        Some(path) => path.to_owned(),
        None => format!("{}/{}", importer_path.split_once('/')?.0, specifier.strip_prefix("./")?),
    };
    names.iter().all(|name| name.chars().all(is_identifier_char)).then_some(Import {
        path,
        names,
        is_reexport: statement.starts_with("export"),
    })
}

/// Returns the name that `declaration` binds. `let` is rejected: an importer receives a copy of the value, and would
/// not see a later assignment.
fn parse_declared_name(declaration: &str) -> Option<&str> {
    let keywords = ["const ", "function ", "async function ", "class "];
    let rest = keywords.iter().find_map(|keyword| declaration.strip_prefix(keyword))?;
    rest.split(|character| !is_identifier_char(character)).next().filter(|name| !name.is_empty())
}

fn is_identifier_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundle_sources(entry_source: &'static str, other_source: &'static str) -> Result<String, String> {
        let files = [("a/entry.js", entry_source), ("b/other.js", other_source)];
        bundle_modules(&|path| files.iter().find(|file| file.0 == path).map(|file| file.1), &["a/entry.js"])
    }

    #[test]
    fn embedded_files_equal_their_sources() {
        for file in EMBEDDED_FILES {
            let path = format!("{}/overlay/{}", env!("CARGO_MANIFEST_DIR"), file.path);
            assert!(file.get_text() == std::fs::read_to_string(&path).unwrap(), "{path}");
        }
    }

    #[test]
    fn embedded_modules_have_no_cycle_or_unknown_import() {
        for path in EMBEDDED_FILES.iter().map(|file| file.path).filter(|path| path.ends_with(".js")) {
            assert_eq!(bundle_modules(&get_embedded_file, &[path]).err(), None);
        }
        assert!(build_install_script().contains("$exports['picker/overlay.js'] ="));
        assert!(!build_bridge_script().contains("picker/overlay.js']"));
    }

    #[test]
    fn each_module_has_its_own_block_after_its_imports() {
        let entry_source =
            "import {\n  a,\n} from '../b/other.js';\nexport { b } from '../b/other.js';\nexport const c = a;";
        let script = bundle_sources(entry_source, "const c = 1;\nexport const a = c;\nexport const b = 2;").unwrap();
        let expected = "(function () { 'use strict'; const $exports = {}; \
            { const c = 1; const a = c; const b = 2; $exports['b/other.js'] = { a, b }; } \
            { const { a } = $exports['b/other.js']; const c = a; \
            $exports['a/entry.js'] = { b: $exports['b/other.js'].b, c }; } \
            return { ...$exports['a/entry.js'] }; })()";
        assert_eq!(script.split_whitespace().collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn rejects_cycles_unknown_imports_and_unsupported_statements() {
        let import = "import { a } from '../b/other.js';";
        for (entry_source, other_source, expected) in [
            (import, "import { c } from '../a/entry.js';", "cycle: a/entry.js -> b/other.js -> a/entry.js"),
            (import, "const a = 1;", "imports `a`, which b/other.js does not export"),
            (import, "export let a = 1;", "unsupported statement `export let a = 1;`"),
            ("import { a } from './missing.js';", "", "a/entry.js -> a/missing.js"),
            ("import { a as b } from '../b/other.js';", "", "unsupported statement"),
            ("import * as a from '../b/other.js';", "", "unsupported statement"),
            ("export default 1;", "", "unsupported statement"),
        ] {
            let error = bundle_sources(entry_source, other_source).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
