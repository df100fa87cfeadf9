//! Gives an existing pair another assertion: as the agent's proposal, or as the user's replacement.

use super::{ServiceContext, agent_tasks, baseline};
use crate::assertion::evaluate::{evaluate_assertion, is_already_satisfied};
use crate::assertion::{Assertion, ClauseInput, ClauseResult, Measure};
use crate::error::{Code, Error, Result};
use crate::pair::Pair;
use crate::snapshot::Baseline;
use crate::store::NewBaseline;

pub enum ProposalChange {
    /// `measure` is the value that `assertion` has now.
    Proposed {
        assertion: Assertion,
        measure: Measure,
    },
    Withdrawn,
    Accepted {
        is_attended: bool,
    },
}

pub struct ProposalResult {
    pub pair: Pair,
    pub change: ProposalChange,
}

/// Captures a baseline for `assertion_text`, which must fail now, and stores it as the proposal for `node`.
pub fn propose_assertion(service: &ServiceContext, node: &str, assertion_text: &str) -> Result<ProposalResult> {
    let (store, assertion) = (service.store()?, Assertion::parse(assertion_text)?);
    let pair = store.load_pairs()?.find_entry(node)?.pair.clone()?;
    if assertion.accepts_any_change() || assertion.is_guard() || assertion == pair.assertion {
        let message = format!("`{assertion}` is not sharper than the pair's assertion");
        return Err(Error::new(Code::BadAssertion, message, "Propose a measurable form of what the note asks for."));
    }
    let new_baseline = capture_baseline(service, &pair, &pair.with_assertion(assertion.clone()))?;
    let measure = new_baseline.pair.baseline_measure.clone();
    let has_failure = |device: &Baseline| {
        evaluate_assertion(&assertion, ClauseInput::new(&device.snapshot, None)).iter().any(ClauseResult::has_failed)
    };
    if !iter_devices(&new_baseline).any(has_failure) {
        let message = format!("a proposal must fail now, and `{assertion}` does not (measured: {measure})");
        let hint = "Propose before you edit the page. If the fix is already there, undo it first, or ask the user \
                    with `reply` to enter the assertion on the pin.";
        return Err(Error::new(Code::BadAssertion, message, hint));
    }
    store.save_proposal(&pair, new_baseline)?;
    agent_tasks::claim_pairs(service, &[&pair.id]);
    Ok(ProposalResult { pair, change: ProposalChange::Proposed { assertion, measure } })
}

pub fn withdraw_proposal(service: &ServiceContext, node: &str) -> Result<ProposalResult> {
    Ok(ProposalResult { pair: service.store()?.withdraw_proposal(node, None)?, change: ProposalChange::Withdrawn })
}

/// Replaces the assertion of `node` with its proposal. Unless a user makes the call, the pair shows as edited.
pub fn accept_proposal(service: &ServiceContext, node: Option<&str>) -> Result<ProposalResult> {
    let is_attended = service.frontend().is_interactive();
    let pair = service.store()?.accept_proposal(node, None, is_attended)?;
    Ok(ProposalResult { pair, change: ProposalChange::Accepted { is_attended } })
}

/// Gives the pair `id` the assertion that the user entered. If that holds already, the fix may be in the page, so the
/// pair keeps the baseline from before it.
pub fn replace_assertion(service: &ServiceContext, id: &str, assertion_text: &str) -> Result<Pair> {
    let (store, assertion) = (service.store()?, Assertion::parse(assertion_text)?);
    let old_pair = store.load_pairs()?.find_entry(id)?.pair.clone()?;
    let mut pair = old_pair.with_assertion(assertion);
    let is_measurable = pair.unmeasured_reason().is_none() && !pair.assertion.requires_change();
    let mut new_baseline = is_measurable.then(|| capture_baseline(service, &old_pair, &pair)).transpose()?;
    if let Some(captured) = &mut new_baseline
        && iter_devices(captured).all(|device| is_already_satisfied(&pair.assertion, &device.snapshot))
    {
        pair.is_guard |= old_pair.is_guard;
        (captured.pair.is_guard, captured.has_passed) = (pair.is_guard, pair.is_guard);
        new_baseline = new_baseline.filter(|_| pair.is_guard);
    }
    store.replace_assertion(&pair, new_baseline).map(|()| pair)
}

/// Captures the baseline of `pair`, which is `old_pair` with another assertion, in the scenario of `old_pair`.
fn capture_baseline(service: &ServiceContext, old_pair: &Pair, pair: &Pair) -> Result<NewBaseline> {
    let old_baseline = service.store()?.load_baseline(old_pair)?.metadata;
    if !old_baseline.is_measured() {
        let hint = format!("Before the fix, run `nodepact rebaseline {}`.", pair.id);
        return Err(Error::new(Code::BaselineMissing, "the pair's baseline has no measurements", hint)
            .with_chinese("这条标注的基准里没有测量数据", "请先重建基准。"));
    }
    let new_baseline = baseline::capture_all_baselines(service, &[(pair, Some(&old_baseline))])?.remove(0)?;
    match new_baseline.baseline.snapshot.find_invisible_node() {
        Some(node) => {
            Err(Error::new(Code::NotSeen, node.to_string(), "An assertion needs its elements to be visible.")
                .with_chinese(format!("{} 现在看不见", node.selector), "断言涉及的元素必须可见。"))
        }
        None => Ok(new_baseline),
    }
}

fn iter_devices(new_baseline: &NewBaseline) -> impl Iterator<Item = &Baseline> {
    std::iter::once(&new_baseline.baseline).chain(&new_baseline.baseline.device_baselines)
}
