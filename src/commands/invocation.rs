//! What a command's handler receives and returns.

use std::time::Duration;

use super::args::Args;
use super::dispatcher::Dispatcher;
use crate::error::Result;
use crate::output::CommandOutput;
use crate::output::pagination::Pager;
use crate::service::ServiceContext;

pub type CommandResult = Result<Box<dyn CommandOutput>>;

/// One command invocation, as passed to its handler.
pub struct Invocation {
    pub(super) service: ServiceContext,
    pub(super) args: Args,
    pub(super) dispatcher: &'static dyn Dispatcher,
}

impl Invocation {
    /// Returns the pager for the `offset` argument. Only an agent's results are limited in size.
    pub(super) fn get_pager(&self) -> Pager {
        Pager::new(self.args.get_offset(), !self.service.frontend().is_user())
    }

    /// Returns the timeout given by the argument `name`, or `default`.
    pub(super) fn get_timeout(&self, name: &str, default: Duration) -> Duration {
        self.service.limit_timeout(self.args.get_duration(name).unwrap_or(default))
    }
}
