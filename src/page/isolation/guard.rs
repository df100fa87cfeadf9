//! The handle with which a replay controls the isolation of its tab.

use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use super::cookies::TabCookies;
use super::mock_responses::MockResponses;
use super::script;
use super::session_source::SessionSource;
use super::supervisor::{Supervisor, TargetKind, Task};
use crate::cdp::{CdpSession, make_protocol_error};
use crate::debug_log::{DiscardError, start_phase};
use crate::error::{Code, Error, Result};
use crate::json::{Json, json};
use crate::page::probe::calls;
use crate::page::responses::DataResponse;
use crate::page::session::PageSession;
use crate::scenario::{BlockedRequest, RequestAllowance, StorageRecord};

/// The timeout for a write that the page started while loading. It may be a token refresh, whose result must be stored.
const LOAD_WRITE_TIMEOUT: Duration = Duration::from_secs(2);
const LOAD_WRITE_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The timeout for a frame or a worker. One that is busy runs the queued commands when it resumes.
const CHILD_TARGET_TIMEOUT: Duration = Duration::from_secs(1);

/// Drop it before the tab closes, so that the last `Set-Cookie` can be reverted.
pub struct Isolation {
    session: CdpSession,
    sender: Sender<Task>,
}

impl Isolation {
    /// Call it before the tab navigates to `url`, and after the Network domain is enabled.
    pub fn install(
        session: &CdpSession,
        url: &str,
        source: &SessionSource,
        storage: &StorageRecord,
        mock_responses: &[DataResponse],
    ) -> Result<Self> {
        let _phase = start_phase("isolate tab");
        let target = session.call_command("Target.getTargetInfo", json!({}))?;
        let tab_id =
            target["targetInfo"]["targetId"].as_str().ok_or_else(|| make_protocol_error("Target.getTargetInfo"))?;
        let cookies = TabCookies::from_preferences(session, url, storage)?;
        let install_script = script::build_install_script(url, &source.session_entries, storage);
        let (sender, tasks) = channel();
        let mut supervisor = Supervisor::new(sender.clone(), (session, tab_id), url, install_script, cookies);
        supervisor.mock_responses = MockResponses(mock_responses.to_vec());
        let replies = supervisor.supervise_target(session, TargetKind::Frame);
        std::thread::spawn(move || supervisor.run_tasks(&tasks));
        let isolation = Isolation { session: session.clone(), sender };
        replies.into_iter().try_for_each(|reply| reply.wait_for_response(session.timeout).map(drop))?;
        Ok(isolation)
    }

    /// Call it before the first step.
    pub fn block_writes(&self, allowances: &[RequestAllowance]) -> Result<()> {
        let _phase = start_phase("block writes");
        let started = Instant::now();
        while self.read_state(|supervisor| !supervisor.pending_load_writes.is_empty())?
            && started.elapsed() < LOAD_WRITE_TIMEOUT
        {
            std::thread::sleep(LOAD_WRITE_POLL_INTERVAL);
        }
        let owned_allowances = allowances.to_vec();
        let mut replies = self.run_task(|supervisor| supervisor.block_writes(owned_allowances))??.into_iter();
        for reply in replies.next().into_iter().flatten() {
            reply.wait_for_response(self.session.timeout)?;
        }
        for reply in replies.flatten() {
            reply.wait_for_response(CHILD_TARGET_TIMEOUT).discard_error("block writes in a frame or worker");
        }
        let reply = script::start_evaluation(&self.session, &script::build_block_script(allowances));
        let is_blocking = reply.wait_for_response(self.session.timeout)?["result"]["value"] == true;
        if is_blocking { Ok(()) } else { Err(make_isolation_error()) }
    }

    pub fn list_blocked_requests(&self) -> Result<Vec<BlockedRequest>> {
        self.read_state(|supervisor| supervisor.blocked_requests.clone())
    }

    /// Returns each allowance that let a request through, with the operation of that request.
    pub fn list_allowed_requests(&self) -> Result<Vec<RequestAllowance>> {
        self.read_state(|supervisor| supervisor.allowed_requests.clone())
    }

    /// Calls `read` after the events that the page has sent so far.
    fn read_state<T: Send + 'static>(&self, read: fn(&mut Supervisor) -> T) -> Result<T> {
        script::start_evaluation(&self.session, "0").wait_for_response(self.session.timeout)?;
        self.run_task(read)
    }

    fn run_task<T: Send + 'static>(&self, task: impl FnOnce(&mut Supervisor) -> T + Send + 'static) -> Result<T> {
        let (result_sender, result) = channel();
        // If the thread has ended, the task is dropped, and `recv` fails.
        let _ = self.sender.send(Some(Box::new(move |supervisor| drop(result_sender.send(task(supervisor))))));
        result.recv().map_err(|_| make_isolation_error())
    }
}

impl Drop for Isolation {
    fn drop(&mut self) {
        script::start_evaluation(&self.session, &script::build_call_script("shutDown"))
            .wait_for_response(CHILD_TARGET_TIMEOUT)
            .discard_error("shut down the replay tab");
        self.run_task(|_| ()).discard_error("handle the remaining events");
        let _ = self.sender.send(None);
    }
}

impl PageSession<'_> {
    /// Reads the preferences. In a replay tab they are those with which the page loaded, which a step may have changed.
    pub fn read_storage(&self) -> Result<StorageRecord> {
        let world = &self.tab.world;
        if self.tab.is_owned() {
            let reply = script::start_evaluation(&world.session, &script::build_call_script("getInitialPreferences"));
            if let Some(preferences) =
                Json::from_json(&reply.wait_for_response(world.session.timeout)?["result"]["value"])
            {
                return Ok(StorageRecord { preferences: Some(preferences) });
            }
        }
        Ok(StorageRecord { preferences: Some(world.call_probe(calls::read_preferences())?) })
    }
}

fn make_isolation_error() -> Error {
    let hint = "Use a current Chrome or Chromium. If the error persists, please report this message.";
    Error::new(Code::BrowserError, "the replay tab's writes could not be blocked, so no step was run", hint)
}
