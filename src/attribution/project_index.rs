//! Distinguishes the project's own source from dependencies and build output.

const DEPENDENCY_DIRECTORIES: [&str; 3] = ["node_modules", "bower_components", ".yarn"];
const GENERATED_DIRECTORIES: [&str; 7] = [".next", "_next", ".nuxt", ".angular", ".svelte-kit", ".vite", ".umi"];
const VENDOR_DIRECTORIES: &str = "vendor vendors third_party third-party thirdparty 3rdparty";
/// Below these directories, `vendor` is a feature of the app, such as its list of suppliers.
const FEATURE_DIRECTORIES: &str = "app views pages routes components features modules screens";
/// A `lib` or `plugins` directory in one of these holds copies of libraries.
const ASSET_DIRECTORIES: &str = "static public assets wwwroot webapp";
const LIBRARY_NAMES: &str = "bootstrap bulma foundation materialize uikit semantic semantic-ui layui element-ui \
    element-plus antd iview vant weui amazeui font-awesome fontawesome jquery-ui easyui select2 datatables normalize";

/// The extensions of each kind of file, separated by spaces.
pub(super) const STYLE_FILES: &str = "css scss less pcss postcss vue svelte astro html ts";
pub(super) const SCRIPT_FILES: &str = "js jsx mjs cjs ts tsx vue svelte";
pub(super) const TEXT_FILES: &str = "js jsx mjs ts tsx vue svelte astro html json json5 yaml yml po properties ftl xlf";

/// Returns the part of `path` from its innermost dependency directory on, or `None` if it is not in a dependency.
pub(super) fn find_dependency_path(path: &str) -> Option<&str> {
    let find_start = |directory: &&str| format!("/{path}").rfind(&format!("/{directory}/"));
    DEPENDENCY_DIRECTORIES.iter().find_map(find_start).map(|start| &path[start..])
}

/// Returns whether the path or URL `path` is in a dependency or in a development server's build output.
pub(super) fn is_foreign_path(path: &str) -> bool {
    path.split(['/', '\\']).any(|name| DEPENDENCY_DIRECTORIES.contains(&name) || GENERATED_DIRECTORIES.contains(&name))
}

/// Returns whether the root-relative `path` is a style sheet of a library that was copied into the project, or a
/// minified one.
pub(super) fn is_vendored_path(path: &str) -> bool {
    let is_listed = |names: &str, name: &str| names.split(' ').any(|other| other == name);
    let is_library_name = |name: &str| {
        let version_start = name.find(|character: char| character.is_ascii_digit());
        let stem = name[..version_start.unwrap_or(name.len())].trim_end_matches('v').trim_end_matches(['-', '@', '.']);
        is_listed(LIBRARY_NAMES, name) || is_listed(LIBRARY_NAMES, stem)
    };
    let path = path.to_ascii_lowercase();
    let Some((stem, extension @ ("css" | "scss" | "less"))) = path.rsplit_once('.') else { return false };
    let mut directories: Vec<&str> = stem.split('/').collect();
    let name = directories.pop().unwrap_or_default();
    // In `src`, a file or a directory with a library's name usually has the project's overrides.
    let is_in_source = directories.contains(&"src");
    let (mut is_in_feature, mut parent) = (false, "");
    let is_vendor_directory = |directory| {
        let is_asset_parent = is_listed(ASSET_DIRECTORIES, parent);
        let is_vendored = (is_listed(VENDOR_DIRECTORIES, directory) && (!is_in_feature || is_asset_parent))
            || (is_listed("lib libs plugins", directory) && is_asset_parent)
            || (is_library_name(directory) && (!is_in_source || is_listed("lib libs", parent)));
        (is_in_feature, parent) = (is_in_feature || is_listed(FEATURE_DIRECTORIES, directory), directory);
        is_vendored
    };
    let is_library_file = name.ends_with(".min") || (extension == "css" && !is_in_source && is_library_name(name));
    !path.contains("://") && (is_library_file || directories.into_iter().any(is_vendor_directory))
}

/// Returns whether the root-relative `path` is a file that the project's developers do not edit.
pub(super) fn is_library_path(path: &str) -> bool {
    is_foreign_path(path) || is_vendored_path(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn distinguishes_copied_libraries_from_own_style_sheets() {
        let vendored = "vendor/ui/ui.css src/styles/vendor/_grid.scss css/site.min.css lib/bootstrap/css/grid.css \
            wwwroot/lib/ui/ui.css static/layui-v2.9.8/css/layui.css css/bootstrap.css app/assets/vendor/ui.less";
        let own = "src/views/vendor/list.css src/app/vendors/vendors.component.scss vendor/index.html src/lib/ui.css \
            libs/ui/src/button.scss src/styles/element-ui.css css/bootstrap-overrides.css scss/bootstrap.scss";
        for (paths, is_expected) in [(vendored, true), (own, false)] {
            paths.split(' ').for_each(|path| assert_eq!(super::is_vendored_path(path), is_expected, "{path}"));
        }
    }
}
