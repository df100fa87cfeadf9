//! Source hashes, asset versions and provenance for the frames that contain a pair's elements.

use std::collections::BTreeMap;
use std::time::Duration;

use super::probe::PendingCall;
use super::probe::calls::{self, ProbeCall};
use super::probe::messages::{LoadedResource, Probe};
use super::session::{Frame, Node, PageSession, get_same_frame_handles};
use crate::anchor::features::hash_text;
use crate::attribution::url::is_cross_host;
use crate::debug_log::{DiscardError, start_phase};
use crate::error::Result;
use crate::json::{Codec, Value, json};
use crate::snapshot::provenance::Provenance;
use crate::sort::CollectByInsertion;
use crate::url::route::Route;
use crate::verdict::staleness::{Asset, Freshness};

/// The extra timeout for the probe, which starts requests for 6 s. The last file can take two, each with a timeout.
const PROBE_REQUESTS_TIMEOUT: Duration = Duration::from_secs(12);

/// The pending asset versions for each frame. The responses arrive while the screenshots are taken.
pub struct PendingAssetVersions(Vec<PendingCall<Vec<Asset>>>);

/// The freshness of each frame.
pub struct StaleAssets(Vec<Freshness>);

/// A cache of source hashes by frame index, filled on demand.
#[derive(Default)]
pub struct SourceHashes(BTreeMap<usize, BTreeMap<String, u32>>);

impl PendingAssetVersions {
    pub fn wait_for_stale_assets(self) -> Result<StaleAssets> {
        let _phase = start_phase("wait for asset versions");
        let get_worst = |assets: PendingCall<Vec<Asset>>| {
            Ok(assets.wait_for_result()?.iter().map(Asset::get_freshness).max().unwrap_or_default())
        };
        self.0.into_iter().map(get_worst).collect::<Result<_>>().map(StaleAssets)
    }
}

impl PageSession<'_> {
    pub fn request_asset_versions(&self) -> Result<PendingAssetVersions> {
        (0..self.frames.len())
            .map(|frame| self.call_with_resources(frame, calls::get_resource_versions))
            .collect::<Result<_>>()
            .map(PendingAssetVersions)
    }

    /// The worst freshness of the frames that contain `nodes`.
    pub fn get_freshness(&self, nodes: &[Node], stale_assets: &StaleAssets) -> Freshness {
        self.list_enclosing_frames(nodes)
            .into_iter()
            .filter_map(|frame| stale_assets.0.get(frame))
            .max()
            .cloned()
            .unwrap_or_default()
    }

    /// Returns a hash for each source of the frames that enclose `nodes`.
    pub fn collect_source_hashes(&self, nodes: &[Node], cache: &mut SourceHashes) -> Result<BTreeMap<String, u32>> {
        let frames = self.list_enclosing_frames(nodes);
        for &frame in &frames {
            if let std::collections::btree_map::Entry::Vacant(entry) = cache.0.entry(frame) {
                let _phase = start_phase("hash sources");
                // The browser forgets a resource once the probe has fetched it.
                let mut hashes = self.hash_unfetchable_code(frame)?;
                hashes.extend(self.call_with_resources(frame, calls::get_source_hashes)?.wait_for_result()?);
                if let Some(requests) = self.tab.requests.as_ref().filter(|_| frame == 0) {
                    hashes.extend(requests.get_fetched_content().file_hashes.clone());
                }
                entry.insert(hashes);
            }
        }
        Ok(merge_frame_maps(frames.iter().map(|frame| &cache.0[frame])))
    }

    /// Hashes the loaded content of the style sheets and scripts that the probe cannot fetch: local files, and those on
    /// another port or loopback name of the page's host.
    fn hash_unfetchable_code(&self, frame: usize) -> Result<BTreeMap<String, u32>> {
        let Frame { world, view, .. } = &self.frames[frame];
        let hash_resource = |resource: &Value| {
            let url = resource["url"]
                .as_str()
                .filter(|_| resource["type"] == "Stylesheet" || resource["type"] == "Script")?;
            let is_other_origin = Route::from_url(url).origin() != Route::from_url(&view.url).origin();
            if !url.starts_with("file:")
                && (!url.starts_with("http") || !is_other_origin || is_cross_host(url, &view.url))
            {
                return None;
            }
            let reply =
                world.session.call_command("Page.getResourceContent", json!({"frameId": world.frame_id, "url": url}));
            let content = reply.discard_error("read a loaded resource")?["content"].take();
            Some((format!("@loaded {:x}", hash_text(url)), hash_text(content.as_str()?)))
        };
        Ok(self.list_loaded_resources(frame)?.iter().filter_map(hash_resource).collect_by_insertion())
    }

    /// Describes the text and styles of `nodes[0]`, without the elements that `masked_selectors` match.
    pub fn measure_provenance(&self, nodes: &[Node], masked_selectors: &[String]) -> Result<Provenance> {
        let call = calls::read_provenance(&get_same_frame_handles(nodes), masked_selectors);
        Ok(Provenance::from_render(self.frames[nodes[0].frame].world.call_probe(call)?, self.tab.get_page_data()))
    }

    /// Like `measure_provenance`, with the data codes that a baseline stores.
    pub fn measure_baseline_provenance(&self, nodes: &[Node], masked_selectors: &[String]) -> Result<Provenance> {
        let mut provenance = self.measure_provenance(nodes, masked_selectors)?;
        if let Some(requests) = &self.tab.requests {
            provenance.data_codes = requests.get_fetched_content().collect_data_codes(&provenance);
        }
        Ok(provenance)
    }

    fn list_loaded_resources(&self, frame: usize) -> Result<Vec<Value>> {
        let world = &self.frames[frame].world;
        let tree = world.session.call_command("Page.getResourceTree", json!({}))?;
        let frame_tree = find_frame_tree(&tree["frameTree"], &world.frame_id);
        Ok(frame_tree.and_then(|frame_tree| frame_tree["resources"].as_array()).cloned().unwrap_or_default())
    }

    /// Sends the call from `build_call` with the frame's resources. Only CDP provides the modification times of loaded
    /// scripts and images.
    fn call_with_resources<T: Codec<Probe>>(
        &self,
        frame: usize,
        build_call: fn(&[LoadedResource]) -> ProbeCall<T>,
    ) -> Result<PendingCall<T>> {
        let world = &self.frames[frame].world;
        let resources = self.list_loaded_resources(frame)?;
        let describe_resource = |resource: &Value| {
            Some(LoadedResource {
                url: resource["url"].as_str().filter(|url| url.starts_with("http"))?.to_owned(),
                kind: resource["type"].as_str().map(str::to_owned),
                modified_at: resource["lastModified"].as_f64(),
                served_date: self.fetch_cross_origin_date(frame, resource),
            })
        };
        let script_urls =
            self.tab.requests.iter().filter(|_| frame == 0).flat_map(|requests| requests.list_script_urls());
        let scripts = script_urls.map(|url| LoadedResource {
            url,
            kind: Some("Script".to_owned()),
            modified_at: None,
            served_date: None,
        });
        // Of two entries with one URL, the probe keeps the later.
        let loaded_resources: Vec<LoadedResource> =
            scripts.chain(resources.iter().filter_map(describe_resource)).collect();
        Ok(world.start_call(build_call(&loaded_resources)).extend_timeout(PROBE_REQUESTS_TIMEOUT))
    }

    /// Returns the current `Last-Modified` of a style sheet or script on another port or loopback name of the page's
    /// host. CORS prevents the probe from reading it, so the browser process sends the request.
    fn fetch_cross_origin_date(&self, frame: usize, resource: &Value) -> Option<String> {
        let (Frame { world, view, .. }, url) = (&self.frames[frame], resource["url"].as_str()?);
        let is_dated_code =
            resource["lastModified"].is_number() && matches!(resource["type"].as_str()?, "Stylesheet" | "Script");
        if !is_dated_code
            || is_cross_host(url, &view.url)
            || Route::from_url(url).origin() == Route::from_url(&view.url).origin()
        {
            return None;
        }
        let options = json!({"disableCache": true, "includeCredentials": true});
        let params = json!({"frameId": world.frame_id, "url": url, "options": options});
        // After a failure the probe reports the resource as not comparable.
        let response = world
            .session
            .call_command("Network.loadNetworkResource", params)
            .discard_error("fetch a cross-origin resource")?["resource"]
            .take();
        world.session.send_command("IO.close", json!({"handle": response.get("stream")?}));
        let (_, date) =
            response["headers"].as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case("last-modified"))?;
        date.as_str().map(str::to_owned)
    }
}

fn find_frame_tree<'a>(tree: &'a Value, frame_id: &str) -> Option<&'a Value> {
    if tree["frame"]["id"] == frame_id {
        return Some(tree);
    }
    tree["childFrames"].as_array()?.iter().find_map(|child| find_frame_tree(child, frame_id))
}

/// Merges the maps of several frames. Each key is prefixed with one `>` per preceding map, so the top frame's keys are
/// unchanged.
pub(super) fn merge_frame_maps<'a, T: Clone + 'a>(
    maps: impl Iterator<Item = &'a BTreeMap<String, T>>,
) -> BTreeMap<String, T> {
    let prefix_keys = |(depth, map): (usize, &'a BTreeMap<String, T>)| {
        map.iter().map(move |(key, value)| (">".repeat(depth) + key, value.clone()))
    };
    maps.enumerate().flat_map(prefix_keys).collect_by_insertion()
}
