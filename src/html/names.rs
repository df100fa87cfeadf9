//! Interned tag names, and the categories that the standard assigns them to.

use std::collections::HashMap;

/// An interned lowercase tag name. The constants are valid in every tree; any other name is valid only in its own tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TagName(pub(super) u16);

macro_rules! define_known_names {
    ($($constant:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum NameIndex { NAMELESS, $($constant,)* }

        /// The name of every node that is not an element.
        pub const NAMELESS: TagName = TagName(NameIndex::NAMELESS as u16);
        $(pub const $constant: TagName = TagName(NameIndex::$constant as u16);)*
        const KNOWN_NAMES: &[&str] = &["", $($text,)*];

        fn find_known_name(text: &str) -> Option<TagName> {
            match text {
                $($text => Some($constant),)*
                _ => None,
            }
        }
    };
}

define_known_names! {
    A "a" ADDRESS "address" ANNOTATION_XML "annotation-xml" APPLET "applet" AREA "area" ARTICLE "article"
    ASIDE "aside" B "b" BASE "base" BASEFONT "basefont" BGSOUND "bgsound" BIG "big" BLOCKQUOTE "blockquote"
    BODY "body" BR "br" BUTTON "button" CAPTION "caption" CENTER "center" CODE "code" COL "col" COLGROUP "colgroup"
    DD "dd" DESC "desc" DETAILS "details" DIALOG "dialog" DIR "dir" DIV "div" DL "dl" DT "dt" EM "em" EMBED "embed"
    FIELDSET "fieldset" FIGCAPTION "figcaption" FIGURE "figure" FONT "font" FOOTER "footer"
    FOREIGNOBJECT "foreignobject" FORM "form" FRAME "frame" FRAMESET "frameset" H1 "h1" H2 "h2" H3 "h3" H4 "h4"
    H5 "h5" H6 "h6" HEAD "head" HEADER "header" HGROUP "hgroup" HR "hr" HTML "html" I "i" IFRAME "iframe"
    IMAGE "image" IMG "img" INPUT "input" KEYGEN "keygen" LI "li" LINK "link" LISTING "listing" MAIN "main"
    MALIGNMARK "malignmark" MARQUEE "marquee" MATH "math" MENU "menu" META "meta" MGLYPH "mglyph" MI "mi" MN "mn"
    MO "mo" MS "ms" MTEXT "mtext" NAV "nav" NOBR "nobr" NOEMBED "noembed" NOFRAMES "noframes" NOSCRIPT "noscript"
    OBJECT "object" OL "ol" OPTGROUP "optgroup" OPTION "option" P "p" PARAM "param" PLAINTEXT "plaintext" PRE "pre"
    RB "rb" RP "rp" RT "rt" RTC "rtc" RUBY "ruby" S "s" SCRIPT "script" SEARCH "search" SECTION "section"
    SELECT "select" SMALL "small" SOURCE "source" SPAN "span" STRIKE "strike" STRONG "strong" STYLE "style"
    SUB "sub" SUMMARY "summary" SUP "sup" SVG "svg" TABLE "table" TBODY "tbody" TD "td" TEMPLATE "template"
    TEXTAREA "textarea" TFOOT "tfoot" TH "th" THEAD "thead" TITLE "title" TR "tr" TRACK "track" TT "tt" U "u"
    UL "ul" VAR "var" WBR "wbr" XMP "xmp"
}

#[rustfmt::skip]
impl TagName {
    pub fn is_heading(self) -> bool {
        matches!(self, H1 | H2 | H3 | H4 | H5 | H6)
    }

    /// Whether the element's end tag may be omitted.
    pub fn has_optional_end_tag(self) -> bool {
        self.has_implied_end_tag() || matches!(self, HTML | HEAD | BODY | CAPTION | COLGROUP | TBODY | THEAD | TFOOT | TR | TD | TH)
    }

    /// Whether the element's content is text in which tags and character references are not recognized.
    pub fn is_raw_text(self) -> bool {
        matches!(self, SCRIPT | STYLE | XMP | IFRAME | NOEMBED | NOFRAMES | NOSCRIPT | PLAINTEXT)
    }

    /// Whether the element's content is text up to its end tag.
    pub fn is_text_only(self) -> bool {
        self.is_raw_text() || matches!(self, TITLE | TEXTAREA)
    }

    /// Whether a line break immediately after the start tag is dropped.
    pub fn drops_first_line_break(self) -> bool {
        matches!(self, PRE | LISTING | TEXTAREA)
    }

    /// The standard's "implied end tags".
    pub(super) fn has_implied_end_tag(self) -> bool {
        matches!(self, DD | DT | LI | OPTGROUP | OPTION | P | RB | RP | RT | RTC)
    }

    pub(super) fn is_formatting(self) -> bool {
        matches!(self, A | B | BIG | CODE | EM | FONT | I | NOBR | S | SMALL | STRIKE | STRONG | TT | U)
    }

    /// Whether the start tag closes an open paragraph and has no other special handling.
    pub(super) fn is_plain_block(self) -> bool {
        matches!(self, ADDRESS | ARTICLE | ASIDE | BLOCKQUOTE | CENTER | DETAILS | DIALOG | DIR | DIV | DL | FIELDSET
            | FIGCAPTION | FIGURE | FOOTER | HEADER | HGROUP | MAIN | MENU | NAV | OL | SEARCH | SECTION | SUMMARY | UL)
    }

    /// Whether the element is always processed with the "in head" rules, wherever it appears.
    pub(super) fn belongs_in_head(self) -> bool {
        matches!(self, BASE | BASEFONT | BGSOUND | LINK | META | NOFRAMES | SCRIPT | STYLE | TEMPLATE | TITLE)
    }

    pub(super) fn is_table_part(self) -> bool {
        matches!(self, CAPTION | COL | COLGROUP | TBODY | TD | TFOOT | TH | THEAD | TR)
    }

    pub(super) fn is_scope_boundary(self) -> bool {
        matches!(self, APPLET | CAPTION | HTML | TABLE | TD | TH | MARQUEE | OBJECT | SELECT | TEMPLATE)
    }

    /// The standard's "special" category, without the void elements, which are never open.
    pub(super) fn is_special(self) -> bool {
        (self.is_plain_block() && self != DIALOG) || self.is_scope_boundary() || self.is_table_part() || self.is_heading()
            || self.is_text_only()
            || matches!(self, BODY | BUTTON | DD | DT | FORM | FRAMESET | HEAD | LI | LISTING | P | PRE)
    }

    /// Whether the start tag closes the enclosing SVG or MathML content.
    pub(super) fn leaves_foreign_content(self) -> bool {
        self.is_heading() || matches!(self, B | BIG | BLOCKQUOTE | BODY | BR | CENTER | CODE | DD | DIV | DL | DT | EM
            | EMBED | HEAD | HR | I | IMG | LI | LISTING | MENU | META | NOBR | OL | P | PRE | RUBY | S | SMALL | SPAN
            | STRONG | STRIKE | SUB | SUP | TABLE | TT | U | UL | VAR)
    }
}

/// Interns the tag names of one tree that have no constant.
#[derive(Debug, Default)]
pub(super) struct NameTable {
    texts: Vec<String>,
    names_by_text: HashMap<String, TagName>,
}

impl NameTable {
    /// Returns `None` if the table is full.
    pub fn intern_name(&mut self, raw_name: &str) -> Option<TagName> {
        let text = super::text::normalize_name(raw_name);
        self.find_name(&text).or_else(|| {
            let name = TagName((KNOWN_NAMES.len() + self.texts.len()).try_into().ok()?);
            self.texts.push(text.to_string());
            self.names_by_text.insert(text.into_owned(), name);
            Some(name)
        })
    }

    fn find_name(&self, text: &str) -> Option<TagName> {
        find_known_name(text).or_else(|| self.names_by_text.get(text).copied())
    }

    pub fn get_text(&self, name: TagName) -> &str {
        let index = usize::from(name.0);
        KNOWN_NAMES.get(index).copied().unwrap_or_else(|| &self.texts[index - KNOWN_NAMES.len()])
    }
}

/// Returns the case-sensitive DOM name of an SVG element.
pub(super) fn adjust_svg_element_name(lowercase_name: &str) -> &str {
    restore_case(lowercase_name, SVG_ELEMENTS)
}

pub(super) fn adjust_svg_attribute_name(lowercase_name: &str) -> &str {
    restore_case(lowercase_name, SVG_ATTRIBUTES)
}

fn restore_case<'a>(lowercase_name: &'a str, spellings: &'static str) -> &'a str {
    spellings.split(' ').find(|spelling| spelling.eq_ignore_ascii_case(lowercase_name)).unwrap_or(lowercase_name)
}

const SVG_ELEMENTS: &str = "\
    altGlyph altGlyphDef altGlyphItem animateColor animateMotion animateTransform clipPath feBlend feColorMatrix \
    feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap feDistantLight feDropShadow \
    feFlood feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset \
    fePointLight feSpecularLighting feSpotLight feTile feTurbulence foreignObject glyphRef linearGradient \
    radialGradient textPath";

const SVG_ATTRIBUTES: &str = "\
    attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant edgeMode \
    filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes \
    lengthAdjust limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves \
    pathLength patternContentUnits patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha \
    preserveAspectRatio primitiveUnits refX refY repeatCount repeatDur requiredExtensions requiredFeatures \
    specularConstant specularExponent spreadMethod startOffset stdDeviation stitchTiles surfaceScale systemLanguage \
    tableValues targetX targetY textLength viewBox viewTarget xChannelSelector yChannelSelector zoomAndPan";
