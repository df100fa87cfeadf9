//! The expressions that install and call `overlay/isolation/index.js` in a main world.

use std::sync::LazyLock;

use crate::cdp::{CdpSession, Reply};
use crate::json::{Value, json};
use crate::page::probe::bundle;
use crate::scenario::{RequestAllowance, StorageRecord};

/// The function through which the script reports. `overlay/isolation/guard.js` has the same name.
pub const BINDING_NAME: &str = "__nodepactReport";
const EXPORTS: &str = "globalThis[Symbol.for('nodepact.isolation')]";

static BUNDLE: LazyLock<String> = LazyLock::new(bundle::build_isolation_script);

pub fn build_install_script(url: &str, session_entries: &[(String, String)], storage: &StorageRecord) -> String {
    let options = json!({
        "appUrl": url,
        "isSupervised": true,
        "preferences": storage.preferences,
        "sessionEntries": session_entries,
    });
    format!("({EXPORTS} ??= {}).installGuards({options})", *BUNDLE)
}

/// Evaluates to `true`, or throws if the guards are not installed.
pub fn build_block_script(allowances: &[RequestAllowance]) -> String {
    let encode = |allowance: &RequestAllowance| json!({"method": allowance.method, "path": allowance.path, "operation": allowance.operation});
    format!("{EXPORTS}.blockWrites({}), true", allowances.iter().map(encode).collect::<Value>())
}

/// Needs no installed guards. `cookies` maps each name to its value.
pub fn build_cookie_overrides_script(cookies: &Value, storage: &StorageRecord) -> String {
    format!("{}.listCookieOverrides({cookies}, {})", *BUNDLE, json!(storage.preferences))
}

/// Calls an export without arguments. Evaluates to `undefined` if the guards are not installed.
pub fn build_call_script(function_name: &str) -> String {
    format!("{EXPORTS}?.{function_name}()")
}

pub fn start_evaluation(session: &CdpSession, expression: &str) -> Reply {
    let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
    session.send_labeled_command("Runtime.evaluate", "isolation", params)
}
