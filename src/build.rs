//! The build script. It does the two things for the binary's size that `Cargo.toml` cannot express.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The first version of glibc that loads packed relocations.
const MIN_GLIBC_VERSION: [u32; 2] = [2, 36];

fn main() {
    println!("cargo::rerun-if-changed=overlay");
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    // A build script is not optimized, so the best compression would add seconds to each edit.
    let compression = if is_release { png::Compression::High } else { png::Compression::Fastest };
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for path in list_entries(Path::new("overlay")).flat_map(|directory| list_entries(&directory)) {
        if path.extension().is_some_and(|extension| extension == "js" || extension == "css" || extension == "html")
            && let Ok(text) = fs::read_to_string(&path)
        {
            write_compressed_file(&output_directory.join(&path), &text, compression)
                .unwrap_or_else(|error| panic!("cannot compress {}: {error}", path.display()));
        }
    }
    if is_release && supports_packed_relocations() {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

/// Yields nothing unless `path` is a directory.
fn list_entries(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Writes `text` as the only row of a grayscale PNG, which `page::probe::embedded_file` decodes. Of the runtime crates
/// only `png` exposes DEFLATE.
fn write_compressed_file(path: &Path, text: &str, compression: png::Compression) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut encoder = png::Encoder::new(fs::File::create(path)?, text.len() as u32, 1);
    encoder.set_compression(compression);
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(text.as_bytes())?;
    Ok(writer.finish()?)
}

/// Whether the binary is built for this machine, and its glibc is recent enough. An older linker ignores the option.
fn supports_packed_relocations() -> bool {
    let read_glibc_version = || {
        let output = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
        let mut numbers = output.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    };
    env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu") && env::var("HOST") == Ok(target))
        && read_glibc_version().is_some_and(|version| version >= MIN_GLIBC_VERSION)
}
