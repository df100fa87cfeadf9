//! Serializes a parsed tree for comparison with html5lib and Chromium.

use nodepact::html::{Doctype, NodeId, NodeKind, Tree, names};

const NAMESPACED_ATTRIBUTES: [&str; 11] = [
    "xlink:actuate",
    "xlink:arcrole",
    "xlink:href",
    "xlink:role",
    "xlink:show",
    "xlink:title",
    "xlink:type",
    "xml:lang",
    "xml:space",
    "xmlns:xlink",
    "xmlns",
];

/// Serializes the descendants of `root` in the html5lib test format.
pub fn dump_tree(tree: &Tree, root: NodeId) -> String {
    let mut output = String::new();
    // `indents` has the child indent of each open node. `text_depth` is the depth of the previous node, if it was text.
    let (mut indents, mut text_depth) = (vec![0], None);
    for (node, depth) in tree.walk_subtree(root, |_, _| true).skip(1) {
        indents.truncate(depth);
        let indent = indents[depth - 1];
        let format_line =
            |extra_indent: usize, text: String| format!("| {}{text}\n", "  ".repeat(indent + extra_indent));
        let follows_text = text_depth.take() == Some(depth);
        match tree.kind(node) {
            NodeKind::Text(_) => {
                if follows_text {
                    output.truncate(output.len() - 2);
                    output += &format!("{}\"\n", tree.decode_data(node));
                } else {
                    output += &format_line(0, format!("\"{}\"", tree.decode_data(node)));
                }
                text_depth = Some(depth);
            }
            NodeKind::Comment => output += &format_line(0, format!("<!-- {} -->", tree.decode_data(node))),
            NodeKind::Doctype => {
                let doctype = Doctype::from_source(&tree.source[tree.span(node)]);
                let [public, system] = [doctype.public_id, doctype.system_id].map(Option::unwrap_or_default);
                let ids = if public.is_empty() && system.is_empty() {
                    String::new()
                } else {
                    format!(" \"{public}\" \"{system}\"")
                };
                output += &format_line(0, format!("<!DOCTYPE {}{ids}>", doctype.name));
            }
            kind => {
                let namespace_prefix = match kind {
                    NodeKind::Svg => "svg ",
                    NodeKind::MathMl => "math ",
                    _ => "",
                };
                output += &format_line(0, format!("<{namespace_prefix}{}>", tree.local_name(node)));
                let mut attributes = tree.collect_attributes(node);
                for (name, _) in attributes
                    .iter_mut()
                    .filter(|(name, _)| kind != NodeKind::Html && NAMESPACED_ATTRIBUTES.contains(&&**name))
                {
                    *name = if name == "xmlns" { "xmlns xmlns".into() } else { name.replace(':', " ").into() };
                }
                attributes.sort();
                output.extend(attributes.iter().map(|(name, value)| format_line(1, format!("{name}=\"{value}\""))));
                let is_template = tree.is_html_element(node, names::TEMPLATE);
                output.extend(is_template.then(|| format_line(1, "content".into())));
                indents.push(indent + 1 + usize::from(is_template));
            }
        }
    }
    output
}
