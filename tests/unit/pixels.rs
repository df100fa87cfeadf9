//! Tests the public API of the pixel comparator on generated images and on public data sets.

use nodepact::pixels::{
    DecodeError, Image, ImageComparison, PixelCounts, Region, compare_files, compare_images, diff_images,
};
use png::{BitDepth, ColorType};
use proptest::prelude::*;

const TRANSPARENT: [u8; 4] = [0; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const YELLOW: [u8; 4] = [255, 255, 0, 255];
const NO_LIMIT: u64 = u64::MAX;

fn make_opaque_color(hex: u32) -> [u8; 4] {
    (hex << 8 | 0xff).to_be_bytes()
}

fn make_region(x: i32, y: i32, w: u32, h: u32) -> Region {
    Region { x, y, w, h }
}

fn make_image(width: u32, pixels: &[[u8; 4]]) -> Image {
    let mut image = Image::from_color(width, pixels.len() as u32 / width, TRANSPARENT);
    for (index, &pixel) in (0..).zip(pixels) {
        image.fill_region(make_region(index % width as i32, index / width as i32, 1, 1), pixel);
    }
    image
}

fn get_pixel(image: &Image, x: i64, y: i64) -> Option<[u8; 4]> {
    let (width, height) = (i64::from(image.width()), i64::from(image.height()));
    ((0..width).contains(&x) && (0..height).contains(&y)).then(|| image.pixels()[(y * width + x) as usize])
}

/// Returns the counts for `a` and `b`, which have the same size. Asserts that `diff`, its output image and
/// `compare_files` agree with those counts.
fn count_differences(a: &Image, b: &Image, threshold: f64) -> PixelCounts {
    let ImageComparison::Counted(counts) = compare_images(a, b, threshold) else {
        panic!("{a:?} and {b:?} differ in size")
    };
    let (comparison, diff_image) = diff_images(a, b, threshold);
    let diff_image = diff_image.unwrap();
    let count_pixels = |color| diff_image.pixels().iter().filter(|&&pixel| pixel == color).count() as u64;
    assert_eq!(comparison, ImageComparison::Counted(counts));
    assert_eq!(
        counts,
        PixelCounts { changed: count_pixels(RED), antialiased: count_pixels(YELLOW), total: a.bounds().area() }
    );
    if counts.total > 0 {
        let streamed = compare_files([&a.encode_png(), &b.encode_png()], threshold, NO_LIMIT, true).unwrap();
        assert_eq!(streamed.comparison, comparison);
        assert_eq!(Image::decode_png(&streamed.diff_png.unwrap(), NO_LIMIT).unwrap(), diff_image);
    }
    counts
}

fn is_different(a: [u8; 4], b: [u8; 4], threshold: f64) -> bool {
    count_differences(&Image::from_color(1, 1, a), &Image::from_color(1, 1, b), threshold).changed == 1
}

fn generate_image(width: u32, height: u32) -> impl Strategy<Value = Image> {
    // A few recurring colors produce solid areas and gradients, which random noise does not.
    let pixel = prop_oneof![3 => Just(WHITE), 2 => Just(BLACK), 1 => any::<[u8; 4]>()];
    prop::collection::vec(pixel, (width * height) as usize).prop_map(move |pixels| make_image(width, &pixels))
}

fn generate_small_image() -> impl Strategy<Value = Image> {
    (1..12u32, 1..12u32).prop_flat_map(|(width, height)| generate_image(width, height))
}

/// The images are wide enough that each band has 16 rows.
#[test]
fn banded_comparison_matches_full_comparison() {
    let make_striped_image = |height: u32, step: usize| {
        let get_shade = |index: usize| {
            [WHITE, WHITE, BLACK, WHITE, make_opaque_color(0x808080), BLACK, BLACK]
                [(index / 4099 / 2 + index % 4099 / step) % 7]
        };
        let mut image = Image::from_color(4099, height, TRANSPARENT);
        image
            .pixels_mut()
            .iter_mut()
            .enumerate()
            .for_each(|(index, pixel)| *pixel = get_shade(index ^ (index >> 9 & 1)));
        image
    };
    for height in [15, 16, 17, 18, 19, 33, 70] {
        let counts = count_differences(&make_striped_image(height, 2), &make_striped_image(height, 3), 0.1);
        assert!(counts.changed > 0 && counts.antialiased > 0, "{counts:?}");
    }
    let (complete_png, other_png) = (make_striped_image(70, 2).encode_png(), make_striped_image(70, 3).encode_png());
    assert!(matches!(
        compare_files([&other_png, &complete_png[..complete_png.len() - 30]], 0.1, NO_LIMIT, true),
        Err((1, DecodeError::Corrupt(_)))
    ));
}

mod comparison {
    use super::*;

    /// Returns an image that is black on the left and white on the right, with one column of `edge_color` at x = 4.
    fn make_edge_image(edge_color: [u8; 4]) -> Image {
        let mut image = Image::from_color(9, 6, WHITE);
        image.fill_region(make_region(0, 0, 4, 6), BLACK);
        image.fill_region(make_region(4, 0, 1, 6), edge_color);
        image
    }

    #[test]
    fn low_threshold_detects_subtle_changes() {
        for (before, after) in [(0xffffff, 0xf9fafb), (0x333333, 0x444444), (0x2563eb, 0x1d4ed8)] {
            assert!(is_different(make_opaque_color(before), make_opaque_color(after), 0.01), "{before:06x}");
            assert!(!is_different(make_opaque_color(before), make_opaque_color(after), 0.1), "{before:06x}");
        }
    }

    #[test]
    fn threshold_ranges_from_all_changes_to_none() {
        for threshold in [0.0, -1.0, f64::NAN] {
            assert!(is_different(BLACK, make_opaque_color(0x000001), threshold));
        }
        assert!(is_different(RED, make_opaque_color(0x00ffff), 0.999));
        assert!(!is_different(RED, make_opaque_color(0x00ffff), 1.0));
    }

    #[test]
    fn alpha_change_counts_if_visible_on_any_background() {
        for color in [WHITE, BLACK, make_opaque_color(0x808080)] {
            assert!(is_different(color, TRANSPARENT, 0.4), "{color:?}");
        }
        // The difference is below 0.49 on black and on white, and reaches 0.5 on red.
        assert!(is_different(make_opaque_color(0x808080), TRANSPARENT, 0.495));
        assert!(!is_different(WHITE, [255, 255, 255, 254], 0.01));
    }

    #[test]
    fn color_difference_is_weighted_by_alpha() {
        assert!(!is_different([255, 0, 0, 0], [0, 255, 255, 0], 0.0));
        assert!(!is_different([0, 0, 0, 5], [255, 255, 255, 5], 0.1));
        assert!(is_different([0, 0, 0, 50], [255, 255, 255, 50], 0.1));
    }

    #[test]
    fn antialiasing_difference_is_not_counted_as_change() {
        let counts = count_differences(
            &make_edge_image(make_opaque_color(0x404040)),
            &make_edge_image(make_opaque_color(0xc0c0c0)),
            0.1,
        );
        assert_eq!((counts.changed, counts.antialiased), (0, 6));
    }

    #[test]
    fn moved_hard_edge_is_counted_as_change() {
        let counts = count_differences(&make_edge_image(BLACK), &make_edge_image(WHITE), 0.1);
        assert_eq!((counts.changed, counts.antialiased), (6, 0));
    }

    #[test]
    fn antialiasing_is_detected_on_transparent_background() {
        for level in [0, 255] {
            let make_shape = |alpha| {
                let mut image = Image::from_color(9, 6, TRANSPARENT);
                image.fill_region(make_region(0, 0, 4, 6), [level, level, level, 255]);
                image.fill_region(make_region(4, 0, 1, 6), [level, level, level, alpha]);
                image
            };
            let counts = count_differences(&make_shape(60), &make_shape(200), 0.1);
            assert_eq!((counts.changed, counts.antialiased), (0, 6), "{level}");
        }
    }

    #[test]
    fn size_mismatch_returns_size_differs() {
        let (wide, tall) = (Image::from_color(3, 2, WHITE), Image::from_color(2, 3, WHITE));
        assert_eq!(compare_images(&wide, &tall, 1.0), ImageComparison::SizeMismatch);
        assert_eq!(diff_images(&wide, &tall, 1.0), (ImageComparison::SizeMismatch, None));
    }

    #[test]
    fn empty_images_have_zero_counts() {
        for (width, height) in [(0, 0), (0, 4), (4, 0)] {
            let empty = Image::from_color(width, height, WHITE);
            assert_eq!(count_differences(&empty, &empty, 0.0), PixelCounts::default());
        }
    }

    #[test]
    fn diff_image_marks_changes_on_light_gray() {
        let before = make_image(4, &[BLACK, WHITE, TRANSPARENT, WHITE]);
        let after = make_image(4, &[BLACK, WHITE, TRANSPARENT, BLACK]);
        assert_eq!(
            diff_images(&before, &after, 0.1).1.unwrap().pixels(),
            [make_opaque_color(0xe0e0e0), WHITE, WHITE, RED]
        );
    }

    #[test]
    fn large_image_is_compared_and_drawn_completely() {
        let before = Image::from_color(2003, 4001, WHITE);
        let mut after = before.clone();
        after.fill_region(make_region(1999, 1, 4, 4000), RED);
        assert_eq!(count_differences(&before, &after, 0.1).changed, 16_000);
        assert_eq!(diff_images(&before, &after, 0.1).1.unwrap(), after);
    }

    proptest! {
        #[test]
        fn comparison_is_symmetric(
            a in generate_image(37, 5), b in generate_image(37, 5), threshold in 0.0..1.0
        ) {
            prop_assert_eq!(count_differences(&a, &b, threshold), count_differences(&b, &a, threshold));
        }

        #[test]
        fn threshold_zero_finds_every_visible_difference(a in generate_image(37, 5), b in generate_image(37, 5)) {
            let visible_count = a.pixels().iter().zip(b.pixels()).filter(|(a, b)| a != b && (a[3], b[3]) != (0, 0)).count();
            let counts = count_differences(&a, &b, 0.0);
            prop_assert_eq!(counts.changed + counts.antialiased, visible_count as u64);
        }
    }
}

mod editing {
    use super::*;

    fn generate_offset() -> impl Strategy<Value = i32> {
        prop_oneof![8 => -14..14, 1 => Just(i32::MIN), 1 => Just(i32::MAX)]
    }

    fn iterate_coordinates(image: &Image) -> impl Iterator<Item = (i64, i64)> {
        (0..image.height()).flat_map(|y| (0..image.width()).map(move |x| (x.into(), y.into())))
    }

    #[test]
    fn regions_intersect_without_overflow() {
        let (square, huge) = (make_region(0, 0, 10, 10), make_region(i32::MIN, i32::MIN, u32::MAX, u32::MAX));
        assert_eq!(square.intersect(make_region(-3, 8, 5, 5)), make_region(0, 8, 2, 2));
        assert_eq!(square.intersect(square.translate_by(10, 0)), Region::default());
        assert_eq!(square.intersect(huge), square);
        assert_eq!(huge.translate_by(-1, -1), huge);
        assert_eq!(huge.area(), u64::from(u32::MAX).pow(2));
    }

    #[test]
    fn debug_prints_only_the_size() {
        assert_eq!(format!("{:?}", Image::from_color(3, 2, RED)), "Image(3x2)");
    }

    #[test]
    fn shrinking_averages_by_area_and_alpha() {
        let stripes = make_image(3, &[BLACK, WHITE, WHITE]);
        assert_eq!(stripes.scale_by(2.0 / 3.0).pixels(), [make_opaque_color(0x555555), WHITE]);
        assert_eq!(make_image(1, &[RED, [0, 255, 0, 0]]).scale_by(0.5).pixels(), [[255, 0, 0, 128]]);
    }

    #[test]
    fn enlarging_repeats_pixels() {
        assert_eq!(make_image(2, &[RED, BLACK]).scale_by(2.0), make_image(4, &[RED, RED, BLACK, BLACK].repeat(2)));
    }

    #[test]
    fn scaling_produces_at_least_one_pixel() {
        let image = Image::from_color(5, 3, RED);
        for factor in [0.001, 0.0, -2.0] {
            assert_eq!(image.scale_by(factor), Image::from_color(1, 1, RED));
        }
        for factor in [1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(image.scale_by(factor), image);
        }
        assert_eq!(Image::from_color(0, 0, RED).scale_by(2.0), Image::from_color(1, 1, TRANSPARENT));
    }

    proptest! {
        #[test]
        fn crop_is_transparent_outside_source(
            image in generate_small_image(), x in generate_offset(), y in generate_offset(), w in 0..16u32, h in 0..16u32
        ) {
            let cropped = image.crop_region(make_region(x, y, w, h));
            prop_assert_eq!(cropped.bounds(), make_region(0, 0, w, h));
            for (column, row) in iterate_coordinates(&cropped) {
                let expected = get_pixel(&image, column + i64::from(x), row + i64::from(y)).unwrap_or(TRANSPARENT);
                prop_assert_eq!(get_pixel(&cropped, column, row), Some(expected));
            }
        }

        #[test]
        fn paste_replaces_covered_pixels(
            background in generate_small_image(), foreground in generate_small_image(), x in generate_offset(), y in generate_offset()
        ) {
            let mut pasted = background.clone();
            pasted.paste_image(&foreground, x, y);
            for (column, row) in iterate_coordinates(&background) {
                let foreground_pixel = get_pixel(&foreground, column - i64::from(x), row - i64::from(y));
                let expected = foreground_pixel.or(get_pixel(&background, column, row));
                prop_assert_eq!(get_pixel(&pasted, column, row), expected);
            }
        }

        #[test]
        fn fill_equals_paste_of_solid_color(
            image in generate_small_image(), x in generate_offset(), y in generate_offset(), w in 0..16u32, h in 0..16u32
        ) {
            let (mut filled, mut pasted) = (image.clone(), image);
            filled.fill_region(make_region(x, y, w, h), RED);
            pasted.paste_image(&Image::from_color(w, h, RED), x, y);
            prop_assert_eq!(filled, pasted);
        }
    }
}

mod codec {
    use super::*;

    fn make_sample_image() -> Image {
        make_image(3, &[RED, BLACK, TRANSPARENT, WHITE, YELLOW, [1, 2, 3, 4]])
    }

    fn is_corrupt(png: &[u8]) -> bool {
        matches!(Image::decode_png(png, NO_LIMIT), Err(DecodeError::Corrupt(_)))
    }

    /// Returns a PNG whose header declares `width` by `height` but that contains no pixel data.
    fn encode_header_only_png(width: u32, height: u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, width, height).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
        drop(writer);
        bytes
    }

    #[test]
    fn color_types_decode_to_rgba() {
        let assert_decodes = |color, depth, transparent: &[u8], samples: &[u8], expected: [[u8; 4]; 2]| {
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
            encoder.set_color(color);
            encoder.set_depth(depth);
            if color == ColorType::Indexed {
                encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
            }
            if !transparent.is_empty() {
                encoder.set_trns(transparent);
            }
            encoder.write_header().unwrap().write_image_data(samples).unwrap();
            assert_eq!(Image::decode_png(&bytes, 2).unwrap().pixels(), expected, "{color:?} {depth:?}");
        };
        assert_decodes(ColorType::Grayscale, BitDepth::One, &[], &[0b1000_0000], [WHITE, BLACK]);
        assert_decodes(
            ColorType::Grayscale,
            BitDepth::Sixteen,
            &[],
            &[7, 7, 255, 255],
            [make_opaque_color(0x070707), WHITE],
        );
        assert_decodes(ColorType::GrayscaleAlpha, BitDepth::Eight, &[], &[1, 2, 3, 4], [[1, 1, 1, 2], [3, 3, 3, 4]]);
        assert_decodes(
            ColorType::Rgb,
            BitDepth::Eight,
            &[],
            &[1, 2, 3, 4, 5, 6],
            [make_opaque_color(0x010203), make_opaque_color(0x040506)],
        );
        assert_decodes(ColorType::Rgb, BitDepth::Eight, &[0; 6], &[0, 0, 0, 255, 0, 0], [TRANSPARENT, RED]);
        assert_decodes(ColorType::Indexed, BitDepth::Four, &[9], &[0x10], [make_opaque_color(0x040506), [1, 2, 3, 9]]);
    }

    #[test]
    fn empty_image_encodes_as_one_transparent_pixel() {
        assert_eq!(
            Image::decode_png(&Image::from_color(0, 7, RED).encode_png(), 1),
            Ok(Image::from_color(1, 1, TRANSPARENT))
        );
    }

    #[test]
    fn pixel_limit_is_checked_against_header() {
        let png = make_sample_image().encode_png();
        assert_eq!(Image::decode_png(&png, 6), Ok(make_sample_image()));
        assert_eq!(Image::decode_top_rows(&png, 5, 1), Err(DecodeError::TooLarge { width: 3, height: 2 }));
        let error = Image::decode_png(&encode_header_only_png(1 << 20, 1 << 30), 1 << 30).unwrap_err();
        assert_eq!(error.to_string(), "a 1048576x1073741824 image exceeds the pixel limit");
    }

    #[test]
    fn declared_size_exceeding_data_is_corrupt() {
        assert!(is_corrupt(&encode_header_only_png(1 << 20, 1 << 30)));
        assert!(is_corrupt(&encode_header_only_png(2, 2)));
    }

    #[test]
    fn palette_with_partial_entry_is_corrupt() {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(&[1, 2, 3, 4]);
        encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
        assert!(is_corrupt(&bytes));
    }

    #[test]
    fn non_png_and_truncated_data_are_corrupt() {
        assert!(is_corrupt(b"<!doctype html><title>Not found</title>"));
        let png = make_sample_image().encode_png();
        for length in 0..png.len() {
            assert!(is_corrupt(&png[..length]), "truncated to {length} bytes");
        }
    }

    #[test]
    fn bit_flips_are_detected_as_corruption() {
        let png = make_sample_image().encode_png();
        for bit in 0..png.len() * 8 {
            let mut corrupt_png = png.clone();
            corrupt_png[bit / 8] ^= 1 << (bit % 8);
            assert!(is_corrupt(&corrupt_png), "bit {bit}");
        }
    }

    proptest! {
        #[test]
        fn encoding_is_lossless(image in generate_small_image()) {
            prop_assert_eq!(Image::decode_png(&image.encode_png(), NO_LIMIT), Ok(image));
        }

        #[test]
        fn decode_top_equals_crop_of_full_image(image in generate_small_image(), row_count in 0..14u32) {
            let top = image.crop_region(make_region(0, 0, image.width(), row_count.min(image.height())));
            prop_assert_eq!(Image::decode_top_rows(&image.encode_png(), NO_LIMIT, row_count), Ok(top));
        }
    }
}

mod data_sets {
    use std::collections::HashMap;
    use std::fs;

    use super::*;

    const DATA_SETS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/sets");

    fn read_file(path: &str) -> Vec<u8> {
        fs::read(format!("{DATA_SETS_DIRECTORY}/{path}")).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn load_image(stem: &str) -> Image {
        Image::decode_png(&read_file(&format!("{stem}.png")), NO_LIMIT)
            .unwrap_or_else(|error| panic!("{stem}: {error}"))
    }

    /// Returns the rows of EXPECTED.tsv in the data set `set`, each keyed by column name.
    fn read_expected_rows(set: &str, row_count: usize) -> Vec<HashMap<String, String>> {
        let text = String::from_utf8(read_file(&format!("{set}/EXPECTED.tsv"))).unwrap();
        let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
        let columns = lines.next().unwrap();
        let table: Vec<_> = lines.map(|cells| columns.clone().zip(cells).collect()).collect();
        assert_eq!(table.len(), row_count, "{set}");
        table
    }

    fn assert_measured_counts(set: &str, row_count: usize, suffixes: [&str; 2]) {
        for row in read_expected_rows(set, row_count) {
            let pair = &row["pair"];
            let [a, b] = suffixes.map(|suffix| load_image(&format!("{set}/{pair}-{suffix}")));
            assert_eq!(count_differences(&a, &b, 0.1).changed.to_string(), row["measured_7.2.0"], "{pair}");
            let strict_counts = count_differences(&a, &b, 0.0);
            assert_eq!(
                (strict_counts.changed + strict_counts.antialiased).to_string(),
                row["unequal_rgba_pixels"],
                "{pair}"
            );
        }
    }

    #[test]
    #[ignore = "needs ../shared/sets"]
    fn public_set_pixelmatch_fixtures_match_upstream_counts() {
        for row in read_expected_rows("pixelmatch", 12) {
            let [a, b] = ["a", "b"].map(|side| load_image(&format!("pixelmatch/inputs/{}", row[side])));
            // This pair differs along an antialiased translucent edge, where pixelmatch 7.2.0 counts a few pixels and
            // the releases before and after it count none.
            let column = if row["a"] == "5a" { "measured_8.0.0" } else { "upstream_7.2.0" };
            let counts = count_differences(&a, &b, row["threshold"].parse().unwrap());
            assert_eq!(counts.changed.to_string(), row[column], "{}", row["diff"]);
        }
    }

    #[test]
    #[ignore = "needs ../shared/sets"]
    fn public_set_screenshot_pairs_match_measured_counts() {
        assert_measured_counts("image-pairs", 5, ["a", "b"]);
    }

    #[test]
    #[ignore = "needs ../shared/sets"]
    fn public_set_playwright_pairs_match_measured_counts() {
        assert_measured_counts("playwright-image-labels", 21, ["expected", "actual"]);
    }

    #[test]
    #[ignore = "needs ../shared/sets"]
    fn public_set_pngsuite_decodes_and_interlaced_variants_are_equal() {
        let (mut image_count, mut interlaced_count) = (0, 0);
        for entry in fs::read_dir(format!("{DATA_SETS_DIRECTORY}/pngsuite")).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let Some(stem) = name.strip_suffix(".png") else { continue };
            let (png, image) = (read_file(&format!("pngsuite/{name}")), load_image(&format!("pngsuite/{stem}")));
            let top = image.crop_region(make_region(0, 0, image.width(), image.height() / 2));
            assert_eq!(Image::decode_top_rows(&png, NO_LIMIT, top.height()), Ok(top), "{name}");
            assert!(Image::decode_png(&png[..png.len() / 2], NO_LIMIT).is_err(), "half of {name}");
            image_count += 1;
            if let Some(layout) = stem.strip_prefix("basi") {
                assert_eq!(image, load_image(&format!("pngsuite/basn{layout}")), "{name}");
                interlaced_count += 1;
            }
        }
        assert_eq!((image_count, interlaced_count), (161, 15));
    }
}

/// An image of more than 6 million pixels is held compressed, and `compare_files` never holds one.
#[test]
fn large_image_gives_the_results_of_a_small_one() {
    let stripes = Image::from_parts(2000, 3100, |part| {
        let mut rows = Image::from_color(part.w, part.h, WHITE);
        for y in 0..part.h as i32 {
            rows.fill_region(make_region((part.y + y) % 1900, y, 60, 1), make_opaque_color(0x336699));
        }
        rows
    });
    let parts: Vec<Region> = stripes.list_parts().collect();
    assert!(parts.len() > 2);
    let (mut edited, boundary) = (stripes.clone(), parts[1].y);
    let window = make_region(400, boundary - 50, 300, 100);
    let mut expected_window = stripes.crop_region(window);
    let patch = make_image(2, &[RED, BLACK, YELLOW, make_opaque_color(0x808080), BLACK, RED]);
    for (image, x, y) in [(&mut edited, 500, boundary - 1), (&mut expected_window, 100, 49)] {
        image.fill_region(make_region(x - 10, y - 40, 80, 80), make_opaque_color(0xc0c0c0));
        image.paste_image(&patch, x, y);
    }
    assert_eq!(edited.crop_region(window), expected_window);
    assert_ne!(edited, stripes);
    let expected = count_differences(&stripes.crop_region(window), &expected_window, 0.1);
    let actual = count_differences(&stripes, &edited, 0.1);
    assert_eq!((actual.changed, actual.antialiased), (expected.changed, expected.antialiased));

    let shifted = edited.crop_region(make_region(-3, 7, 2000, 3100));
    assert_eq!(shifted.crop_region(window.translate_by(3, -7)), expected_window);
    assert_eq!(shifted.crop_region(make_region(0, 3095, 1, 1)).pixels(), [TRANSPARENT]);
    let mut canvas = Image::from_color(2100, 3200, BLACK);
    canvas.paste_image(&edited, 50, -9);
    assert_eq!(canvas.crop_region(window.translate_by(50, -9)), expected_window);
    let scaled_window = make_region(window.x / 2, window.y / 2, window.w / 2, window.h / 2);
    assert_eq!(edited.scale_by(0.5).crop_region(scaled_window), expected_window.scale_by(0.5));
}
