//! The image files of a pair: the baseline with its metadata, and the after and diff images of the last check.

use std::fs;
use std::path::{Path, PathBuf};

use super::directory::Store;
use super::files::{self, WriteBatch};
use super::format::{self, FormatError};
use crate::anchor::fingerprint::hash_sha256;
use crate::error::{Code, Error, Result};
use crate::pair::confirmation::Confirmation;
use crate::pair::{Pair, convert_legacy_baseline};
use crate::pixels::Image;
use crate::scenario::{MAX_DEVICE_COUNT, Viewport};
use crate::snapshot::Baseline;
use crate::url::route::Route;

/// A larger image of a check is replaced without reading the existing file.
const MAX_COMPARED_BYTES: usize = 1 << 20;

/// A baseline loaded from the store.
pub struct StoredBaseline {
    pub metadata: Baseline,
    /// The SHA-256 of the metadata file. `None` for a pair of the Node.js tool, which stores only the image.
    pub digest: Option<String>,
    pub png: Vec<u8>,
    /// The image of each of `Baseline::device_baselines`.
    pub device_pngs: Vec<Vec<u8>>,
    id: String,
}

impl StoredBaseline {
    /// Returns the baseline of the additional `viewport`.
    pub fn get_device_baseline(&self, viewport: Viewport) -> Option<StoredBaseline> {
        let mut devices = self.metadata.device_baselines.iter().zip(&self.device_pngs);
        let (metadata, png) = devices.find(|(metadata, _)| metadata.viewport == viewport)?;
        let (digest, id) = (self.digest.clone(), self.id.clone());
        Some(StoredBaseline { metadata: metadata.clone(), digest, png: png.clone(), device_pngs: Vec::new(), id })
    }

    pub fn decode_image(&self, max_pixels: u64) -> Result<Image> {
        Image::decode_png(&self.png, max_pixels)
            .map_err(|error| make_baseline_missing_error(&self.id, &format!("its image is corrupt: {error}")))
    }
}

/// A pair with a new baseline.
#[derive(Clone)]
pub struct NewBaseline {
    pub pair: Pair,
    pub baseline: Baseline,
    pub png: Vec<u8>,
    /// The image of each of `Baseline::device_baselines`.
    pub device_pngs: Vec<Vec<u8>>,
    /// Whether the pair is a guard that is known to have passed.
    pub has_passed: bool,
    /// The assertion that the user confirmed in another store, if it differs from the pair's current assertion.
    pub confirmed_assertion: Option<String>,
}

impl NewBaseline {
    /// Wraps a pair that has no baseline and records the reason itself.
    pub fn from_unmeasured_pair(pair: Pair) -> NewBaseline {
        NewBaseline {
            pair,
            baseline: Baseline::default(),
            png: Vec::new(),
            device_pngs: Vec::new(),
            has_passed: false,
            confirmed_assertion: None,
        }
    }
}

impl Store {
    pub fn load_baseline(&self, pair: &Pair) -> Result<StoredBaseline> {
        if let Some(reason) = pair.unmeasured_reason() {
            let hint = format!(
                "Fix the element according to its note, and resolve it. Or, before the fix, run `nodepact rebaseline {}`.",
                pair.id
            );
            return Err(Error::new(Code::BaselineMissing, format!("the pair has no baseline: {reason}"), hint));
        }
        // The image and metadata files are replaced sequentially, so a failed read is retried under the lock.
        self.read_baseline(pair)
            .or_else(|error| self.acquire_lock().map_err(|_| error).and_then(|_lock| self.read_baseline(pair)))
    }

    pub(super) fn read_baseline(&self, pair: &Pair) -> Result<StoredBaseline> {
        let path = self.baseline_path(&pair.baseline_file);
        let make_error = |path: &Path, problem: &str| {
            make_baseline_missing_error(&pair.id, &format!("{} {problem}", self.to_relative_path(path)))
        };
        let read_file =
            |path: &Path| fs::read(path).map_err(|error| make_error(path, &format!("cannot be read: {error}")));
        let png = read_file(&path)?;
        let Some(page_context) = pair.page_context() else {
            // `decode_image` reports a corrupt image to the callers that need its pixels.
            let image_width =
                Image::decode_top_rows(&png, self.limits.image_pixels, 1).map_or(0, |image| image.width());
            let metadata = convert_legacy_baseline(pair, image_width);
            return Ok(StoredBaseline { metadata, digest: None, png, device_pngs: Vec::new(), id: pair.id.clone() });
        };
        let metadata_path = path.with_extension("json");
        let bytes = read_file(&metadata_path)?;
        let digest = Some(hash_sha256(&bytes));
        let baseline = match format::decode_baseline(&format::parse_json(&bytes)) {
            Ok(baseline) => baseline,
            Err(error @ FormatError::Invalid(_)) => return Err(make_error(&metadata_path, &error.to_string())),
            Err(error @ FormatError::UnsupportedVersion { .. }) => {
                let message = format!("{} {error}", self.to_relative_path(&metadata_path));
                return Err(Error::new(Code::BadStore, message, "Upgrade nodepact."));
            }
        };
        let has_baseline = |viewport| baseline.device_baselines.iter().any(|device| device.viewport == viewport);
        if baseline.viewport != page_context.viewport
            || !pair.scenario.additional_viewports.iter().copied().all(has_baseline)
            || !Route::from_url(&baseline.url).is_same_ignoring_origin(&Route::from_url(&page_context.url))
        {
            return Err(make_error(
                &path,
                "was captured with a different route, viewport or color scheme than the pair now specifies",
            ));
        }
        let verify_image = |path: &Path, png: Vec<u8>, baseline: &Baseline| {
            let is_intact = baseline.image_sha256 == hash_sha256(&png);
            if is_intact { Ok(png) } else { Err(make_error(path, "is corrupt, or is not the image that was captured")) }
        };
        let read_device_image = |(index, device_baseline)| {
            let device_path = get_device_path(&path, index);
            verify_image(&device_path, read_file(&device_path)?, device_baseline)
        };
        let png = verify_image(&path, png, &baseline)?;
        let device_pngs = baseline.device_baselines.iter().enumerate().map(read_device_image).collect::<Result<_>>()?;
        Ok(StoredBaseline { metadata: baseline, digest, png, device_pngs, id: pair.id.clone() })
    }

    /// Adds the baseline files to `batch`. Returns the image path as written in `steer.yaml`, and the pair's
    /// `Confirmation`.
    pub(super) fn add_baseline_to_batch(
        &self,
        batch: &mut WriteBatch,
        new_baseline: &NewBaseline,
    ) -> Result<(Option<String>, Confirmation)> {
        if new_baseline.pair.unmeasured_reason().is_some() {
            return Ok((None, Confirmation::from_pair(&new_baseline.pair, &self.thresholds)));
        }
        let path = self.ensure_subdirectory("baseline")?.join(&new_baseline.pair.baseline_file);
        let mut baseline = Baseline { image_sha256: hash_sha256(&new_baseline.png), ..new_baseline.baseline.clone() };
        for (index, (device, png)) in baseline.device_baselines.iter_mut().zip(&new_baseline.device_pngs).enumerate() {
            device.image_sha256 = hash_sha256(png);
            batch.add_durable_file(&get_device_path(&path, index), png)?;
        }
        for device in std::iter::once(&baseline).chain(&baseline.device_baselines) {
            device.new_inventory.iter().try_for_each(|inventory| self.add_inventory_to_batch(batch, inventory))?;
        }
        let metadata = format::encode_baseline(&baseline).to_string();
        batch.add_durable_file(&path, &new_baseline.png)?;
        batch.add_durable_file(&path.with_extension("json"), metadata.as_bytes())?;
        let mut confirmation = Confirmation {
            baseline_hash: hash_sha256(metadata.as_bytes()),
            has_passed: new_baseline.has_passed,
            ..Confirmation::from_pair(&new_baseline.pair, &self.thresholds)
        };
        confirmation.assertion = new_baseline.confirmed_assertion.clone().unwrap_or(confirmation.assertion);
        Ok((Some(self.to_relative_path(&path)), confirmation))
    }

    /// Returns the PNG bytes of the baseline, after and diff images, with `None` for each missing file.
    pub fn read_images(&self, pair: &Pair) -> [Option<Vec<u8>>; 3] {
        let [after, diff] = self.read_check_images(&pair.id);
        [read_png(self.baseline_path(&pair.baseline_file)), after, diff]
    }

    /// Returns the after and diff images that `save_images` saved under `name`.
    pub fn read_check_images(&self, name: &str) -> [Option<Vec<u8>>; 2] {
        self.image_paths(name).map(read_png)
    }

    /// Saves the after and diff images, and returns their paths.
    pub fn save_images(&self, id: &str, images: [&Image; 2]) -> Result<[String; 2]> {
        self.ensure_subdirectory("diffs")?;
        let paths = self.image_paths(id);
        for (path, image) in paths.iter().zip(images) {
            // Most images are unchanged between checks, and reading a file is much cheaper than replacing it.
            let png = image.encode_png();
            if png.len() > MAX_COMPARED_BYTES || !fs::read(path).is_ok_and(|existing_png| existing_png == png) {
                files::replace_file(path, &png)?;
            }
        }
        Ok(paths.map(|path| self.to_relative_path(&path)))
    }

    pub fn read_diff_image(&self, id: &str) -> Option<Image> {
        Image::decode_png(&fs::read(&self.image_paths(id)[1]).ok()?, self.limits.image_pixels).ok()
    }

    pub fn save_diff_image(&self, id: &str, image: &Image) -> Result<()> {
        files::replace_file(&self.image_paths(id)[1], &image.encode_png())
    }

    pub(super) fn delete_pair_files(&self, id: &str, baseline_file: &str, should_delete_baseline: bool) {
        if should_delete_baseline {
            self.delete_baseline_files(baseline_file);
        }
        let device_images =
            (2..=MAX_DEVICE_COUNT).flat_map(|number| self.image_paths(&format!("{id}.device-{number}")));
        for path in self.image_paths(id).into_iter().chain(device_images) {
            // A leftover file is harmless: nothing references it.
            let _ = fs::remove_file(path);
        }
    }

    pub(super) fn delete_baseline_files(&self, baseline_file: &str) {
        let png = self.baseline_path(baseline_file);
        let device_paths = (0..MAX_DEVICE_COUNT).map(|index| get_device_path(&png, index));
        for path in device_paths.chain(["appearance.json", "json", "png"].map(|suffix| png.with_extension(suffix))) {
            let _ = fs::remove_file(path);
        }
    }

    pub(super) fn baseline_path(&self, file: &str) -> PathBuf {
        self.directory.join("baseline").join(file)
    }

    pub(super) fn find_unused_baseline_file(&self, id: &str, shared_file_name: &str) -> String {
        let mut names = std::iter::once(format!("{id}.png")).chain((2..).map(|n| format!("{id}_{n}.png")));
        names.find(|name| name != shared_file_name && !self.baseline_path(name).exists()).unwrap_or_default()
    }

    fn image_paths(&self, id: &str) -> [PathBuf; 2] {
        ["after", "diff"].map(|kind| self.directory.join("diffs").join(format!("{id}.{kind}.png")))
    }
}

/// These bytes may be shared, and a cloned repository could contain a symbolic link to any file.
fn read_png(path: PathBuf) -> Option<Vec<u8>> {
    fs::read(&path).ok().filter(|png| !path.is_symlink() && png.starts_with(b"\x89PNG"))
}

/// Returns the path of the image for `Baseline::device_baselines[index]`. `path` is that of the first viewport's.
fn get_device_path(path: &Path, index: usize) -> PathBuf {
    path.with_extension(format!("device-{}.png", index + 2))
}

fn make_baseline_missing_error(id: &str, reason: &str) -> Error {
    let hint = format!("Restore the file. Or, with the page as it was before the fix, run `nodepact rebaseline {id}`.");
    Error::new(Code::BaselineMissing, format!("the pair has no baseline: {reason}"), hint)
}
