//! `each(SELECTOR, CLAUSE)`: a clause about one element holds for every visible match.

use std::fmt;

use crate::assertion::kind::{AnyClause, ClauseInput, ClauseKind, ClauseSyntax, Evidence, MatchChange, Measurement};
use crate::assertion::measure::{ClauseResult, Measure};
use crate::assertion::op::Op;
use crate::assertion::parser::{ParseResult, Parser, SELECTOR};
use crate::assertion::query::AttributionQuery;
use crate::snapshot::{Match, MatchSet, Snapshot};

/// `C` is `Clause`, which is defined in terms of this type.
#[derive(Debug, Clone, PartialEq)]
pub struct EachOf<C> {
    pub selector: String,
    pub clause: Box<C>,
}

impl<C: AnyClause> ClauseSyntax for EachOf<C> {
    const NAMES: &[&str] = &["each"];

    fn parse_clause(_name: &str, parser: &mut Parser) -> ParseResult<EachOf<C>> {
        let selector = parser.parse_argument(SELECTOR, ',')?;
        parser.peek_char();
        let scope_error = parser.make_error(
            "`each` takes a clause about one element, such as `style(color) == red`",
            "each 里只能写关于单个元素的条件，如 style(color) == red",
        );
        let removal_error = parser.make_error(
            "to require that no match is left, write `count(SELECTOR) == 0`",
            "要求一个都不剩，请写 count(选择器) == 0",
        );
        if parser.is_nested {
            return Err(scope_error);
        }
        parser.is_nested = true;
        let clause = C::parse_any(parser)?;
        parser.is_nested = false;
        if clause.as_kind().list_measurements().iter().any(|measurement| matches!(measurement, Measurement::Boxes(_))) {
            return Err(scope_error);
        }
        if clause.as_kind().get_evidence() == Evidence::Removal {
            return Err(removal_error);
        }
        if parser.peek_word() == "and" {
            return Err(parser.make_error(
                "`each` takes one clause; write `each(…) and each(…)`",
                "each 里只能写一个条件，请写成 each(…) and each(…)",
            ));
        }
        parser.expect_char(')').map(|()| EachOf { selector, clause: Box::new(clause) })
    }
}

impl<C: AnyClause> fmt::Display for EachOf<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "each({}, {})", self.selector, self.clause.as_kind())
    }
}

impl<C: AnyClause> ClauseKind for EachOf<C> {
    fn list_measurements(&self) -> Vec<Measurement<'_>> {
        vec![Measurement::Each(&self.selector, self.clause.as_kind())]
    }

    fn evaluate_clause(&self, input: &ClauseInput) -> Option<ClauseResult> {
        let results = self.evaluate_matches(input)?;
        let passed_count = results.iter().filter(|(_, result)| result.has_passed()).count();
        let is_satisfied = passed_count > 0 && passed_count == results.len() && self.count_newly_hidden(input) == 0;
        Some(ClauseResult::new(Measure::Text(format!("{passed_count}/{}", results.len())), is_satisfied))
    }

    fn get_evidence(&self) -> Evidence<'_> {
        Evidence::EachMatch
    }

    fn describe_failure(&self, _measure: &Measure, input: &ClauseInput) -> String {
        let (selector, results) = (&self.selector, self.evaluate_matches(input).unwrap_or_default());
        let failed_count = results.iter().filter(|(_, result)| !result.has_passed()).count();
        match (results.iter().position(|(_, result)| !result.has_passed()), self.count_newly_hidden(input)) {
            (Some(index), _) => {
                let (match_input, result) = &results[index];
                let description = self.clause.as_kind().describe_failure(&result.measure, match_input);
                format!(
                    "{failed_count} of the {} matches of {selector} fail; in match {}, {description}",
                    results.len(),
                    index + 1
                )
            }
            (None, 0) => format!("no visible element matches {selector}"),
            (None, hidden_count) => format!("{hidden_count} of the matches of {selector} were hidden instead of fixed"),
        }
    }

    fn build_queries<'a>(&'a self, target_selector: &'a str, input: &ClauseInput) -> Vec<AttributionQuery<'a>> {
        let Some(set) = self.find_matches(input.snapshot) else { return Vec::new() };
        let results = self.evaluate_matches(input).unwrap_or_default();
        let Some((match_input, _)) = results.iter().find(|(_, result)| !result.has_passed()).or(results.first()) else {
            return Vec::new();
        };
        let element_handle =
            set.matches.iter().find(|item| std::ptr::eq(&item.snapshot, match_input.snapshot)).map(|item| item.handle);
        let queries = self.clause.as_kind().build_queries(target_selector, match_input).into_iter();
        queries.map(|query| AttributionQuery { element_handle, ..query }).collect()
    }

    fn list_requested_styles(&self) -> Vec<(&str, Op)> {
        self.clause.as_kind().list_requested_styles()
    }

    fn get_removable_selector(&self) -> Option<&str> {
        self.clause.as_kind().get_removable_selector()
    }

    fn is_content_removed(&self, input: &ClauseInput) -> bool {
        let old_set = self.find_baseline_matches(input);
        let Some((old_set, new_set)) = old_set.zip(self.find_matches(input.snapshot)) else { return false };
        let old_indices = new_set.pair_with_baseline(old_set);
        let is_lost =
            |index: usize| !old_indices.contains(&Some(index)) && !self.has_passed_in_baseline(old_set, index);
        new_set.visible_count < old_set.visible_count && (0..old_set.matches.len()).any(is_lost)
    }

    fn compare_matches<'a>(&'a self, input: &ClauseInput<'a>) -> Option<MatchChange<'a>> {
        let (old_set, new_set) = (self.find_baseline_matches(input)?, self.find_matches(input.snapshot)?);
        let has_passed: Vec<bool> =
            (0..old_set.matches.len()).map(|index| self.has_passed_in_baseline(old_set, index)).collect();
        let first_failed_index = has_passed.iter().position(|has_passed| !has_passed);
        // A match that new data has added stands for the ones that failed.
        let pairs = new_set.pair_with_baseline(old_set).into_iter().zip(&new_set.matches).filter_map(
            |(old_index, new_match)| {
                let old_index = old_index.or(first_failed_index).filter(|index| !has_passed[*index])?;
                Some((&old_set.matches[old_index], new_match))
            },
        );
        let fixed_matches: Vec<(&Match, &Match)> = pairs.collect();
        let is_passed_key =
            |key: u32| old_set.matches.iter().zip(&has_passed).any(|(old, has_passed)| *has_passed && old.key == key);
        Some(MatchChange {
            evidence: self.clause.as_kind().get_evidence(),
            is_page_wide: new_set.is_page_wide,
            has_outside_match: old_set.has_outside_match || new_set.has_outside_match,
            has_same_match_fixed: fixed_matches.iter().any(|(old, new)| old.key == new.key && !is_passed_key(old.key)),
            fixed_matches,
        })
    }
}

impl<C: AnyClause> EachOf<C> {
    fn find_matches<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s MatchSet> {
        let clause = self.clause.as_kind().to_string();
        snapshot.match_sets.iter().find(|set| set.selector == self.selector && set.clause == clause)
    }

    /// After an edit of the clause, the baseline still has the matches of its selector.
    fn find_baseline_matches<'s>(&self, input: &ClauseInput<'s>) -> Option<&'s MatchSet> {
        self.find_matches(input.baseline?).or(input.baseline?.find_each_matches(&self.selector))
    }

    /// Returns the input and the result of each match that the clause applies to.
    fn evaluate_matches<'s>(&self, input: &ClauseInput<'s>) -> Option<Vec<(ClauseInput<'s>, ClauseResult)>> {
        let (set, old_set) =
            (self.find_matches(input.snapshot)?, self.find_matches(input.baseline.unwrap_or(input.snapshot)));
        let old_indices = old_set.map(|old_set| set.pair_with_baseline(old_set)).unwrap_or_default();
        let evaluate_match = |(index, new_match): (usize, &'s Match)| {
            let old_match = old_set.and_then(|old_set| old_set.matches.get((*old_indices.get(index)?)?));
            self.evaluate_match(new_match, old_match, input.is_guard)
        };
        Some(set.matches.iter().enumerate().filter_map(evaluate_match).collect())
    }

    /// Returns `None` if the clause does not apply: an empty cell has no lines and no contrast.
    fn evaluate_match<'s>(
        &self,
        new_match: &'s Match,
        old_match: Option<&'s Match>,
        is_guard: bool,
    ) -> Option<(ClauseInput<'s>, ClauseResult)> {
        let clause = self.clause.as_kind();
        let needs_text = matches!(clause.list_measurements()[..], [Measurement::Lines | Measurement::Contrast]);
        if needs_text && !new_match.has_text && !old_match.is_some_and(|old_match| old_match.has_text) {
            return None;
        }
        let is_same_appearance = old_match.map(|old_match| old_match.appearance_hash == new_match.appearance_hash);
        let input = ClauseInput {
            is_same_appearance,
            is_guard,
            ..ClauseInput::new(&new_match.snapshot, old_match.map(|old| &old.snapshot))
        };
        // A match that the baseline did not have cannot be compared with it.
        let result = match clause.get_evidence() {
            Evidence::AppearanceChange => ClauseResult::new(Measure::None, !is_same_appearance?),
            Evidence::SameAppearance => ClauseResult::new(Measure::None, is_same_appearance?),
            _ => clause.evaluate_clause(&input).unwrap_or(ClauseResult::UNKNOWN),
        };
        Some((input, result))
    }

    /// A baseline that was measured for another clause has no passing match.
    fn has_passed_in_baseline(&self, old_set: &MatchSet, index: usize) -> bool {
        let old_match = &old_set.matches[index];
        old_set.clause == self.clause.as_kind().to_string()
            && self.evaluate_match(old_match, Some(old_match), false).is_none_or(|(_, result)| result.has_passed())
    }

    /// Returns how many more matches are hidden than in the baseline, if one that failed there is no longer visible.
    fn count_newly_hidden(&self, input: &ClauseInput) -> u32 {
        let old_set = self.find_baseline_matches(input);
        let sets = old_set.zip(self.find_matches(input.snapshot)).filter(|_| self.is_content_removed(input));
        sets.map_or(0, |(old_set, new_set)| new_set.hidden_count.saturating_sub(old_set.hidden_count))
    }
}
